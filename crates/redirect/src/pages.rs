//! The few pages of the short host. Each is one response, with nothing else to fetch.

use std::sync::LazyLock;

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode, header};
use linkwren_domain::{
    domains::{Domain, DomainFile},
    links::{Status, destination::has_web_scheme},
};
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(crate) const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");
/// The only script. The policy below holds its SHA-256.
pub(crate) const BACK_SCRIPT: &str = "back.onclick=e=>{if(history.length>1){e.preventDefault();history.back()}}";
const POLICY: &str = "default-src 'none'; script-src 'sha256-EXH6XWB1vJeUyMZHrp95jvyUZMoiAB3E9ELDtMqK0t0='; \
     style-src 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// Checked again here, so that nothing that finds its way into the database can send a visitor to a script.
pub(crate) fn is_location(url: &str) -> bool {
    // With no early exit, it is done many bytes at a time.
    has_web_scheme(url) && url.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}

pub(crate) fn location(url: &str) -> Option<HeaderValue> {
    HeaderValue::from_str(url).ok().filter(|_| is_location(url))
}

pub(crate) fn redirect(location: HeaderValue, cache_control: HeaderValue) -> Response<Bytes> {
    let mut response = Response::new(Bytes::new());
    *response.status_mut() = StatusCode::FOUND;
    response.headers_mut().insert(header::LOCATION, location);
    response.headers_mut().insert(header::CACHE_CONTROL, cache_control);
    response
}

/// In answer to a post.
pub(crate) fn see_other(location: HeaderValue) -> Response<Bytes> {
    let mut response = redirect(location, NO_STORE);
    *response.status_mut() = StatusCode::SEE_OTHER;
    response
}

pub(crate) fn front(domain: &Domain, dashboard: Option<&str>) -> Response<Bytes> {
    let body = html! {
        p { "This address only forwards short links. There is nothing else to see here." }
        @if let Some(url) = dashboard {
            p { "Links are made in the dashboard, at " a href=(url) { (url) } "." }
        }
    };
    respond(StatusCode::OK, document(Some(domain), "Short links", body))
}

pub(crate) fn robots() -> Response<Bytes> {
    let mut response = respond(StatusCode::OK, Bytes::from_static(b"User-agent: *\nAllow: /\n"));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response
}

/// One of a domain's own. A logo may be an SVG, which must run nothing when it is opened by itself.
pub(crate) fn file(media_type: &str, content: Bytes) -> Response<Bytes> {
    const SANDBOX: HeaderValue = HeaderValue::from_static("default-src 'none'; style-src 'unsafe-inline'; sandbox");
    let mut response = respond(StatusCode::OK, content);
    let headers = response.headers_mut();
    headers.insert(
        header::CONTENT_TYPE,
        media_type.parse().unwrap_or(HeaderValue::from_static("application/octet-stream")),
    );
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, max-age=300"));
    headers.insert(header::CONTENT_SECURITY_POLICY, SANDBOX);
    response
}

pub(crate) fn not_found(domain: &Domain) -> Response<Bytes> {
    fn page(domain: Option<&Domain>) -> Bytes {
        let advice =
            "Check how it is spelled. Capital letters can matter, and 0 and O, or 1, l and I, are easy to mix up.";
        message(domain, "This link does not exist", advice)
    }
    // Scanners ask for this one by the thousand.
    static PLAIN: LazyLock<Bytes> = LazyLock::new(|| page(None));
    respond(StatusCode::NOT_FOUND, if is_branded(domain) { page(Some(domain)) } else { PLAIN.clone() })
}

pub(crate) fn api_is_elsewhere(api: &str) -> Response<Bytes> {
    let body = html! { p { "This host only forwards short links. The API is at " (api) } };
    respond(StatusCode::NOT_FOUND, document(None, "The API is not here", body))
}

pub(crate) fn method_not_allowed() -> Response<Bytes> {
    let page = message(None, "Short links can only be followed", "This host answers GET and HEAD requests.");
    let mut response = respond(StatusCode::METHOD_NOT_ALLOWED, page);
    response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
    response
}

/// A browser asks again by itself, once its handshake has ended.
pub(crate) fn too_early() -> Response<Bytes> {
    respond(
        StatusCode::TOO_EARLY,
        message(None, "Please try again", "This link cannot be opened before the connection is set up."),
    )
}

pub(crate) fn closed(domain: &Domain, status: Status) -> Response<Bytes> {
    let (title, cause) = match status {
        Status::Expired => ("This link has expired", "It was made to work for a limited time, which is over."),
        Status::UsedUp => ("This link is used up", "It could be opened a limited number of times, and has been."),
        Status::Scheduled => ("This link is not open yet", "It starts to work at a set time. Try again later."),
        Status::Disabled => ("This link is disabled", "Its owner has switched it off. It may work again later."),
        Status::Deleted => ("This link was deleted", "Its owner has removed it for good."),
        Status::TakenDown => ("This link was taken down", "It was stopped for breaking the rules of this service."),
        Status::Live | Status::Warned => ("This link cannot be followed", "Its destination is not a web address."),
    };
    let code = if status == Status::Scheduled { StatusCode::NOT_FOUND } else { StatusCode::GONE };
    respond(code, message(Some(domain), title, cause))
}

pub(crate) fn unavailable(domain: &Domain) -> Response<Bytes> {
    let page = message(
        Some(domain),
        "Please try again in a moment",
        "The link could not be looked up just now. The fault is ours.",
    );
    let mut response = respond(StatusCode::SERVICE_UNAVAILABLE, page);
    response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("5"));
    response
}

pub(crate) fn too_many_requests(retry_after_secs: u64) -> Response<Bytes> {
    let page = message(None, "Please try again in a moment", "Too many requests have come from your address.");
    let mut response = respond(StatusCode::TOO_MANY_REQUESTS, page);
    response.headers_mut().insert(header::RETRY_AFTER, retry_after_secs.into());
    response
}

fn message(domain: Option<&Domain>, title: &str, text: &str) -> Bytes {
    document(domain, title, html! { p { (text) } })
}

fn is_branded(domain: &Domain) -> bool {
    domain.name.is_some() || domain.files.contains(&DomainFile::Logo)
}

pub(crate) fn document(domain: Option<&Domain>, title: &str, body: Markup) -> Bytes {
    let name = domain.and_then(|domain| domain.name.as_deref());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width,initial-scale=1";
            meta name="robots" content="noindex";
            link rel="icon" href="data:,";
            title { (title) @if let Some(name) = name { " · " (name) } }
            style { (PreEscaped(include_str!("pages.css"))) }
            main {
                @if let Some(domain) = domain.filter(|domain| is_branded(domain)) {
                    header {
                        @if domain.files.contains(&DomainFile::Logo) { img src=(DomainFile::LOGO_PATH) alt="" height="32"; }
                        bdi { (name.unwrap_or_default()) }
                    }
                }
                h1 { (title) }
                (body)
            }
        }
    };
    page.into_string().into()
}

pub(crate) fn respond(status: StatusCode, page: Bytes) -> Response<Bytes> {
    let mut response = Response::new(page);
    *response.status_mut() = status;
    response.headers_mut().extend([
        (header::CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8")),
        (header::CACHE_CONTROL, NO_STORE),
        (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY)),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ]);
    response
}
