//! Accounts, and the keys, one-time links and sessions that get into them.

mod api_keys;
mod one_time_links;
mod records;
mod sessions;

pub use self::api_keys::{KeyHolder, NewKey};
