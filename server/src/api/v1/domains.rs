use axum::{
    Json,
    extract::{Path, rejection::PathRejection},
    http::{StatusCode, header},
    response::IntoResponse,
};
use linkwren_domain::{Error, Result, domains, paging};
use linkwren_services::{Services, domains::DomainInput};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    extract::{Body, Caller, Page, Params, Routes, present},
    wire::{AppLinks, Domain, Paged},
};
use crate::api::problem::Reply;

/// Of association files in one reply. A page ends early rather than pass it.
const PAGE_FILE_BYTES: usize = 2 << 20;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_domains, add_domain)).routes(routes!(get_domain, update_domain, remove_domain))
}

type Host = Result<Path<String>, PathRejection>;

fn host(path: &Host) -> &str {
    path.as_ref().map_or("", |path| &path.0)
}

async fn wire(services: &Services, domain: domains::Domain) -> Result<Domain> {
    let files = services.domains.app_links(&domain).await?;
    Ok(Domain::new(domain, files, &services.config.urls))
}

/// A field that is left out stays as it is, and null removes it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct DomainSettings {
    /// Required for a new domain, and never changed. It has the scheme and the port of the main one.
    host: Option<String>,
    /// The names of those that may make links on it. With none, all may.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<String>>)]
    workspaces: Option<Option<Vec<String>>>,
    /// Up to 20 more hostnames for the same links.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<Vec<String>>)]
    also: Option<Option<Vec<String>>>,
    /// Where the bare hostname leads.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    root_redirect: Option<Option<String>>,
    /// Where a code that was never issued leads. A link that has stopped still answers 410.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    not_found_redirect: Option<Option<String>>,
    /// A code that it does not have is looked for on the main domain.
    fallback_to_main: Option<bool>,
    /// Aliases of any length and script. It comes on when the domain is given to workspaces, and off when it is shared.
    free_aliases: Option<bool>,
    /// It takes no new links. Those that it has go on working.
    closed: Option<bool>,
    /// Shown on its visitor pages.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    name: Option<Option<String>>,
    /// Shown there too: a PNG, JPEG, WebP or SVG of at most 128 KiB, as a base64 `data:` URL.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>)]
    logo: Option<Option<String>>,
    /// Replaces both files.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<AppLinks>)]
    app_links: Option<Option<AppLinks>>,
}

impl From<DomainSettings> for DomainInput {
    fn from(body: DomainSettings) -> Self {
        let text = |file: Option<serde_json::Value>| file.map(|json| json.to_string()).unwrap_or_default();
        let files = body.app_links.map(Option::unwrap_or_default).map(|files| (text(files.apple), text(files.android)));
        let (apple, android) = files.unzip();
        Self {
            workspaces: body.workspaces.map(Option::unwrap_or_default),
            also: body.also.map(Option::unwrap_or_default),
            root_redirect: body.root_redirect.map(Option::unwrap_or_default),
            not_found_redirect: body.not_found_redirect.map(Option::unwrap_or_default),
            fallback_to_main: body.fallback_to_main,
            free_aliases: body.free_aliases,
            closed: body.closed,
            name: body.name.map(Option::unwrap_or_default),
            logo: body.logo.map(Option::unwrap_or_default),
            apple,
            android,
        }
    }
}

/// List the domains
///
/// Those that the key's workspace may use, the main one first. An admin gets them all.
#[utoipa::path(get, path = "/v1/domains", tag = "domains", params(Page),
    responses((status = 200, description = "A page of domains", body = Paged<Domain>)))]
async fn list_domains(Caller(services, actor): Caller, Params(page): Params<Page>) -> Reply<Json<Paged<Domain>>> {
    let found = services.domains.list(&actor, "", &page.cursor.unwrap_or_default(), page.limit).await?;
    let (mut page, mut bytes) = (paging::Paged { items: Vec::new(), next_cursor: found.next_cursor }, 0);
    for domain in found.items {
        let (files, cursor) = (services.domains.app_links(&domain).await?, domain.cursor());
        bytes += files.apple.iter().chain(&files.android).map(String::len).sum::<usize>();
        page.items.push(Domain::new(domain, files, &services.config.urls));
        if bytes > PAGE_FILE_BYTES {
            page.next_cursor = Some(cursor);
            break;
        }
    }
    Ok(Json(page.into()))
}

/// Add a domain
///
/// For admins. It answers on every node when this returns.
#[utoipa::path(
    post, path = "/v1/domains", tag = "domains",
    request_body(content = DomainSettings, example = json!({"host": "spring-sale.example.com"})),
    responses(
        (status = 201, description = "The new domain", body = Domain),
        (status = 403, description = "You are not an admin"),
        (status = 409, description = "A domain has that hostname already"),
        (status = 422, description = "A bad value, or the hostname of the dashboard or the API"),
    ),
)]
async fn add_domain(Caller(services, actor): Caller, Body(mut body): Body<DomainSettings>) -> Reply<impl IntoResponse> {
    let domain = services.domains.add(&actor, &body.host.take().unwrap_or_default(), body.into()).await?;
    let location = format!("/v1/domains/{}", domain.host);
    Ok((StatusCode::CREATED, [(header::LOCATION, location)], Json(wire(&services, domain).await?)))
}

/// Read a domain
///
/// For admins.
#[utoipa::path(
    get, path = "/v1/domains/{host}", tag = "domains", params(("host" = String, Path)),
    responses(
        (status = 200, description = "The domain", body = Domain),
        (status = 403, description = "You are not an admin"),
        (status = 404, description = "There is no such domain"),
    ),
)]
async fn get_domain(Caller(services, actor): Caller, path: Host) -> Reply<Json<Domain>> {
    Ok(Json(wire(&services, services.domains.get(&actor, host(&path)).await?).await?))
}

/// Change a domain
///
/// For admins. Fields that are left out stay as they are. The change holds from the next click.
#[utoipa::path(
    patch, path = "/v1/domains/{host}", tag = "domains", params(("host" = String, Path)),
    request_body(content = DomainSettings, example = json!({"root_redirect": "https://example.com/"})),
    responses(
        (status = 200, description = "The domain as it is now", body = Domain),
        (status = 403, description = "You are not an admin"),
        (status = 404, description = "There is no such domain"),
        (status = 409, description = "Another domain has one of the hostnames"),
        (status = 422, description = "A bad value"),
    ),
)]
async fn update_domain(
    Caller(services, actor): Caller,
    path: Host,
    Body(body): Body<DomainSettings>,
) -> Reply<Json<Domain>> {
    let current = services.domains.get(&actor, host(&path)).await?.host;
    if body.host.as_deref().is_some_and(|host| domains::normal_host(host).as_ref() != Some(&current)) {
        return Err(Error::invalid("host", "A domain keeps its host. Add another name under also.").into());
    }
    Ok(Json(wire(&services, services.domains.update(&actor, &current, body.into()).await?).await?))
}

/// Remove a domain
///
/// For admins, and only one that has never had a link. Any other can be closed.
#[utoipa::path(
    delete, path = "/v1/domains/{host}", tag = "domains", params(("host" = String, Path)),
    responses(
        (status = 204, description = "Removed"),
        (status = 403, description = "You are not an admin"),
        (status = 404, description = "There is no such domain"),
        (status = 409, description = "It has links, falls back to the main one, or is the main one"),
    ),
)]
async fn remove_domain(Caller(services, actor): Caller, path: Host) -> Reply<StatusCode> {
    services.domains.remove(&actor, host(&path)).await?;
    Ok(StatusCode::NO_CONTENT)
}
