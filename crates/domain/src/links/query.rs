//! Which links a caller wants listed, and in what order.

use jiff::Timestamp;

use super::{health::HealthState, state::Status};

crate::named_enum! {
    /// The order of a list of links: newest first, or most clicked first.
    #[derive(Default)]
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
    /// A hostname.
    pub domain: Option<String>,
    /// Without one, every link but the deleted.
    pub status: Option<Status>,
    pub health: Option<HealthState>,
    pub sort: Sort,
    pub cursor: Option<String>,
    pub limit: Option<u32>,
}

crate::named_enum! {
    /// Which few links to show, as YOURLS names them.
    pub enum Sample {
        MostClicked = "top",
        LeastClicked = "bottom",
        Newest = "last",
        Random = "rand",
    }
}

/// A tag, with the links that have it and are not deleted.
#[derive(Clone, Debug)]
pub struct Tag {
    pub name: String,
    pub links: i64,
    pub clicks: i64,
}

/// A link matches if it has any of them, or else all.
#[derive(Clone, Debug, Default)]
pub struct TagSet {
    pub tags: Vec<String>,
    pub needs_all: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum LinkOrder {
    #[default]
    Age,
    Code,
    Destination,
    Title,
    Clicks,
}

/// A page by its place in the list, as Shlink's clients ask for it.
#[derive(Clone, Debug, Default)]
pub struct NumberedQuery {
    pub links: LinkQuery,
    pub with: TagSet,
    pub without: TagSet,
    pub made_from: Option<Timestamp>,
    pub made_until: Option<Timestamp>,
    pub skips_used_up: bool,
    pub skips_expired: bool,
    pub order: LinkOrder,
    pub is_ascending: bool,
    pub offset: usize,
    pub limit: usize,
}
