use axum::Json;
use linkwren_domain::{Error, Result, links::code};
use linkwren_services::links::BatchItem;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    extract::{Body, Caller, Once, Routes, fields},
    link_input::{CreateLink, UpdateLink},
    wire::Link,
};
use crate::api::problem::{Details, Reply};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_links, update_links))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewLinks {
    #[schema(value_type = Vec<CreateLink>, min_items = 1, max_items = 1000)]
    links: Vec<Value>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct LinkChanges {
    #[schema(value_type = Vec<LinkChange>, min_items = 1, max_items = 1000)]
    links: Vec<Value>,
}

/// The fields of a change to one link, except `workspace`, with what names the link.
#[derive(Deserialize, ToSchema)]
struct LinkChange {
    code: String,
    /// The link's.
    domain: Option<String>,
    #[serde(flatten)]
    #[schema(ignore)]
    change: Map<String, Value>,
}

#[derive(Serialize, ToSchema)]
struct BatchResult {
    /// What a request for this link alone would have answered.
    status: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<Link>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<Details>,
}

#[derive(Serialize, ToSchema)]
struct BatchResults {
    /// In the order of the request.
    items: Vec<BatchResult>,
}

fn results(items: Vec<BatchItem>) -> Json<BatchResults> {
    let result = |item: BatchItem| match item {
        Ok((link, is_new)) => {
            BatchResult { status: if is_new { 201 } else { 200 }, link: Some(link.into()), problem: None }
        }
        Err(error) => BatchResult { status: error.kind.http_status(), link: None, problem: Some(error.into()) },
    };
    Json(BatchResults { items: items.into_iter().map(result).collect() })
}

/// One more than a batch may have is enough to refuse it.
fn read_each<T>(items: Vec<Value>, read: fn(Map<String, Value>) -> Result<T>) -> Vec<Result<T>> {
    let one = |item: Value| match item {
        Value::Object(object) => read(object),
        _ => Err(Error::invalid("links", "Each of the links is a JSON object.")),
    };
    items.into_iter().take(linkwren_services::links::MAX_BATCH + 1).map(one).collect()
}

/// Create many links
///
/// Up to 1,000, of which 20 may have passwords. One that is refused spoils no other. They count against the daily quota
/// of imports, and not as links made in a minute.
#[utoipa::path(
    post, path = "/v1/batch/links", tag = "links", params(Once),
    request_body(content = NewLinks, example = json!({"links": [{"long_url": "https://example.com/a"}, {"long_url": "https://example.com/b", "reuse": true}]})),
    responses((status = 200, description = "A result for each", body = BatchResults),
        (status = 422, description = "Too many links, or a key that was used with another body")),
)]
async fn create_links(
    Caller(services, actor): Caller,
    once: Once,
    Body(body): Body<NewLinks>,
) -> Reply<Json<BatchResults>> {
    let requests = read_each(body.links, |object| fields::<CreateLink>(object)?.parse());
    Ok(results(services.links.create_batch(&actor, &requests, once.key.as_deref()).await?))
}

/// Change many links
///
/// Each item is the body of a change to one link, with its `code` and any `domain`. The limits are those of creating many.
#[utoipa::path(
    patch, path = "/v1/batch/links", tag = "links", params(Once),
    request_body(content = LinkChanges, example = json!({"links": [{"code": "spring-sale", "title": "Spring sale"}]})),
    responses((status = 200, description = "A result for each", body = BatchResults),
        (status = 422, description = "Too many links, or a key that was used with another body")),
)]
async fn update_links(
    Caller(services, actor): Caller,
    once: Once,
    Body(body): Body<LinkChanges>,
) -> Reply<Json<BatchResults>> {
    let requests = read_each(body.links, |object| {
        let LinkChange { code, domain, change } = fields(object)?;
        match fields::<UpdateLink>(change)?.parse()? {
            (input, None) => Ok((domain.map(|host| code::name(&code, &host)).unwrap_or(code), input)),
            _ => Err(Error::invalid("workspace", "A batch moves no link. Move it in a request of its own.")),
        }
    });
    Ok(results(services.links.update_batch(&actor, &requests, once.key.as_deref()).await?))
}
