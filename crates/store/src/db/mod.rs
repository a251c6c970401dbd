//! Pools, transactions and SQLite's writer. Nothing here knows a table.

mod batching;
mod clock;
mod conn;
mod disk;
mod error;
mod layout;
mod local_feed;
mod row;
pub(crate) mod sql;
mod store;
pub(crate) mod tuning;
mod tx;
mod writer;

pub use self::{
    batching::Batcher,
    conn::Conn,
    disk::{Disk, Space},
    error::{Result, StoreError},
    layout::{ClickHouse, EventFormat, Partition, Post},
    store::Store,
    tx::{Lock, Tx},
};
pub(crate) use self::{
    batching::{BatchedRead, BatchedWrite},
    error::corrupt,
    layout::Partitions,
    row::{Column, Row},
    store::{LONGEST_ACQUIRE, LONGEST_SLOW_READ, Pools},
    writer::Writer,
};
