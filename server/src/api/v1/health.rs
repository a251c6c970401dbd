//! Links that lead nowhere, and spellings that lead to no link.

use axum::{Json, http::StatusCode};
use linkwren_domain::links::code;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    extract::{Body, Caller, Code, OnDomain, Routes},
    wire::{Health, Link, Misprint},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(check_link)).routes(routes!(list_misprints, adopt_misprint))
}

/// Check a link's destinations now
///
/// 404, 410, no such host and a bad certificate are `broken`, at the end of any redirects. Any other failure is `unknown`, as is a
/// link with a password or a click limit, which is never fetched. Ten a minute are allowed.
#[utoipa::path(
    post, path = "/v1/links/{code}/check", tag = "links", params(("code" = String, Path), OnDomain),
    responses((status = 200, description = "What was found", body = Health),
        (status = 404, description = "You have no such link")),
)]
async fn check_link(Caller(services, actor): Caller, Code(code): Code) -> Reply<Json<Health>> {
    Ok(Json(services.health.check_now(&actor, &code).await?.into()))
}

#[derive(Serialize, ToSchema)]
struct Misprints {
    items: Vec<Misprint>,
}

/// List the missing codes that people ask for most
///
/// On the domains that are kept for the key's workspace. An admin gets those of all domains.
#[utoipa::path(get, path = "/v1/misprints", tag = "links",
    responses((status = 200, description = "Up to 20", body = Misprints)))]
async fn list_misprints(Caller(services, actor): Caller) -> Reply<Json<Misprints>> {
    Ok(Json(Misprints { items: services.links.misprints(&actor).await?.into_iter().map(Misprint::from).collect() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Adoption {
    spelling: String,
    /// Of the link that was meant.
    code: String,
    /// That link's.
    domain: Option<String>,
}

/// Make a misprint lead where its link does
///
/// It becomes a link of its own, which follows the edits of that one until it is itself changed, locked or moved.
#[utoipa::path(post, path = "/v1/misprints", tag = "links", 
    request_body(content = Adoption, example = json!({"spelling": "sspring-sale", "code": "spring-sale"})),
    responses((status = 201, description = "The new link", body = Link),
        (status = 404, description = "You have no such link")))]
async fn adopt_misprint(
    Caller(services, actor): Caller,
    Body(body): Body<Adoption>,
) -> Reply<(StatusCode, Json<Link>)> {
    let name = body.domain.map(|host| code::name(&body.code, &host)).unwrap_or(body.code);
    Ok((StatusCode::CREATED, Json(services.links.adopt_misprint(&actor, &body.spelling, &name).await?.into())))
}
