//! The REST API. It knows bearer keys, never cookies.

mod export;
mod extract;
mod links;
mod moderation;
mod openapi;
mod problem;
mod qr;
mod stats;
mod yourls;

use std::sync::Arc;

use axum::{Json, Router, routing::get};
use linkwren_domain::{Error, ErrorKind};
use linkwren_services::Services;
use utoipa_axum::router::OpenApiRouter;

pub use self::problem::Problem;

type Routes = OpenApiRouter<Arc<Services>>;
type Reply<T> = Result<T, Problem>;

/// On a host that the API shares with the dashboard.
pub fn owns(path: &str) -> bool {
    path.starts_with("/v1/") || path == yourls::PATH
}

/// The router, and the OpenAPI document made from its handlers.
pub fn router(services: Arc<Services>) -> anyhow::Result<(Router, serde_json::Value)> {
    let routes = [links::routes(), stats::routes(), qr::routes(), export::routes(), moderation::routes()];
    let (router, paths) = routes.into_iter().fold(Routes::new(), Routes::merge).split_for_parts();
    let document = openapi::complete(paths, services.addresses())?;
    let served = document.clone();
    let router = router
        .route("/v1/openapi.json", get(async move || Json(served)))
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
