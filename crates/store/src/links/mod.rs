//! Links, their state, their listings and their history.

mod batched;
mod history;
mod idempotency;
mod listings;
mod probe;
mod read;
mod write;

pub(crate) use self::read::{SELECT_LINK, read_link};
pub use self::{idempotency::IdempotencyRecord, listings::ListingFilter, read::Route};
