//! What nodes agree on through the database: the counter, the change feed, leases, the clock, and what is failing.

mod clock;
mod counter;
mod failures;
mod feed;
mod leases;
mod purges;
mod rate_limits;

pub use self::feed::{Change, NodeReport};
