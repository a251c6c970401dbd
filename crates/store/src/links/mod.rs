//! Links, their state, their listings and their history.

mod batched;
mod history;
mod idempotency;
mod listings;
mod probe;
mod read;
mod write;

pub(crate) use self::read::{LinkRow, SELECT_LINK};
pub use self::{idempotency::IdempotencyRecord, listings::ListingFilter, read::Route};
