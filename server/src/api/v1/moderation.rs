use std::sync::Arc;

use axum::{Extension, Json, extract::State, http::StatusCode};
use linkwren_app::ClientAddress;
use linkwren_domain::moderation::Decision;
use linkwren_services::{Services, moderation::NewReport};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    extract::{Body, Caller, Code, Params, Routes},
    wire::{Case, Category, Link, Paged},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    [routes!(report), routes!(queue), routes!(take_down), routes!(warn), routes!(reinstate), routes!(dismiss)]
        .into_iter()
        .fold(Routes::new(), Routes::routes)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Report {
    /// A short URL or a code.
    link: String,
    category: Category,
    /// At most 2,000 characters.
    details: Option<String>,
}

/// Report a link
///
/// Needs no key. A report puts the link before a moderator, and never stops it by itself.
#[utoipa::path(
    post, path = "/v1/reports", tag = "moderation", security(()),
    request_body(content = Report, example = json!({"link": "spring-sale", "category": "phishing"})),
    responses(
        (status = 202, description = "Received"),
        (status = 404, description = "There is no such link"),
        (status = 429, description = "Too many reports from this address"),
    ),
)]
async fn report(
    State(services): State<Arc<Services>>,
    Extension(ClientAddress(client)): Extension<ClientAddress>,
    Body(Report { link, category, details }): Body<Report>,
) -> Reply<(StatusCode, Json<serde_json::Value>)> {
    services.moderation.report(NewReport { link, category: category.into(), details }, client).await?;
    Ok((StatusCode::ACCEPTED, Json(serde_json::json!({"status": "received"}))))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Page {
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    /// Cases on a page; 50 by default.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
}

/// List the open cases
///
/// For moderators. The most urgent comes first.
#[utoipa::path(
    get, path = "/v1/moderation/queue", tag = "moderation", params(Page),
    responses(
        (status = 200, description = "A page of cases", body = Paged<Case>),
        (status = 403, description = "You are not a moderator"),
    ),
)]
async fn queue(Caller(services, actor): Caller, Params(page): Params<Page>) -> Reply<Json<Paged<Case>>> {
    Ok(Json(services.moderation.queue(&actor, "", &page.cursor.unwrap_or_default(), page.limit).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reason {
    /// Why, in at most 1,000 characters. The link's owner can read this.
    reason: String,
}

/// The decisions differ only in name.
macro_rules! decision {
    ($(#[$doc:meta])* $name:ident, $path:literal, $decision:expr) => {
        $(#[$doc])*
        #[utoipa::path(
            post, path = $path, tag = "moderation", params(("code" = String, Path)),
            request_body(content = Reason, example = json!({"reason": "Checked the destination"})),
            responses(
                (status = 200, description = "The link as it is now", body = Link),
                (status = 403, description = "You are not a moderator"),
                (status = 404, description = "There is no such link"),
            ),
        )]
        async fn $name(Caller(services, actor): Caller, Code(code): Code, Body(body): Body<Reason>) -> Reply<Json<Link>> {
            Ok(Json(services.moderation.decide_link(&actor, &code, $decision, &body.reason).await?.into()))
        }
    };
}

decision! {
    /// Take a link down
    ///
    /// For moderators. The link answers 410 from the next click, on every node that can reach the database.
    take_down, "/v1/links/{code}/takedown", Decision::TakeDown
}

decision! {
    /// Reinstate a link
    ///
    /// For moderators. Lifts a takedown or a warning.
    reinstate, "/v1/links/{code}/reinstate", Decision::Reinstate
}

decision! {
    /// Put a link behind a warning
    ///
    /// For moderators. Visitors see the destination, and must choose to go on.
    warn, "/v1/links/{code}/warn", Decision::Warn
}

decision! {
    /// Dismiss a link's case
    ///
    /// For moderators. Clears the case's reports and findings. An earlier decision stands.
    dismiss, "/v1/links/{code}/dismiss", Decision::Dismiss
}
