use std::borrow::Cow;

use leptos::prelude::*;
use linkwren_domain::{
    links::{Health, HealthState, LinkState, Status},
    text::{count, fold, is_word_character},
    urls::decode_path,
};

use super::format::{href, scoped, without_scheme};

pub fn status_label(status: Status) -> &'static str {
    match status {
        Status::Live => "Live",
        Status::Warned => "Under warning",
        Status::Disabled => "Disabled",
        Status::Scheduled => "Scheduled",
        Status::Expired => "Expired",
        Status::UsedUp => "Used up",
        Status::TakenDown => "Taken down",
        Status::Deleted => "Deleted",
    }
}

/// Nothing for a live link, which is the ordinary case.
#[component]
pub fn StatusBadge(status: Status) -> impl IntoView {
    (status != Status::Live)
        .then(|| view! { <span class="badge" data-status=status.as_str()>{status_label(status)}</span> })
}

/// Nothing unless its destination is broken.
#[component]
pub fn HealthBadge(health: Option<Health>) -> impl IntoView {
    let broken = health.filter(|health| health.state == HealthState::Broken);
    broken.map(|health| view! { <span class="badge" data-status="broken" title=health.detail>"Broken"</span> })
}

/// What sets a link apart from a plain one, in a few words each.
pub fn traits(state: &LinkState) -> Vec<String> {
    let routing = state.routing();
    let all = [
        (!routing.rules.is_empty()).then(|| count(routing.rules.len() as u64, "rule")),
        (!routing.split.is_empty()).then(|| "Split".to_owned()),
        routing.password_hash.as_ref().map(|_| "Password".to_owned()),
        state.clicks_left().filter(|left| *left > 0).map(|left| format!("{} left", count(left, "click"))),
        state.locked.then(|| "Locked".to_owned()),
    ];
    all.into_iter().flatten().collect()
}

/// The short link as text. On a narrow screen the host gives way before the code does.
#[component]
pub fn ShortLink(#[prop(into)] url: String) -> impl IntoView {
    let bare = without_scheme(&url);
    let (host, code) = bare.split_at(bare.find('/').unwrap_or(0));
    // Letters of any script read as they were typed. Any other escape stays, so that the text is still the address.
    let is_readable = |text: &Cow<'_, str>| text.chars().all(|c| is_word_character(c) || "-_./".contains(c));
    let code = decode_path(code).filter(is_readable).unwrap_or(code.into()).into_owned();
    view! { <span class="short"><span class="short-host">{host.to_owned()}</span><wbr /><span class="short-code">
    {code}</span></span> }
}

/// Each tag leads to the links that have it.
#[component]
pub fn TagList(tags: Vec<String>) -> impl IntoView {
    let tag = |tag: String| {
        view! { <a class="tag" dir="auto" href=href(&scoped("/"), [("tag", fold(&tag).as_str())])
        title=tag.clone()>{tag.clone()}</a> }
    };
    tags.into_iter().map(tag).collect_view()
}

/// The options of a menu of tags. The chosen one is among them even if no link has it any more.
pub fn tag_options(mut tags: Vec<String>, chosen: &str) -> Vec<(String, String)> {
    if !chosen.is_empty() && !tags.contains(&fold(chosen)) {
        tags.insert(0, fold(chosen));
    }
    let label = |tag: &str| if tag.chars().count() > 40 { format!("{tag:.39}…") } else { tag.to_owned() };
    [(String::new(), "All tags".to_owned())]
        .into_iter()
        .chain(tags.into_iter().map(|tag| (tag.clone(), label(&tag))))
        .collect()
}
