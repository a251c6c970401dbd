use axum::{
    Json,
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
};
use linkwren_domain::{
    Error, ErrorKind,
    links::{
        LinkInput, LinkQuery, NewLink,
        routing::{self, RoutingInput},
    },
    urls::encode_segment,
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    extract::{Body, Caller, Code, OnDomain, Params, Routes, present, timestamp},
    wire::{HealthState, Link, Paged, Rule, Side, Sort, Status},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_link, list_links)).routes(routes!(get_link, update_link, delete_link))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CreateLink {
    /// Required. An absolute `http` or `https` URL of at most 8,192 bytes.
    long_url: Option<String>,
    /// A code of your choice: letters, digits, `-` and `_`; 8 to 64 characters, or 3 to 7 with a hyphen. On a
    /// domain with `free_aliases`: 1 to 64 letters and digits of any script, with `-`, `_`, `.` and `/` inside.
    alias: Option<String>,
    /// The hostname of the domain that the link stays on for good. Left out: the workspace's default, else the main one.
    domain: Option<String>,
    /// When the link stops working.
    #[schema(format = DateTime)]
    expires_at: Option<String>,
    /// At most 500 characters.
    title: Option<String>,
    /// At most 20, of 200 characters each.
    tags: Option<Vec<String>>,
    /// Up to 50. The first whose conditions all hold decides where a visitor goes.
    #[schema(value_type = Option<Vec<Rule>>)]
    rules: Option<Vec<routing::Rule>>,
    /// 2 to 10 sides, for the visitors whom no rule takes. A visitor keeps their side.
    #[schema(value_type = Option<Vec<Side>>)]
    split: Option<Vec<routing::Side>>,
    /// Adds the short link's query to the destination's.
    forward_query: Option<bool>,
    /// Until then the link answers 404.
    #[schema(format = DateTime)]
    starts_at: Option<String>,
    /// After this many the link answers 410. Machines use none, and do not learn the destination.
    max_clicks: Option<i64>,
    /// Visitors must give it: 1 to 256 characters. It is never sent back.
    password: Option<String>,
    /// Answers while the link is scheduled, expired or used up.
    fallback_url: Option<String>,
    /// While true, nothing but a moderator changes how the link answers.
    locked: Option<bool>,
    /// Another name for `long_url`.
    url: Option<String>,
    /// Another name for `alias`.
    name: Option<String>,
}

fn either(names: [&str; 2], first: Option<String>, second: Option<String>) -> Result<Option<String>, Error> {
    match (first, second) {
        (Some(first), Some(second)) if first != second => Err(Error::invalid(
            names[0],
            format!("{} and {} are one field, but they differ. Give one.", names[0], names[1]),
        )),
        (first, second) => Ok(first.or(second)),
    }
}

/// Create a link
///
/// The reply comes once the link is on disk. The same destination twice gives two links.
#[utoipa::path(
    post, path = "/v1/links", tag = "links",
    params(("Idempotency-Key" = Option<String>, Header, description = "Makes a retry safe: for 24 hours, the same key and body give the same link.")),
    request_body(content = CreateLink, example = json!({"long_url": "https://example.com/spring", "alias": "spring-sale", "tags": ["print"]})),
    responses(
        (status = 201, description = "The new link", body = Link),
        (status = 403, description = "Your role, your key's scope or the domain does not allow it"),
        (status = 409, description = "The alias is taken"),
        (status = 422, description = "A bad value, or a key that was used with another body"),
        (status = 429, description = "Too many links for now; see `Retry-After`"),
    ),
)]
async fn create_link(
    Caller(services, actor): Caller,
    headers: HeaderMap,
    Body(body): Body<CreateLink>,
) -> Reply<impl IntoResponse> {
    let key = headers.get("idempotency-key").map(|key| key.to_str()).transpose();
    let key = key.map_err(|_| Error::new(ErrorKind::Unreadable, "An Idempotency-Key is printable ASCII."))?;
    let long_url = either(["long_url", "url"], body.long_url, body.url)?
        .ok_or_else(|| Error::invalid("long_url", "Give the URL to shorten as long_url."))?;
    let alias = either(["alias", "name"], body.alias, body.name)?;
    let input = LinkInput {
        long_url: Some(long_url),
        title: body.title,
        tags: body.tags,
        expires_at: Some(body.expires_at.map(|at| timestamp("expires_at", &at)).transpose()?),
        disabled: None,
        locked: body.locked,
        routing: RoutingInput {
            rules: body.rules,
            split: body.split,
            forward_query: body.forward_query,
            starts_at: body.starts_at.map(|at| timestamp("starts_at", &at)).transpose()?.map(Some),
            max_clicks: body.max_clicks.map(Some),
            password: body.password.map(Some),
            fallback_url: body.fallback_url.map(Some),
        },
    };
    let new = NewLink { input, alias, domain: body.domain, lifetime_hours: None };
    let link = services.links.create(&actor, new, key.map(|key| key.trim_matches('"'))).await?;
    let query = link.host.as_ref().map(|host| format!("?domain={host}")).unwrap_or_default();
    let location = format!("/v1/links/{}{query}", encode_segment(&link.code));
    Ok((StatusCode::CREATED, [(header::LOCATION, location)], Json(Link::from(link))))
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

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct UpdateLink {
    /// A new destination. The short link stays the same.
    long_url: Option<String>,
    /// Switches the link off, or on again.
    disabled: Option<bool>,
    /// Null removes the expiry.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Option<String>>,
    /// Null removes the title.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    title: Option<Option<String>>,
    /// Replaces all the tags.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<String>>)]
    tags: Option<Option<Vec<String>>>,
    /// Replaces all the rules.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<Rule>>)]
    rules: Option<Option<Vec<routing::Rule>>>,
    /// Replaces the split. Null or an empty list removes it.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<Side>>)]
    split: Option<Option<Vec<routing::Side>>>,
    forward_query: Option<bool>,
    /// Null removes the start.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>, format = DateTime)]
    starts_at: Option<Option<String>>,
    /// Clicks count from when the link got a limit. Null removes it, and forgets the count.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<i64>)]
    max_clicks: Option<Option<i64>>,
    /// Null removes the password.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    password: Option<Option<String>>,
    /// Null removes the fallback.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    fallback_url: Option<Option<String>>,
    /// Only an owner of the link's workspace unlocks it, in a request that changes nothing else of how it answers.
    locked: Option<bool>,
    /// Moves the link, with its figures, to the workspace of this name. The key's holder must be an owner where the link
    /// is, and an editor or an owner where it goes. Its share link stops working.
    workspace: Option<String>,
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
    let time = |field: &str, at: Option<Option<String>>| {
        at.map(|at| at.map(|at| timestamp(field, &at)).transpose()).transpose()
    };
    let input = LinkInput {
        disabled: body.disabled,
        locked: body.locked,
        routing: RoutingInput {
            rules: body.rules.map(Option::unwrap_or_default),
            split: body.split.map(Option::unwrap_or_default),
            forward_query: body.forward_query,
            starts_at: time("starts_at", body.starts_at)?,
            max_clicks: body.max_clicks,
            password: body.password,
            fallback_url: body.fallback_url,
        },
        expires_at: time("expires_at", body.expires_at)?,
        title: body.title.map(Option::unwrap_or_default),
        tags: body.tags.map(Option::unwrap_or_default),
        long_url: body.long_url,
    };
    Ok(Json(services.links.update_and_move(&actor, &code, input, body.workspace.as_deref()).await?.into()))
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
