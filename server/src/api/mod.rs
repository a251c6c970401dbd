//! The APIs that programs call. They know bearer keys, never cookies, and hold wire types, never rules.

pub mod cors;
mod form;
mod problem;
mod rate_limit;
mod shlink;
mod v1;
mod yourls;

use std::sync::Arc;

use axum::{
    Router, middleware,
    routing::{any, get},
};
use linkwren_domain::{Error, ErrorKind};
use linkwren_services::Services;

pub use self::{problem::Problem, shlink::owns as is_shlink, v1::event_format};

/// On a host that the API shares with the dashboard.
pub fn owns(path: &str) -> bool {
    path.starts_with("/v1/") || path == yourls::PATH || is_shlink(path)
}

/// The router, and the OpenAPI document made from its handlers.
pub fn router(services: Arc<Services>) -> anyhow::Result<(Router, serde_json::Value)> {
    let (router, document) = v1::router(&services.config.urls)?;
    let router = router
        .route(yourls::PATH, get(yourls::answer).post(yourls::answer))
        .route("/rest/{*rest}", any(shlink::answer))
        .fallback(async || Problem(Error::not_found("The API has no such route. /v1/openapi.json lists them.")))
        .method_not_allowed_fallback(async || {
            Problem(Error::new(
                ErrorKind::MethodNotAllowed,
                "This route does not take that method. See the Allow header.",
            ))
        })
        .layer(middleware::from_fn(rate_limit::add_headers))
        .with_state(services);
    Ok((router, document))
}
