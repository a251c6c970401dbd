//! What the OpenAPI document says of the API as a whole.

use linkwren_domain::urls::BaseUrls;
use serde_json::{Value, json};
use utoipa::OpenApi;

use super::{
    limits,
    wire::{Order, ReportSort, Sort},
};
use crate::api::problem::Details;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Linkwren",
        description = "Send your key as `Authorization: Bearer KEY`. A key acts in one workspace, within its scope: `read`, \
                       `create` or `write`. Bodies are JSON, at most 1 MiB. Times are RFC 3339 \
                       and come back in UTC. An error is an RFC 9457 problem document whose `detail` says what to do. \
                       A list has `items` and a `next_cursor`, which is null on the last page. Scripts on any site may call it, \
                       and a request that draws on a limit gets `RateLimit` headers.",
    ),
    components(schemas(Details, Order, ReportSort, Sort))
)]
struct Outline;

pub fn complete(paths: utoipa::openapi::OpenApi, urls: &BaseUrls) -> serde_json::Result<Value> {
    let mut document = serde_json::to_value(Outline::openapi().merge_from(paths))?;
    document["servers"] = json!([{"url": urls.api_url("")}]);
    document["components"]["securitySchemes"] = json!({"key": {"type": "http", "scheme": "bearer"}});
    document["security"] = json!([{"key": []}]);

    let problem = json!({"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}});
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(Value::as_object_mut).flat_map(|methods| methods.values_mut()) {
        operation["responses"]["default"] = json!({"description": "Any other refusal or failure"});
        let responses = operation["responses"].as_object_mut().into_iter().flatten();
        for (_, response) in responses.filter(|(status, _)| !status.starts_with('2')) {
            response["content"] = problem.clone();
        }
    }
    limits::state_in(&mut document);
    Ok(document)
}
