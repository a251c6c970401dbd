//! A browser that has been sent elsewhere has nothing more to ask, but would hold its connection for minutes. Left open,
//! a few hundred visitors a second would use up `max_connections`.

use axum::http::StatusCode;
use linkwren_clicks::RequestHead;

/// Marks a response after which a TLS connection ends.
#[derive(Clone, Copy)]
pub(super) struct Departure;

/// Of an answer of the short host. A proxy or a program may well ask again, and keeps its connection. So does an early
/// request, or the browser would hang up before it had the ticket for its next visit.
pub(super) fn is_departure(request: RequestHead<'_>, status: StatusCode) -> bool {
    let is_relayed = || ["x-forwarded-for", "forwarded", "via"].iter().any(|name| !request.value(name).is_empty());
    status.is_redirection() && request.value("accept").starts_with(b"text/html") && !is_relayed() && !request.is_early()
}
