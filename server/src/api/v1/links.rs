use axum::{
    Json,
    http::{StatusCode, header},
    response::IntoResponse,
};
use linkwren_domain::{links::LinkQuery, urls::encode_segment};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    extract::{Body, Caller, Code, OnDomain, Once, Params, Routes},
    link_input::{CreateLink, UpdateLink},
    wire::{HealthState, Link, Paged, Sort, Status},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_link, list_links)).routes(routes!(get_link, update_link, delete_link))
}

/// Create a link
///
/// The reply comes once the link is on disk. The same destination twice gives two links, unless `reuse` is set.
#[utoipa::path(
    post, path = "/v1/links", tag = "links",
    params(Once),
    request_body(content = CreateLink, example = json!({"long_url": "https://example.com/spring", "alias": "spring-sale", "tags": ["print"]})),
    responses(
        (status = 201, description = "The new link", body = Link),
        (status = 200, description = "With `reuse`, the link that was there", body = Link),
        (status = 403, description = "Your role, your key's scope or the domain does not allow it"),
        (status = 409, description = "The alias is taken"),
        (status = 422, description = "A bad value, or a key that was used with another body"),
        (status = 429, description = "Too many links for now; see `Retry-After`"),
    ),
)]
async fn create_link(
    Caller(services, actor): Caller,
    once: Once,
    Body(body): Body<CreateLink>,
) -> Reply<impl IntoResponse> {
    let (new, reuse) = body.parse()?;
    let (link, is_new) = services.links.create_or_reuse(&actor, new, once.key.as_deref(), reuse).await?;
    let query = link.host.as_ref().map(|host| format!("?domain={host}")).unwrap_or_default();
    let location = format!("/v1/links/{}{query}", encode_segment(&link.code));
    let status = if is_new { StatusCode::CREATED } else { StatusCode::OK };
    Ok((status, [(header::LOCATION, location)], Json(Link::from(link))))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filters {
    /// Words that must all occur in the code, title or destination, in any case.
    q: Option<String>,
    /// Only links with this tag.
    tag: Option<String>,
    /// Only links on this domain.
    domain: Option<String>,
    /// Only links with this status. Deleted links are listed only when asked for.
    status: Option<Status>,
    /// Only links whose destinations were last found so.
    health: Option<HealthState>,
    /// The order; `newest` by default.
    sort: Option<Sort>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    /// Links on a page; 50 by default.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<u32>,
}

/// List your links
///
/// Those of the key's workspace.
#[utoipa::path(get, path = "/v1/links", tag = "links", params(Filters),
    responses((status = 200, description = "A page of links", body = Paged<Link>)))]
async fn list_links(Caller(services, actor): Caller, Params(filters): Params<Filters>) -> Reply<Json<Paged<Link>>> {
    let Filters { q, tag, domain, status, health, sort, cursor, limit } = filters;
    let (status, sort) = (status.map(Status::into), sort.map(Sort::into).unwrap_or_default());
    Ok(Json(
        services
            .links
            .list(
                &actor,
                LinkQuery {
                    search: q,
                    tag,
                    domain,
                    status,
                    health: health.map(HealthState::into),
                    sort,
                    cursor,
                    limit,
                },
            )
            .await?
            .into(),
    ))
}

/// Read a link
#[utoipa::path(
    get, path = "/v1/links/{code}", tag = "links", params(("code" = String, Path), OnDomain),
    responses((status = 200, description = "The link", body = Link),
        (status = 404, description = "You have no such link")),
)]
async fn get_link(Caller(services, actor): Caller, Code(code): Code) -> Reply<Json<Link>> {
    Ok(Json(services.links.get(&actor, &code).await?.into()))
}

/// Change a link
///
/// Fields that are left out stay as they are. The change holds from the next click. It never lifts a moderator's decision.
#[utoipa::path(
    patch, path = "/v1/links/{code}", tag = "links", params(("code" = String, Path), OnDomain),
    request_body(content = UpdateLink, example = json!({"long_url": "https://example.com/summer", "expires_at": null})),
    responses(
        (status = 200, description = "The link as it is now", body = Link),
        (status = 404, description = "You have no such link"),
        (status = 409, description = "The link was deleted, or is locked"),
        (status = 422, description = "A bad value"),
    ),
)]
async fn update_link(
    Caller(services, actor): Caller,
    Code(code): Code,
    Body(body): Body<UpdateLink>,
) -> Reply<Json<Link>> {
    let (input, workspace) = body.parse()?;
    Ok(Json(services.links.update_and_move(&actor, &code, input, workspace.as_deref()).await?.into()))
}

/// Delete a link
///
/// Erases its destinations for good. The code stays claimed and answers 410.
#[utoipa::path(
    delete, path = "/v1/links/{code}", tag = "links", params(("code" = String, Path), OnDomain),
    responses((status = 204, description = "Deleted"), (status = 404, description = "You have no such link"),
        (status = 409, description = "The link is locked")),
)]
async fn delete_link(Caller(services, actor): Caller, Code(code): Code) -> Reply<StatusCode> {
    services.links.delete(&actor, &code).await?;
    Ok(StatusCode::NO_CONTENT)
}
