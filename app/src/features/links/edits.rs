//! The server functions that change one link. Each message says how the link answers afterwards.

use jiff::Timestamp;
use leptos::prelude::*;
use linkwren_domain::{
    links::{LinkInput, LinkView, Status},
    text::fold,
};
use serde::{Deserialize, Serialize};

use super::parse::{parse_time, parse_url, split_tags, unless_blank};
use crate::web::{FormOutcome, Problem, current_user, path_in};

/// The fields of the Settings form, as typed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub long_url: String,
    pub title: String,
    pub tags: String,
    pub expires_at: String,
}

fn describe_change(old: &LinkView, new: &LinkView, was_switched: bool) -> String {
    let (was, is) = (old.state.routing(), new.state.routing());
    let parts = [
        (old.title != new.title, "title"),
        (old.tags != new.tags, "tags"),
        (old.state.expires_at != new.state.expires_at, "expiry"),
        (was.starts_at != is.starts_at, "start"),
        (was.max_clicks != is.max_clicks, "click limit"),
        (was.password_hash != is.password_hash && is.password_hash.is_some(), "password"),
        (was.password_hash.is_some() && is.password_hash.is_none(), "removal of the password"),
        (was.fallback_url != is.fallback_url, "fallback"),
        (old.destination() != new.destination(), "destination"),
    ];
    let names: Vec<&str> = parts.into_iter().filter_map(|(has_changed, name)| has_changed.then_some(name)).collect();
    let closed = new.state.closure(Timestamp::now());
    let done = match (names.split_last(), old.state.disabled, new.state.disabled) {
        (Some((only, [])), ..) => format!("Saved the {only}."),
        (Some((last, others)), ..) => format!("Saved the {} and {last}.", others.join(", ")),
        (None, false, true) => return "Link disabled.".to_owned(),
        (None, true, true) if was_switched => return "It was disabled already.".to_owned(),
        (None, true, false) if closed.is_some() => "It is no longer disabled.".to_owned(),
        (None, true, false) => "Link enabled.".to_owned(),
        (None, false, false) if was_switched => "It was not disabled.".to_owned(),
        _ => "Nothing was changed.".to_owned(),
    };
    match closed {
        Some(closure) if old.state.closure(Timestamp::now()) == new.state.closure(Timestamp::now()) || was_switched => {
            format!("{done} It still {closure}.")
        }
        Some(closure) => format!("{done} It now {closure}."),
        None if new.status == Status::Warned => format!("{done} Visitors see a warning first."),
        None if names.contains(&"destination") && !is.split.is_empty() => {
            format!("{done} Nobody goes there while the link has a split.")
        }
        None if names.contains(&"destination") && !is.rules.is_empty() => {
            format!("{done} Visitors whom no rule takes go there.")
        }
        None if names.contains(&"destination") => format!("{done} The next visitor goes there."),
        None => done,
    }
}

pub(super) async fn update(code: &str, input: LinkInput) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let (old, was_switched) = (services.links.get(&actor, code).await?, input.disabled.is_some());
    let new = services.links.update(&actor, code, input).await?;
    Ok(FormOutcome::notice(describe_change(&old, &new, was_switched)))
}

/// What was added and removed in the field, done to the tags that the link has now.
fn merged_tags(current: &[String], was: &str, typed: &str) -> Vec<String> {
    let [was, typed] =
        [was, typed].map(|tags| split_tags(tags).iter().map(|tag| tag.trim().to_owned()).collect::<Vec<String>>());
    let among = |tags: &[String], tag: &str| tags.iter().any(|other| fold(other) == fold(tag));
    let kept = typed.iter().filter(|tag| !among(&was, tag) || among(current, tag));
    kept.chain(current.iter().filter(|tag| !among(&was, tag))).cloned().collect()
}

/// Only what differs from `was`, which is what the page showed, is sent on. So a stale page undoes nothing.
#[server(prefix = "/fn", endpoint = "save_link")]
pub async fn save_link(
    code: String,
    #[server(default)] was: Fields,
    #[server(default)] long_url: String,
    #[server(default)] title: String,
    #[server(default)] tags: String,
    #[server(default)] expires_at: String,
    #[server(default)] never: bool,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let (link, expires_at) = (services.links.get(&actor, &code).await?, if never { "" } else { &expires_at });
    let expiry = || unless_blank(expires_at, |typed| parse_time("expires_at", typed, &services.config.zone_of(&actor)));
    let input = LinkInput {
        long_url: (long_url != was.long_url).then(|| parse_url("long_url", &long_url)).transpose()?,
        title: (title != was.title).then_some(title),
        tags: (tags != was.tags).then(|| merged_tags(&link.tags, &was.tags, &tags)),
        expires_at: (expires_at != was.expires_at).then(expiry).transpose()?,
        ..LinkInput::default()
    };
    update(&code, input).await
}

#[server(prefix = "/fn", endpoint = "set_disabled")]
pub async fn set_disabled(code: String, disabled: bool) -> Result<FormOutcome, Problem> {
    let input = LinkInput { disabled: Some(disabled), ..LinkInput::default() };
    update(&code, input).await
}

#[server(prefix = "/fn", endpoint = "delete_link")]
pub async fn delete_link(code: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let owner = services.links.get(&actor, &code).await?.owner;
    services.links.delete(&actor, &code).await?;
    let there = actor.membership(owner).map_or(actor.clone(), |team| actor.within(team.workspace.clone()));
    Ok(FormOutcome::redirect_with_notice(path_in(&there, "/"), "Link deleted."))
}

#[server(prefix = "/fn", endpoint = "move_link")]
pub async fn move_link(code: String, #[server(default)] to: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let link = services.links.update_and_move(&actor, &code, LinkInput::default(), Some(&to)).await?;
    Ok(FormOutcome::notice(format!("The link is in {} now.", link.workspace)))
}

// No page posts to these three. They are routes of release 0.1.0.

#[server(prefix = "/fn", endpoint = "describe_link")]
pub async fn describe_link(
    code: String,
    #[server(default)] title: String,
    #[server(default)] tags: String,
) -> Result<FormOutcome, Problem> {
    let input = LinkInput { title: Some(title), tags: Some(split_tags(&tags)), ..LinkInput::default() };
    update(&code, input).await
}

#[server(prefix = "/fn", endpoint = "change_destination")]
pub async fn change_destination(code: String, #[server(default)] long_url: String) -> Result<FormOutcome, Problem> {
    let input = LinkInput { long_url: Some(parse_url("long_url", &long_url)?), ..LinkInput::default() };
    update(&code, input).await
}

#[server(prefix = "/fn", endpoint = "change_expiry")]
pub async fn change_expiry(
    code: String,
    #[server(default)] expires_at: String,
    #[server(default)] never: bool,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let expiry =
        (!never).then(|| parse_time("expires_at", &expires_at, &services.config.zone_of(&actor))).transpose()?;
    update(&code, LinkInput { expires_at: Some(expiry), ..LinkInput::default() }).await
}
