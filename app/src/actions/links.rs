use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use leptos::prelude::*;
use linkwren_domain::{
    Error,
    destination::with_scheme,
    inputs::{LinkPatch, NewLink},
    text::count,
};
use linkwren_services::BulkAction;

use crate::{
    components::href,
    islands::{Draft, Problem},
    web::{Done, caller},
};

fn split_tags(typed: &str) -> Vec<String> {
    typed.split(',').map(str::to_owned).collect()
}

fn local_time(typed: &str, zone: &TimeZone) -> Result<Timestamp, Error> {
    let time = typed.trim().parse::<DateTime>().and_then(|time| zone.to_timestamp(time));
    time.map_err(|_| Error::invalid("expires_at", "Give a date and a time, such as 2030-12-31 18:00."))
}

#[server(prefix = "/fn", endpoint = "create_link")]
pub async fn create_link(#[server(default)] draft: Draft, #[server(default)] once: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    let (expires_at, lifetime_hours) = match draft.expiry.as_str() {
        "" => (None, None),
        "date" => (Some(local_time(&draft.expires_at, services.time_zone())?), None),
        hours => {
            (None, Some(hours.parse().map_err(|_| Error::invalid("expires_at", "Choose an expiry from the list."))?))
        }
    };
    // The same form sent twice is one link. After Back and an edit, it is another.
    let mut typed = DefaultHasher::new();
    format!("{draft:?}").hash(&mut typed);
    let key = (!once.is_empty()).then(|| format!("form:{once}:{:x}", typed.finish()));
    let new = NewLink {
        long_url: draft.destination(),
        tags: split_tags(&draft.tags),
        alias: Some(draft.alias),
        title: Some(draft.title),
        expires_at,
        lifetime_hours,
    };
    let link = services.create_link(&actor, new, key.as_deref()).await?;
    Ok(Done::go(href("/", [("created", link.code.as_str())])))
}

#[server(prefix = "/fn", endpoint = "describe_link")]
pub async fn describe_link(
    code: String,
    #[server(default)] title: String,
    #[server(default)] tags: String,
) -> Result<Done, Problem> {
    let patch = LinkPatch { title: Some(title), tags: Some(split_tags(&tags)), ..LinkPatch::default() };
    update(&code, patch, "Title and tags saved.").await
}

#[server(prefix = "/fn", endpoint = "change_destination")]
pub async fn change_destination(code: String, #[server(default)] long_url: String) -> Result<Done, Problem> {
    let patch = LinkPatch { long_url: Some(with_scheme(&long_url).into_owned()), ..LinkPatch::default() };
    update(&code, patch, "Destination changed. The next visitor goes there.").await
}

#[server(prefix = "/fn", endpoint = "change_expiry")]
pub async fn change_expiry(
    code: String,
    #[server(default)] expires_at: String,
    #[server(default)] never: bool,
) -> Result<Done, Problem> {
    let (services, _) = caller()?;
    let expiry = (!never).then(|| local_time(&expires_at, services.time_zone())).transpose()?;
    let patch = LinkPatch { expires_at: Some(expiry), ..LinkPatch::default() };
    update(&code, patch, if never { "The link no longer expires." } else { "Expiry saved." }).await
}

#[server(prefix = "/fn", endpoint = "set_disabled")]
pub async fn set_disabled(code: String, disabled: bool) -> Result<Done, Problem> {
    let patch = LinkPatch { disabled: Some(disabled), ..LinkPatch::default() };
    update(&code, patch, if disabled { "Link disabled." } else { "Link enabled." }).await
}

#[server(prefix = "/fn", endpoint = "set_shared")]
pub async fn set_shared(code: String, shared: bool) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.set_shared(&actor, &code, shared).await?;
    Ok(Done::saying(if shared { "The share link is ready." } else { "The share link no longer works." }))
}

async fn update(code: &str, patch: LinkPatch, notice: &str) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.update_link(&actor, code, patch).await?;
    Ok(Done::saying(notice))
}

#[server(prefix = "/fn", endpoint = "delete_link")]
pub async fn delete_link(code: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.delete_link(&actor, &code).await?;
    Ok(Done::go_saying("/", "Link deleted."))
}

#[server(prefix = "/fn", endpoint = "update_links")]
pub async fn update_links(
    #[server(default)] codes: Vec<String>,
    what: String,
    #[server(default)] tags: String,
) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    let (action, done) = match what.as_str() {
        "tag" => (BulkAction::AddTags(split_tags(&tags)), "Tagged"),
        "untag" => (BulkAction::RemoveTags(split_tags(&tags)), "Untagged"),
        "disable" => (BulkAction::Disable, "Disabled"),
        "enable" => (BulkAction::Enable, "Enabled"),
        "delete" => (BulkAction::Delete, "Deleted"),
        _ => return Err(Error::invalid("what", "Choose what to do with the selected links.").into()),
    };
    services.update_links(&actor, &codes, action).await?;
    Ok(Done::saying(format!("{done} {}.", count(codes.len() as u64, "link"))))
}
