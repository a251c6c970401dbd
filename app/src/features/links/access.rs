//! When a link opens, and for whom: its start, its limit, its password and its fallback.

use leptos::prelude::*;
use linkwren_domain::{
    Error,
    links::{LinkInput, LinkView, routing::RoutingInput},
    text::grouped,
};
use serde::{Deserialize, Serialize};

use super::{
    edits::update,
    parse::{parse_time, parse_url, time_field, unless_blank},
};
use crate::{
    ui::{Field, Form, FormAction, Hidden, zone_name},
    web::{FormOutcome, Problem, current_user},
};

/// The fields, as a page showed them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shown {
    starts_at: String,
    max_clicks: String,
    fallback_url: String,
}

#[component]
pub fn Access(link: LinkView) -> impl IntoView {
    let (action, routing, code) = (FormAction::of::<SaveAccess>(), link.state.routing().clone(), link.exact_name());
    let (starts_at, max_clicks) =
        (time_field(routing.starts_at), routing.max_clicks.map(|most| most.to_string()).unwrap_or_default());
    let (has_password, fallback_url) = (routing.password_hash.is_some(), routing.fallback_url.unwrap_or_default());
    let shown =
        [("was[starts_at]", &starts_at), ("was[max_clicks]", &max_clicks), ("was[fallback_url]", &fallback_url)];
    let is_open = has_password || shown.iter().any(|(_, value)| !value.is_empty()) || action.posted().is_some();
    let shown = shown.map(|(name, value)| view! { <Hidden name value=action.typed(name).unwrap_or(value.clone()) /> });
    let limit_hint = match routing.max_clicks {
        Some(_) => format!(
            "{} used so far. Left blank, there is no limit, and the count is forgotten.",
            grouped(link.state.clicks_used)
        ),
        None => "Counted from now on. Chat previews and mail scanners that name themselves use none.".to_owned(),
    };
    // It never goes back to the browser, and must not be left out unnoticed.
    let was_typed = action.typed("password").is_some_and(|typed| !typed.is_empty());
    let password_hint = match (was_typed, has_password) {
        (true, _) => "It was not saved. Type it again.",
        (false, true) => "It has one. Left blank, that stays.",
        (false, false) => "Visitors are asked for it each time.",
    };
    view! {
        <details class="card panel-fold fold" open=is_open>
            <summary>"Start, click limit, password and fallback"</summary>
            <Form action class="stack" keeps=true>
                <Hidden name="code" value=code />
                {shown}
                <Field action name="starts_at" kind="datetime-local" label=format!("Starts, in {}", zone_name()) value=starts_at
                    hint="Until then it stays shut, and does not show where it leads." />
                <Field action name="max_clicks" kind="number" label="Click limit" value=max_clicks hint=limit_hint />
                <Field action name="password" kind="password" label="Password" autocomplete="new-password" required=was_typed hint=password_hint />
                <Field action name="fallback_url" label="Fallback URL" value=fallback_url
                    hint="Visitors go there before the start, after the expiry, and once the clicks are used up." />
                <div class="buttons">
                    <button class="button primary">"Save access"</button>
                    {has_password.then(|| view! { <button class="button" name="no_password" value="true" formnovalidate>"Remove password"</button> })}
                </div>
            </Form>
        </details>
    }
}

/// Only what differs from `was` is sent on, so a stale page undoes nothing.
#[server(prefix = "/fn", endpoint = "save_access")]
pub async fn save_access(
    code: String,
    #[server(default)] was: Shown,
    #[server(default)] starts_at: String,
    #[server(default)] max_clicks: String,
    #[server(default)] password: String,
    #[server(default)] fallback_url: String,
    #[server(default)] no_password: bool,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let start = || unless_blank(&starts_at, |typed| parse_time("starts_at", typed, &services.config.zone_of(&actor)));
    let limit = || {
        unless_blank(&max_clicks, |typed| {
            typed.parse().map_err(|_| Error::invalid("max_clicks", "Give a whole number."))
        })
    };
    let fallback = || unless_blank(&fallback_url, |typed| parse_url("fallback_url", typed));
    let routing = RoutingInput {
        starts_at: (starts_at != was.starts_at).then(start).transpose()?,
        max_clicks: (max_clicks != was.max_clicks).then(limit).transpose()?,
        fallback_url: (fallback_url != was.fallback_url).then(fallback).transpose()?,
        password: if no_password { Some(None) } else { (!password.is_empty()).then_some(Some(password)) },
        ..RoutingInput::default()
    };
    update(&code, LinkInput { routing, ..LinkInput::default() }).await
}
