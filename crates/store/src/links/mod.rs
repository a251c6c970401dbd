//! Links, their state, their listings and their history.

mod batched;
mod click_limits;
mod hand_overs;
mod health;
mod history;
mod idempotency;
mod listings;
mod misprints;
mod numbered;
mod paging;
mod probe;
mod read;
mod replacements;
mod rescreens;
mod routes;
mod search;
mod search_candidates;
mod search_index;
mod tags;
mod targets;
mod write;

pub(crate) use self::read::{SELECT_LINK, is_suspended, read_link};
pub use self::{
    click_limits::{Claim, Grant},
    hand_overs::{Movable, StoredHandOver},
    health::{CheckPosition, CheckTier},
    idempotency::{BatchRecord, IdempotencyRecord},
    listings::ListingFilter,
    misprints::MissedCode,
    rescreens::ListVersions,
    routes::Route,
};
