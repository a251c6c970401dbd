//! Which links a caller wants listed, and in what order.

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
