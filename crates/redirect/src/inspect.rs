//! The two pages that show a destination: the preview, and the warning.

use bytes::Bytes;
use http::{Response, StatusCode};
use jiff::Timestamp;
use linkwren_domain::{
    domains::Domain,
    links::{Advisory, LinkState, Status},
    text,
    urls::BaseUrls,
};
use maud::{Markup, PreEscaped, html};

use crate::{
    mapping::Mapping,
    pages::{BACK_SCRIPT, document, respond},
};

/// A link that leads somewhere, or will.
pub(crate) struct Inspected<'a> {
    /// The one that the visitor came to.
    pub domain: &'a Domain,
    pub mapping: &'a Mapping,
    pub state: Option<&'a LinkState>,
    /// This visitor's. `None` if they may not know it yet.
    pub destination: Option<&'a str>,
    /// Where other visitors may go.
    pub others: Vec<&'a str>,
    pub urls: &'a BaseUrls,
    pub now: Timestamp,
}

impl Inspected<'_> {
    fn destinations(&self) -> Markup {
        html! {
            @if let Some(url) = self.destination {
                (place(if self.others.is_empty() { "It leads to" } else { "It leads you to" }, url))
            } @else {
                p { "Its owner has chosen not to show beforehand where it leads." }
            }
            @for url in &self.others { (place("It can also lead to", url)) }
        }
    }

    fn onward(&self, warned: bool) -> Markup {
        let (class, label) = if warned { ("", "Continue at my own risk") } else { ("button", "Continue") };
        let own = self.urls.short_url(self.host(), &self.mapping.code);
        html! { a class=(class) href=(self.destination.unwrap_or(&own)) rel="noreferrer nofollow" { (label) } }
    }

    /// `None` for the main domain's, whichever it was reached by.
    fn host(&self) -> Option<&str> {
        (self.mapping.domain == self.domain.id && !self.domain.is_main()).then_some(&self.domain.host)
    }

    pub fn report(&self) -> Markup {
        // A code with a slash could be taken for a short link.
        let is_plain = self.host().is_none() && !self.mapping.code.contains('/');
        let link =
            if is_plain { self.mapping.code.to_string() } else { self.urls.short_url(self.host(), &self.mapping.code) };
        let code: String = url::form_urlencoded::byte_serialize(link.as_bytes()).collect();
        html! { a href=(self.urls.dashboard_url(&format!("/report?link={code}"))) { "Report this link" } }
    }

    /// Google is credited when, and only when, the warning is Google's.
    pub fn cause(&self) -> Markup {
        let advisory = self.state.and_then(|state| state.current_advisory(self.now));
        html! {
            @if let Some((suspicion, definition)) = advisory.map(|advisory| advisory.threat.suspicion()) {
                p {
                    "The page behind this link " a href=(definition) { (suspicion) } ". "
                    a href=(Advisory::CREDIT_URL) { (Advisory::CREDIT) } "."
                }
            } @else {
                p { "This link has been flagged. The page behind it may try to trick you or harm your device." }
            }
        }
    }

    pub fn warning(&self) -> Response<Bytes> {
        let body = html! {
            (self.cause())
            p.actions { a.button id="back" href="/" { "Go back to safety" } "or close this tab" }
            (self.destinations())
            p.actions { (self.onward(true)) (self.report()) }
            script { (PreEscaped(BACK_SCRIPT)) }
        };
        respond(StatusCode::OK, document(Some(self.domain), "This link may be unsafe", body))
    }

    pub fn preview(&self, warned: bool) -> Response<Bytes> {
        let age = text::ago(self.mapping.created_at.duration_until(self.now).as_secs());
        let status = match self.state.map_or(Status::Live, |state| state.status(self.now)) {
            Status::Scheduled => "not open yet",
            Status::Expired => "past its end",
            Status::UsedUp => "used up",
            _ if warned => "under warning",
            _ => "live",
        };
        let was_changed = self.state.is_some_and(|state| state.replacement.is_some());
        let body = html! {
            p {
                (self.urls.short_url(self.host(), &self.mapping.code)) " was made " (age) " and is " (status) "."
                @if was_changed { " Its destination has been changed since." }
            }
            @if warned { (self.cause()) }
            (self.destinations())
            p.actions { (self.onward(warned)) (self.report()) }
        };
        respond(StatusCode::OK, document(Some(self.domain), "Where this link leads", body))
    }
}

/// In full, with the host standing out. A host stays in punycode, where a lookalike cannot pass for the real one.
fn place(label: &str, url: &str) -> Markup {
    let (subdomains, domain) = split_at_registered_domain(url.split('/').nth(2).unwrap_or_default());
    html! {
        div.to {
            span { (label) }
            p { (subdomains) strong { (domain) } }
            code tabindex="0" { (url) }
        }
    }
}

/// What stands before the registered domain is an attacker's to choose, so pages play it down.
fn split_at_registered_domain(host: &str) -> (&str, &str) {
    let name = linkwren_domain::urls::name_in_host_header(host);
    let is_name = name.ends_with(|c: char| c.is_ascii_alphabetic());
    host.split_at(psl::domain_str(name).filter(|_| is_name).map_or(0, |domain| name.len() - domain.len()))
}
