//! Background work, one file for each kind, and the runner that keeps it going.

pub mod accounts;
pub mod backups;
pub mod clickhouse;
pub mod clicks;
pub mod edge_purge;
pub mod leader;
pub mod lists;
pub mod partitions;
mod runner;
pub mod screening;
pub mod webhooks;

pub use self::runner::Jobs;
