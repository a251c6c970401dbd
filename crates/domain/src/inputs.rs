//! What callers ask of links. The services check these; nothing here is valid yet.

use jiff::Timestamp;
use serde::Serialize;

use crate::link::Status;

#[derive(Clone, Debug, Default, Serialize)]
pub struct NewLink {
    pub long_url: String,
    pub alias: Option<String>,
    pub expires_at: Option<Timestamp>,
    /// An expiry counted from creation, so that a repeated request is still the same request.
    pub lifetime_hours: Option<u32>,
    pub title: Option<String>,
    pub tags: Vec<String>,
}

/// `None` leaves a field as it is.
#[derive(Clone, Debug, Default)]
pub struct LinkPatch {
    pub disabled: Option<bool>,
    /// `Some(None)` removes the expiry.
    pub expires_at: Option<Option<Timestamp>>,
    /// A blank title removes it.
    pub title: Option<String>,
    pub tags: Option<Vec<String>>,
    pub long_url: Option<String>,
}

crate::named_enum! {
    /// The order of a list of links: newest first, or most clicked first.
    #[derive(Default)]
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum Sort {
        #[default]
        Newest = "newest",
        Clicks = "clicks",
    }
}

#[derive(Clone, Debug, Default)]
pub struct LinkQuery {
    pub search: Option<String>,
    pub tag: Option<String>,
    /// Without one, every link but the deleted.
    pub status: Option<Status>,
    pub sort: Sort,
    pub cursor: Option<String>,
    pub limit: Option<u32>,
}

crate::named_enum! {
    /// Which few links to show, as YOURLS names them.
    pub enum Pick {
        MostClicked = "top",
        LeastClicked = "bottom",
        Newest = "last",
        Random = "rand",
    }
}
