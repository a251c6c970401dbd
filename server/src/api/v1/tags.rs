use axum::{Json, http::StatusCode};
use linkwren_domain::links;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    extract::{At, Body, Caller, Page, Params, Routes},
    wire::Paged,
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_tags)).routes(routes!(rename_tag, delete_tag))
}

#[derive(Serialize, ToSchema)]
struct Tag {
    /// As its newest link spells it.
    name: String,
    /// Leaving out the deleted.
    links: i64,
}

impl From<links::Tag> for Tag {
    fn from(tag: links::Tag) -> Self {
        Self { name: tag.name, links: tag.links }
    }
}

/// List your tags
#[utoipa::path(get, path = "/v1/tags", tag = "tags", params(Page),
    responses((status = 200, description = "A page of tags", body = Paged<Tag>)))]
async fn list_tags(Caller(services, actor): Caller, Params(page): Params<Page>) -> Reply<Json<Paged<Tag>>> {
    Ok(Json(services.links.counted_tags(&actor, "", &page.cursor.unwrap_or_default(), page.limit).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TagName {
    /// If links have this tag already, the two are merged.
    name: String,
}

/// Rename or merge a tag
///
/// A campaign's share link follows a renaming, and ends with a merger. One request changes up to 50,000 links.
#[utoipa::path(
    patch, path = "/v1/tags/{name}", tag = "tags", params(("name" = String, Path)),
    request_body(content = TagName, example = json!({"name": "Print"})),
    responses((status = 200, description = "The tag as it is now", body = Tag),
        (status = 404, description = "No link has the tag"),
        (status = 409, description = "More links have it; send the request again")),
)]
async fn rename_tag(
    Caller(services, actor): Caller,
    At(tag): At<String>,
    Body(TagName { name }): Body<TagName>,
) -> Reply<Json<Tag>> {
    services.links.retag(&actor, &tag, Some(&name), true).await?;
    Ok(Json(services.links.tag(&actor, &name).await?.map_or(Tag { name, links: 0 }, Tag::from)))
}

/// Delete a tag
///
/// Takes it off its links, which stay.
#[utoipa::path(
    delete, path = "/v1/tags/{name}", tag = "tags", params(("name" = String, Path)),
    responses((status = 204, description = "Deleted"), (status = 404, description = "No link has the tag"),
        (status = 409, description = "More links have it; send the request again")),
)]
async fn delete_tag(Caller(services, actor): Caller, At(tag): At<String>) -> Reply<StatusCode> {
    services.links.retag(&actor, &tag, None, false).await?;
    Ok(StatusCode::NO_CONTENT)
}
