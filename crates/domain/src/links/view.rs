//! Links as callers see them.

use jiff::Timestamp;
use serde::Serialize;

use super::{model::Link, state::Status};
use crate::{ids::LinkId, urls::BaseUrls};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Link))]
pub struct LinkView {
    #[serde(skip)]
    pub id: LinkId,
    /// The path of the short link.
    pub code: String,
    pub short_url: String,
    /// Where the link leads now. Null once it is deleted.
    pub long_url: Option<String>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub status: Status,
    /// The owner's own switch, whatever else holds the link.
    pub disabled: bool,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Timestamp,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub expires_at: Option<Timestamp>,
    /// Clicks by people, over the link's whole life.
    pub clicks: i64,
    /// The part of `clicks` that was counted before the link was imported. It is in no day's figures.
    pub imported_clicks: i64,
}

impl LinkView {
    pub fn new(link: Link, urls: &BaseUrls, now: Timestamp) -> Self {
        Self {
            id: link.id,
            short_url: urls.short_url(&link.code),
            long_url: link.destination().map(str::to_owned),
            status: link.state.status(now),
            disabled: link.state.disabled,
            expires_at: link.state.expires_at,
            code: link.code,
            title: link.title,
            tags: link.tags,
            created_at: link.created_at,
            clicks: link.clicks,
            imported_clicks: link.imported_clicks,
        }
    }
}
