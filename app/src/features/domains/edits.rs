//! The server functions that change domains.

use leptos::prelude::*;
use linkwren_domain::{Error, links::destination::with_scheme};
use linkwren_services::domains::DomainInput;
use serde::{Deserialize, Serialize};

use crate::web::{FormOutcome, Problem, current_user, path_in};

/// A domain's text fields, as a page showed them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shown {
    workspaces: String,
    also: String,
    name: String,
    root_redirect: String,
    not_found_redirect: String,
    apple: String,
    android: String,
}

fn list(typed: &str) -> Vec<String> {
    typed.split(',').map(str::to_owned).collect()
}

/// An edited list replaces the whole one, so it must not lack what someone else has added since the page was loaded.
fn require_as_shown(field: &str, typed: &str, shown: &str, current: &[String]) -> Result<(), Error> {
    let is_in = |text: &str, item: &str| text.split(',').any(|part| part.trim().eq_ignore_ascii_case(item));
    match current.iter().find(|item| typed != shown && !is_in(shown, item) && !is_in(typed, item)) {
        Some(item) => {
            Err(Error::conflict(format!("{item} has been added meanwhile. Put it in, or load the page again."))
                .on(field))
        }
        None => Ok(()),
    }
}

#[server(prefix = "/fn", endpoint = "add_domain")]
pub async fn add_domain(host: String, #[server(default)] workspaces: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let input = DomainInput { workspaces: Some(list(&workspaces)), ..DomainInput::default() };
    let host = services.domains.add(&actor, &host, input).await?.host;
    Ok(FormOutcome::redirect_with_notice(path_in(&actor, &format!("/domains/{host}")), format!("Added {host}.")))
}

/// Only what differs from `was` is sent on, so a stale page undoes nothing, and a form need not have every field.
#[allow(clippy::too_many_arguments, reason = "each is a field, which an error names")]
#[server(prefix = "/fn", endpoint = "save_domain")]
pub async fn save_domain(
    host: String,
    #[server(default)] was: Shown,
    #[server(default)] workspaces: String,
    #[server(default)] also: String,
    #[server(default)] name: String,
    #[server(default)] root_redirect: String,
    #[server(default)] not_found_redirect: String,
    #[server(default)] apple: String,
    #[server(default)] android: String,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let edited = |typed: String, shown: String| (typed.replace('\r', "") != shown.replace('\r', "")).then_some(typed);
    let old = services.domains.get(&actor, &host).await?;
    let names: Vec<String> = old.workspaces.iter().map(|(_, name)| name.clone()).collect();
    require_as_shown("workspaces", &workspaces, &was.workspaces, &names)?;
    require_as_shown("also", &also, &was.also, &old.also)?;
    let url = |typed: String| with_scheme(&typed).into_owned();
    let input = DomainInput {
        workspaces: edited(workspaces, was.workspaces).as_deref().map(list),
        also: edited(also, was.also).map(|hosts| list(&hosts.replace(' ', ","))),
        name: edited(name, was.name),
        root_redirect: edited(root_redirect, was.root_redirect).map(url),
        not_found_redirect: edited(not_found_redirect, was.not_found_redirect).map(url),
        apple: edited(apple, was.apple),
        android: edited(android, was.android),
        ..DomainInput::default()
    };
    let has_files = input.apple.is_some() || input.android.is_some();
    let new = services.domains.update(&actor, &host, input).await?;
    Ok(FormOutcome::notice(match (old.free_aliases, new.free_aliases) {
        _ if old == new && !has_files => "Nothing was changed.",
        (false, true) => "Saved. Aliases on it are now free.",
        (true, false) => "Saved. As everyone may use it, aliases on it now follow the usual rules.",
        _ => "Saved.",
    }))
}

#[server(prefix = "/fn", endpoint = "switch_domain")]
pub async fn switch_domain(host: String, setting: String, on: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let mut input = DomainInput::default();
    let (field, states) = match setting.as_str() {
        "free_aliases" => (&mut input.free_aliases, ["has the usual rules for new aliases", "has free aliases"]),
        "fallback_to_main" => {
            (&mut input.fallback_to_main, ["answers to its own links alone", "falls back to the main domain"])
        }
        "closed" => (&mut input.closed, ["is open to new links", "is closed to new links"]),
        _ => return Err(Error::invalid("setting", "There is no such setting.").into()),
    };
    *field = Some(on);
    let domain = services.domains.update(&actor, &host, input).await?;
    Ok(FormOutcome::notice(format!("{} {}.", domain.host, states[usize::from(on)])))
}

/// Without a `logo`, it is removed.
#[server(prefix = "/fn", endpoint = "set_domain_logo")]
pub async fn set_domain_logo(host: String, #[server(default)] logo: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let notice = if logo.is_empty() { "It has no logo now." } else { "Logo saved." };
    services.domains.update(&actor, &host, DomainInput { logo: Some(logo), ..DomainInput::default() }).await?;
    Ok(FormOutcome::notice(notice))
}

#[server(prefix = "/fn", endpoint = "remove_domain")]
pub async fn remove_domain(host: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let host = services.domains.remove(&actor, &host).await?;
    Ok(FormOutcome::redirect_with_notice(path_in(&actor, "/domains"), format!("Removed {host}.")))
}
