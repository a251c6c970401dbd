//! The APIs that programs call. They know bearer keys, never cookies, and hold wire types, never rules.

mod problem;
mod v1;
mod yourls;

use std::sync::Arc;

use axum::{Router, routing::get};
use linkwren_domain::{Error, ErrorKind};
use linkwren_services::Services;

pub use self::problem::Problem;

/// On a host that the API shares with the dashboard.
pub fn owns(path: &str) -> bool {
    path.starts_with("/v1/") || path == yourls::PATH
}

/// The router, and the OpenAPI document made from its handlers.
pub fn router(services: Arc<Services>) -> anyhow::Result<(Router, serde_json::Value)> {
    let (router, document) = v1::router(&services.config.urls)?;
    let router = router
        .route(yourls::PATH, get(yourls::answer).post(yourls::answer))
        .fallback(async || Problem(Error::not_found("The API has no such route. /v1/openapi.json lists them.")))
        .method_not_allowed_fallback(async || {
            Problem(Error::new(
                ErrorKind::MethodNotAllowed,
                "This route does not take that method. See the Allow header.",
            ))
        })
        .with_state(services);
    Ok((router, document))
}
