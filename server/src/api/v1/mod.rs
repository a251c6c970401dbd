//! Linkwren's own REST API.

mod analytics;
mod audit;
mod batches;
mod domains;
mod export;
mod extract;
mod health;
mod keys;
mod limits;
mod link_input;
mod links;
mod moderation;
mod openapi;
mod qr;
mod replacements;
mod rules;
mod tags;
mod webhooks;
mod wire;
mod workspaces;

use std::sync::Arc;

use axum::{Json, Router, routing::get};
use jiff::Timestamp;
use linkwren_domain::{links::LinkView, urls::BaseUrls};
use linkwren_services::Services;
use linkwren_store::EventFormat;

use self::extract::Routes;

/// Webhooks get a link as the API gives it.
pub fn event_format(urls: BaseUrls) -> EventFormat {
    EventFormat {
        main_host: urls.main_host().to_owned(),
        link_as_json: Box::new(move |link| {
            serde_json::to_string(&wire::Link::from(LinkView::new(link, &urls, Timestamp::now()))).unwrap_or_default()
        }),
    }
}

pub fn router(urls: &BaseUrls) -> anyhow::Result<(Router<Arc<Services>>, serde_json::Value)> {
    let routes = [
        links::routes(),
        batches::routes(),
        tags::routes(),
        replacements::routes(),
        analytics::routes(),
        qr::routes(),
        health::routes(),
        export::routes(),
        domains::routes(),
        workspaces::routes(),
        keys::routes(),
        webhooks::routes(),
        moderation::routes(),
        rules::routes(),
        audit::routes(),
    ];
    let (router, paths) = routes.into_iter().fold(Routes::new(), Routes::merge).split_for_parts();
    let document = openapi::complete(paths, urls)?;
    let served = document.clone();
    Ok((router.route("/v1/openapi.json", get(async move || Json(served))), document))
}
