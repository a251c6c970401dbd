//! The `RateLimit` headers of the IETF's draft, for each limit that a request has drawn on.

use axum::{
    extract::Request,
    middleware::Next,
    response::{IntoResponse, Response},
};
use linkwren_services::{Allowance, noting_allowances};

pub async fn add_headers(request: Request, next: Next) -> Response {
    let (response, allowances) = noting_allowances(next.run(request)).await;
    if allowances.is_empty() {
        return response;
    }
    let list = |item: fn(&Allowance) -> String| Vec::from_iter(allowances.iter().map(item)).join(", ");
    let policies = list(|it| format!("\"{}\";q={};w={}", it.name, it.quota, it.window.as_secs()));
    let limits = list(|it| format!("\"{}\";r={};t={}", it.name, it.remaining, it.wait.as_secs_f64().ceil()));
    ([("ratelimit-policy", policies), ("ratelimit", limits)], response).into_response()
}
