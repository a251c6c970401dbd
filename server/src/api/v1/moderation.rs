use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Path, State, rejection::PathRejection},
    http::StatusCode,
};
use linkwren_app::ClientAddress;
use linkwren_domain::{ids::DecisionId, moderation::Decision};
use linkwren_services::{Services, moderation::NewReport};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    extract::{Body, Caller, Code, OnDomain, Page, Params, Routes},
    wire::{self, Case, Category, Link, Paged},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    [routes!(report), routes!(queue), routes!(take_down), routes!(warn), routes!(reinstate), routes!(dismiss)]
        .into_iter()
        .chain([routes!(decisions), routes!(undo)])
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

/// List the open cases
///
/// For moderators. Those whose links are live come first, the gravest of them foremost.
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
    /// The case's `revision` in the queue. Without it, the decision settles all the evidence that there is.
    revision: Option<String>,
}

type Decided = ([(&'static str, String); 1], Json<Link>);

/// The decisions differ only in name.
macro_rules! decision {
    ($(#[$doc:meta])* $name:ident, $path:literal, $decision:expr) => {
        $(#[$doc])*
        #[utoipa::path(
            post, path = $path, tag = "moderation", params(("code" = String, Path), OnDomain),
            request_body(content = Reason, example = json!({"reason": "Checked the destination"})),
            responses(
                (status = 200, description = "The link as it is now", body = Link,
                    headers(("Linkwren-Decision" = i64, description = "The id by which it can be undone"))),
                (status = 409, description = "The case has changed since that revision, or the link's owner is suspended"),
                (status = 403, description = "You are not a moderator"),
                (status = 404, description = "There is no such link"),
            ),
        )]
        async fn $name(Caller(services, actor): Caller, Code(code): Code, Body(body): Body<Reason>) -> Reply<Decided> {
            let revision = body.revision.map(|revision| revision.parse()).transpose()?;
            let (link, id) = services.moderation.decide_link(&actor, &code, $decision, &body.reason, revision).await?;
            Ok(([("linkwren-decision", id.to_string())], Json(link.into())))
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
    /// For moderators. Visitors see the destination, and must choose to go on. This also opens a link that screening had stopped.
    warn, "/v1/links/{code}/warn", Decision::Warn
}

decision! {
    /// Dismiss a link's case
    ///
    /// For moderators. Clears the case's reports and findings. An earlier decision stands.
    dismiss, "/v1/links/{code}/dismiss", Decision::Dismiss
}

/// List decisions
///
/// For moderators. The newest comes first.
#[utoipa::path(
    get, path = "/v1/moderation/decisions", tag = "moderation", params(Page),
    responses(
        (status = 200, description = "A page of decisions", body = Paged<wire::Decision>),
        (status = 403, description = "You are not a moderator"),
    ),
)]
async fn decisions(Caller(services, actor): Caller, Params(page): Params<Page>) -> Reply<Json<Paged<wire::Decision>>> {
    Ok(Json(services.moderation.decisions(&actor, &page.cursor.unwrap_or_default(), page.limit).await?.into()))
}

/// Undo a decision
///
/// For moderators. The id is in the list of decisions. Puts back every verdict, reason, rule and report that it changed. Doing so twice does it once.
#[utoipa::path(
    post, path = "/v1/moderation/decisions/{id}/undo", tag = "moderation", params(("id" = i64, Path)),
    responses(
        (status = 200, description = "The decision, now undone", body = wire::Decision),
        (status = 403, description = "You are not a moderator"),
        (status = 404, description = "There is no such decision"),
        (status = 409, description = "A later decision has built on it"),
    ),
)]
async fn undo(
    Caller(services, actor): Caller,
    id: Result<Path<DecisionId>, PathRejection>,
) -> Reply<Json<wire::Decision>> {
    let id = id.map_or(DecisionId::NONE, |id| id.0);
    services.moderation.undo(&actor, id).await?;
    Ok(Json(services.moderation.decision(&actor, id).await?.into()))
}
