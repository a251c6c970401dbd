//! What nodes agree on through the database: the counter, the change feed and leases.

mod counter;
mod feed;
mod leases;

pub use self::feed::{Change, NodeReport};
