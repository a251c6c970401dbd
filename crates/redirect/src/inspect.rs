//! The two pages that show a destination: the preview, and the warning.

use bytes::Bytes;
use html_escape::encode_quoted_attribute as escape;
use http::{Response, StatusCode};
use jiff::Timestamp;
use linkwren_domain::{
    links::{Advisory, LinkState},
    text,
    urls::BaseUrls,
};

use crate::{
    caches::Mapping,
    pages::{BACK_SCRIPT, document, respond},
};

/// A link that is live or under warning.
pub(crate) struct Inspected<'a> {
    pub mapping: &'a Mapping,
    pub state: Option<&'a LinkState>,
    pub destination: &'a str,
    pub urls: &'a BaseUrls,
    pub now: Timestamp,
}

impl Inspected<'_> {
    /// In full, with the host standing out. A host stays in punycode, where a lookalike cannot pass for the real one.
    fn destination(&self) -> String {
        let host = self.destination.split('/').nth(2).unwrap_or_default();
        // What stands before the registered domain is the attacker's to choose, so it is played down.
        let name = linkwren_domain::urls::name_in_host_header(host);
        let is_name = name.ends_with(|c: char| c.is_ascii_alphabetic());
        let (before, host) =
            host.split_at(psl::domain_str(name).filter(|_| is_name).map_or(0, |domain| name.len() - domain.len()));
        let (before, host) = (escape(before), escape(host));
        format!(
            r#"<div class="to"><span>It leads to</span><p>{before}<strong>{host}</strong></p><code>{}</code></div>"#,
            escape(self.destination)
        )
    }

    fn onward(&self, class: &str, label: &str) -> String {
        format!(r#"<a class="{class}" href="{}" rel="noreferrer nofollow">{label}</a>"#, escape(self.destination))
    }

    fn report(&self) -> String {
        let code: String = url::form_urlencoded::byte_serialize(self.mapping.code.as_bytes()).collect();
        format!(
            r#"<a href="{}">Report this link</a>"#,
            escape(&self.urls.dashboard_url(&format!("/report?link={code}")))
        )
    }

    /// Google is credited when, and only when, the warning is Google's.
    fn cause(&self) -> String {
        match self.state.and_then(|state| state.current_advisory(self.now)).map(|advisory| advisory.threat.suspicion())
        {
            Some((suspicion, definition)) => format!(
                r#"<p>The page behind this link <a href="{definition}">{suspicion}</a>. <a href="{}">{}</a>.</p>"#,
                Advisory::CREDIT_URL,
                Advisory::CREDIT,
            ),
            None => "<p>This link has been flagged. The page behind it may try to trick you or harm your device.</p>"
                .to_owned(),
        }
    }

    pub fn warning(&self) -> Response<Bytes> {
        let body = format!(
            r#"{}{}<p class="aside"><a class="button" id="back" href="/">Go back to safety</a>or close this tab</p><p class="aside">{}{}</p><script>{BACK_SCRIPT}</script>"#,
            self.cause(),
            self.destination(),
            self.onward("", "Continue at my own risk"),
            self.report(),
        );
        respond(StatusCode::OK, document("This link may be unsafe", &body))
    }

    pub fn preview(&self, warned: bool) -> Response<Bytes> {
        let age = text::ago(self.mapping.created_at.duration_until(self.now).as_secs());
        let changed = if self.state.is_some_and(|state| state.replacement.is_some()) {
            " Its destination has been changed since."
        } else {
            ""
        };
        let (status, cause, onward) = match warned {
            true => ("under warning", self.cause(), self.onward("", "Continue at my own risk")),
            false => ("live", String::new(), self.onward("button", "Continue")),
        };
        let body = format!(
            r#"<p>{} was made {age} and is {status}.{changed}</p>{cause}{}<p class="aside">{onward}{}</p>"#,
            escape(&self.urls.short_url(&self.mapping.code)),
            self.destination(),
            self.report(),
        );
        respond(StatusCode::OK, document("Where this link leads", &body))
    }
}
