//! Linkwren's own REST API.

mod analytics;
mod audit;
mod domains;
mod export;
mod extract;
mod health;
mod links;
mod moderation;
mod openapi;
mod qr;
mod replacements;
mod wire;

use std::sync::Arc;

use axum::{Json, Router, routing::get};
use linkwren_domain::urls::BaseUrls;
use linkwren_services::Services;

use self::extract::Routes;

pub fn router(urls: &BaseUrls) -> anyhow::Result<(Router<Arc<Services>>, serde_json::Value)> {
    let routes = [
        links::routes(),
        replacements::routes(),
        analytics::routes(),
        qr::routes(),
        health::routes(),
        export::routes(),
        domains::routes(),
        moderation::routes(),
        audit::routes(),
    ];
    let (router, paths) = routes.into_iter().fold(Routes::new(), Routes::merge).split_for_parts();
    let document = openapi::complete(paths, urls)?;
    let served = document.clone();
    Ok((router.route("/v1/openapi.json", get(async move || Json(served))), document))
}
