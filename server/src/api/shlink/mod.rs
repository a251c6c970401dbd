//! Shlink's REST API, as a thin door to the same services. docs/compatibility.md lists the differences.

mod domains;
mod links;
mod paging;
mod problem;
mod request;
mod rules;
mod tags;
mod visits;

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use linkwren_app::ClientAddress;
use linkwren_domain::{Error, ErrorKind, accounts::Actor, urls::decode_path};
use linkwren_services::Services;
use serde_json::{Value, json};

use self::{
    problem::{Problem, Reply},
    request::{Call, Fields, Query},
    visits::Of,
};

/// The release whose API this follows. Clients switch features on by it.
const VERSION: &str = "5.1.0";

/// What follows the version, which makes no difference.
fn route(path: &str) -> Option<&str> {
    let rest = path.strip_prefix("/rest/")?;
    ["v1/", "v2/", "v3/"].iter().find_map(|version| rest.strip_prefix(version)).or((rest == "health").then_some(rest))
}

pub fn owns(path: &str) -> bool {
    route(path).is_some()
}

async fn health(services: &Services) -> Response {
    let (status, word) = if services.domains.is_database_up().await {
        (StatusCode::OK, "pass")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "fail")
    };
    let docs = services.config.urls.api_url("/v1/openapi.json");
    let body = json!({"status": word, "version": VERSION, "links": {"about": docs, "project": docs}});
    (status, [(header::CONTENT_TYPE, "application/health+json")], Json(body)).into_response()
}

async fn caller(services: &Services, key: Option<&str>, is_in_query: bool) -> Reply<Actor> {
    let (place, field, value) = if is_in_query {
        ("apiKey", "param", json!("apiKey"))
    } else {
        ("X-Api-Key", "expectedHeaders", json!(["X-Api-Key"]))
    };
    let missing =
        Error::new(ErrorKind::Unauthenticated, format!("Send an API key as {place}. Keys are made in the dashboard."));
    let key = key.ok_or_else(|| Problem::named("missing-authentication", missing).with(field, value))?;
    Ok(services.accounts.authenticate_key(key.trim()).await?)
}

pub async fn answer(
    State(services): State<Arc<Services>>,
    Extension(ClientAddress(address)): Extension<ClientAddress>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    body: Bytes,
) -> Reply<Response> {
    let route = route(uri.path()).and_then(decode_path).unwrap_or_default();
    let query = Query::parse(uri.query().unwrap_or_default());
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    if method.is_safe() && route == "health" {
        return Ok(health(&services).await);
    }
    // Without a URL to shorten, and with a key in its usual place, this asks for the link of that name.
    let shortens = method == Method::GET
        && route == "short-urls/shorten"
        && (query.has("longUrl") || header("x-api-key").is_none());
    let key = query.get("apiKey").filter(|_| shortens).or(header("x-api-key"));
    let actor = Actor { address: Some(address), ..caller(&services, key, shortens).await? };
    let fields = Fields::parse(header("content-type").unwrap_or_default(), body).await?;
    let default_host = services.domains.table().await.default_for(actor.workspace.id).host.clone();
    let call = Call { services, actor, default_host, query, fields };
    if shortens {
        return call.shorten(header("accept").unwrap_or_default()).await;
    }
    Ok(match perform(&call, method.as_str(), &route).await? {
        Value::Null => StatusCode::NO_CONTENT.into_response(),
        reply => Json(reply).into_response(),
    })
}

/// Null is a reply without a body. Clients do not escape codes and tags, so those may hold slashes.
async fn perform(call: &Call, method: &str, route: &str) -> Reply<Value> {
    let (resource, rest) = route.split_once('/').unwrap_or((route, ""));
    let (name, part) =
        rest.rsplit_once('/').filter(|(_, part)| ["visits", "redirect-rules"].contains(part)).unwrap_or((rest, ""));
    match (method, resource, name, part) {
        ("GET", "short-urls", "", "") => call.list_links().await,
        ("POST", "short-urls", "", "") => call.create_link().await,
        (_, "short-urls", "", "") => {
            Err(Error::new(ErrorKind::MethodNotAllowed, "This route takes GET and POST.").into())
        }
        ("GET", "short-urls", code, "") => call.describe_one(call.link(code).await?).await,
        ("PATCH" | "PUT", "short-urls", code, "") => call.update_link(code).await,
        ("DELETE", "short-urls", code, "") => call.delete_link(code).await,
        ("GET", "short-urls", code, "redirect-rules") => Ok(rules::describe(&call.link(code).await?)),
        ("POST" | "PATCH", "short-urls", code, "redirect-rules") => call.set_rules(code).await,
        ("GET", "short-urls", code, "visits") => call.visits(Of::Link(code)).await,
        ("GET", "visits", "", "") => call.overview().await,
        ("GET", "visits", "non-orphan", "") => call.visits(Of::All).await,
        ("GET", "visits", "orphan", "") => call.orphan_visits(),
        ("DELETE", "short-urls", _, "visits") | ("DELETE", "visits", "orphan", "") => Err(Error::forbidden(
            "Linkwren does not delete visits. They hold no address, and leave the archive with age.",
        )
        .into()),
        ("GET", "tags", "", "") => call.list_tags(false).await,
        ("GET", "tags", "stats", "") => call.list_tags(true).await,
        ("PUT", "tags", "", "") => call.rename_tag().await,
        ("DELETE", "tags", "", "") => call.delete_tags().await,
        ("GET", "tags", tag, "visits") => call.visits(Of::Tag(tag)).await,
        ("GET", "domains", "", "") => call.list_domains().await,
        ("PATCH", "domains", "redirects", "") => call.set_domain_redirects().await,
        ("GET", "domains", host, "visits") => call.visits(Of::Domain(host)).await,
        ("GET", "mercure-info", "", "") => {
            let cause = Error::unavailable("Linkwren has no Mercure hub. It has webhooks instead.");
            Err(Problem::named("mercure-not-configured", Error { retry_after_secs: None, ..cause })
                .at(StatusCode::NOT_IMPLEMENTED))
        }
        _ => Err(Error::not_found("Shlink's API has no such route here.").into()),
    }
}
