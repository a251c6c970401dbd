//! Accounts, and all that gets into them.

mod api_keys;
mod identities;
mod one_time_links;
mod records;
mod second_factors;
mod sessions;

pub use self::api_keys::{KeyHolder, NewKey};
pub(crate) use self::records::account;
