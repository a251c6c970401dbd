use axum::{
    Json,
    extract::{Path, rejection::PathRejection},
    http::StatusCode,
};
use linkwren_domain::{ids::ReplacementId, links::LinkQuery};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    extract::{Body, Caller, Page, Params, Routes},
    wire::{Paged, ReplacedLink, Replacement, Status},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(preview_replacement))
        .routes(routes!(get_replacement))
        .routes(routes!(list_replaced_links))
        .routes(routes!(apply_replacement))
        .routes(routes!(undo_replacement))
}

type Id = Result<Path<ReplacementId>, PathRejection>;

/// One that cannot be read is one that does not exist.
fn id(path: Id) -> ReplacementId {
    path.map_or(ReplacementId(0), |path| path.0)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewReplacement {
    /// Taken literally, with its case, wherever it occurs in a destination, a rule's, a side's or a fallback.
    find: String,
    replace: String,
    /// This and the next three choose the links, as in a list of them.
    q: Option<String>,
    tag: Option<String>,
    domain: Option<String>,
    status: Option<Status>,
}

/// Preview a find and replace
///
/// It covers up to 5,000 links of the key's workspace, and changes none of them until it is applied. The next
/// examples take its `id` from `$REPLACEMENT`.
#[utoipa::path(
    post, path = "/v1/replacements", tag = "replacements",
    request_body(content = NewReplacement, example = json!({"find": "//example.com/", "replace": "//www.example.com/", "tag": "print"})),
    responses((status = 201, description = "The preview", body = Replacement),
        (status = 422, description = "No link has the text, or too many have")),
)]
async fn preview_replacement(
    Caller(services, actor): Caller,
    Body(NewReplacement { find, replace, q, tag, domain, status }): Body<NewReplacement>,
) -> Reply<(StatusCode, Json<Replacement>)> {
    let query = LinkQuery { search: q, tag, domain, status: status.map(Status::into), ..LinkQuery::default() };
    Ok((StatusCode::CREATED, Json(services.links.preview_replacement(&actor, query, &find, &replace).await?.into())))
}

/// Read a replacement's progress
#[utoipa::path(get, path = "/v1/replacements/{replacement}", tag = "replacements", params(("replacement" = i64, Path)),
    responses((status = 200, description = "The replacement", body = Replacement)))]
async fn get_replacement(Caller(services, actor): Caller, path: Id) -> Reply<Json<Replacement>> {
    Ok(Json(services.links.replacement(&actor, id(path)).await?.into()))
}

/// List a replacement's changes
#[utoipa::path(get, path = "/v1/replacements/{replacement}/links", tag = "replacements",
    params(("replacement" = i64, Path), Page),
    responses((status = 200, description = "A page of its links", body = Paged<ReplacedLink>)))]
async fn list_replaced_links(
    Caller(services, actor): Caller,
    path: Id,
    Params(Page { cursor, limit }): Params<Page>,
) -> Reply<Json<Paged<ReplacedLink>>> {
    Ok(Json(services.links.replaced_links(&actor, id(path), cursor.as_deref(), limit).await?.into()))
}

/// Apply a replacement
///
/// Each new destination is screened. A link that is locked, or has changed since the preview, is skipped. With many
/// links, the reply comes while the stage is still `applying`.
#[utoipa::path(post, path = "/v1/replacements/{replacement}/apply", tag = "replacements", params(("replacement" = i64, Path)),
    responses((status = 200, description = "The replacement", body = Replacement),
        (status = 409, description = "It was undone, or another is under way")))]
async fn apply_replacement(Caller(services, actor): Caller, path: Id) -> Reply<Json<Replacement>> {
    Ok(Json(services.links.apply_replacement(&actor, id(path)).await?.into()))
}

/// Undo a replacement
///
/// It stops, if it is under way. A link that is locked, or has changed since, is kept as it is; a repeat tries it again.
#[utoipa::path(post, path = "/v1/replacements/{replacement}/undo", tag = "replacements", params(("replacement" = i64, Path)),
    responses((status = 200, description = "The replacement", body = Replacement),
        (status = 409, description = "It was never applied, or another is under way")))]
async fn undo_replacement(Caller(services, actor): Caller, path: Id) -> Reply<Json<Replacement>> {
    Ok(Json(services.links.undo_replacement(&actor, id(path)).await?.into()))
}
