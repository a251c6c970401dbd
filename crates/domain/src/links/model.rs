//! A link as it is stored.

use jiff::Timestamp;

use super::state::LinkState;
use crate::ids::{AccountId, LinkId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub id: LinkId,
    pub code: String,
    /// Only an alias answers to its code in any case.
    pub is_alias: bool,
    /// The destination as first written. Only deletion touches it, by erasing it.
    pub original: Option<String>,
    pub owner: AccountId,
    pub created_at: Timestamp,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub clicks: i64,
    /// The part of `clicks` that was counted before the link was imported.
    pub imported_clicks: i64,
    pub state: LinkState,
}

impl Link {
    pub fn destination(&self) -> Option<&str> {
        self.state.destination(self.original.as_deref())
    }
}
