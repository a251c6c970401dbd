//! Paths, times and URLs as they are written on a page.

use jiff::{Timestamp, tz::TimeZone};
use leptos::prelude::*;
use linkwren_domain::{
    links::Link,
    text,
    urls::{self, encode_segment},
};
use url::form_urlencoded::Serializer;

use crate::web::{path_in, request_context};

/// A path with a query. Blank values are left out.
pub fn href<'a>(path: &str, query: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let query =
        Serializer::new(String::new()).extend_pairs(query.into_iter().filter(|(_, value)| !value.is_empty())).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// A page of the workspace that is being shown. This and [`link_path`] work only inside a view.
pub fn scoped(path: &str) -> String {
    request_context()
        .and_then(|context| context.actor())
        .map_or_else(|_| path.to_owned(), |actor| path_in(&actor, path))
}

/// The page of a link, followed by `rest`.
pub fn link_path(link: &Link, rest: &str) -> String {
    scoped(&format!("/links/{}{rest}", encode_segment(&link.name())))
}

pub fn case_path(subject: &str) -> String {
    href("/moderation/case", [("subject", subject)])
}

/// For the `inner_html` of a `title` or a `textarea`, whose children Leptos does not write as plain text.
pub fn as_raw_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

pub fn without_scheme(url: &str) -> String {
    urls::without_scheme(url).to_owned()
}

fn zone() -> TimeZone {
    request_context().map_or(TimeZone::UTC, |context| match context.actor() {
        Ok(actor) => context.services.config.zone_of(&actor),
        Err(_) => context.services.config.time_zone.clone(),
    })
}

/// The zone that cuts the days of all figures.
pub fn installation_zone() -> TimeZone {
    request_context().map_or(TimeZone::UTC, |context| context.services.config.time_zone.clone())
}

pub fn name_of_zone(zone: &TimeZone) -> String {
    zone.iana_name().unwrap_or("UTC").replace('_', " ")
}

/// The reader's time zone, in which every time is shown and read.
pub fn zone_name() -> String {
    name_of_zone(&zone())
}

pub fn local_time(at: Timestamp, format: &str) -> String {
    at.to_zoned_datetime(zone()).strftime(format).to_string()
}

const IN_FULL: &str = "%-d %b %Y, %H:%M %Z";

pub fn time_in_full(at: Timestamp) -> String {
    local_time(at, IN_FULL)
}

#[component]
pub fn When(at: Timestamp) -> impl IntoView {
    view! { <time datetime=at.to_string()>{time_in_full(at)}</time> }
}

#[component]
pub fn Ago(at: Timestamp) -> impl IntoView {
    let words = text::ago(at.duration_until(Timestamp::now()).as_secs());
    view! { <time datetime=at.to_string() title=time_in_full(at)>{words}</time> }
}
