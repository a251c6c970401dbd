//! The few pages of the short host. Each is one response, with nothing else to fetch.

use std::sync::LazyLock;

use bytes::Bytes;
use html_escape::encode_quoted_attribute as escape;
use http::{HeaderValue, Response, StatusCode, header};
use linkwren_domain::links::Status;

pub(crate) const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");
/// The only script. The policy below holds its SHA-256.
pub(crate) const BACK_SCRIPT: &str = "back.onclick=e=>{if(history.length>1){e.preventDefault();history.back()}}";
const POLICY: &str = "default-src 'none'; script-src 'sha256-EXH6XWB1vJeUyMZHrp95jvyUZMoiAB3E9ELDtMqK0t0='; \
     style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(crate) fn front(dashboard: Option<&str>) -> Response<Bytes> {
    let mut body = "<p>This address only forwards short links. There is nothing else to see here.</p>".to_owned();
    if let Some(url) = dashboard.map(escape) {
        body += &format!(r#"<p>Links are made in the dashboard, at <a href="{url}">{url}</a>.</p>"#);
    }
    respond(StatusCode::OK, document("Short links", &body))
}

pub(crate) fn robots() -> Response<Bytes> {
    let mut response = respond(StatusCode::OK, Bytes::from_static(b"User-agent: *\nAllow: /\n"));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response
}

pub(crate) fn not_found() -> Response<Bytes> {
    // Scanners ask for this one by the thousand.
    static PAGE: LazyLock<Bytes> = LazyLock::new(|| {
        let advice = "<p>Check how it is spelled. Capital letters can matter, and 0 and O, or 1, l and I, are easy to mix up.</p>";
        document("This link does not exist", advice)
    });
    respond(StatusCode::NOT_FOUND, PAGE.clone())
}

pub(crate) fn api_is_elsewhere(api: &str) -> Response<Bytes> {
    let body = format!("<p>This host only forwards short links. The API is at {}</p>", escape(api));
    respond(StatusCode::NOT_FOUND, document("The API is not here", &body))
}

pub(crate) fn method_not_allowed() -> Response<Bytes> {
    let page = document("Short links can only be followed", "<p>This host answers GET and HEAD requests.</p>");
    let mut response = respond(StatusCode::METHOD_NOT_ALLOWED, page);
    response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
    response
}

pub(crate) fn gone(status: Status) -> Response<Bytes> {
    let (title, cause) = match status {
        Status::Expired => ("This link has expired", "It was made to work for a limited time, which is over."),
        Status::Disabled => ("This link is disabled", "Its owner has switched it off. It may work again later."),
        Status::Deleted => ("This link was deleted", "Its owner has removed it for good."),
        Status::TakenDown => ("This link was taken down", "It was stopped for breaking the rules of this service."),
        Status::Live | Status::Warned => ("This link cannot be followed", "Its destination is not a web address."),
    };
    respond(StatusCode::GONE, document(title, &format!("<p>{cause}</p>")))
}

pub(crate) fn unavailable() -> Response<Bytes> {
    let page =
        document("Please try again in a moment", "<p>The link could not be looked up just now. The fault is ours.</p>");
    let mut response = respond(StatusCode::SERVICE_UNAVAILABLE, page);
    response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("5"));
    response
}

/// `title` and `body` are HTML.
pub(crate) fn document(title: &str, body: &str) -> Bytes {
    format!(
        "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"><meta name=\"robots\" content=\"noindex\">\
         <link rel=\"icon\" href=\"data:,\"><title>{title}</title><style>{}</style><main><h1>{title}</h1>{body}</main></html>",
        include_str!("pages.css"),
    )
    .into()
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
