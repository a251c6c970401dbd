//! All of Linkwren's SQL, written once for SQLite and Postgres.
//!
//! Reads are methods of [`Conn`], from [`Store::read`]. Writes are methods of [`Tx`], from [`Store::begin`]. Each
//! feature's folder adds its own, and never knows who is asking.

mod accounts;
mod analytics;
mod cluster;
mod db;
mod imports;
mod links;
mod moderation;
mod ops;

pub use self::{
    accounts::KeyHolder,
    analytics::{ClickDay, DailyRollup, Scope},
    cluster::{Change, NodeReport},
    db::{Batcher, Conn, Disk, Lock, Result, Space, Store, StoreError, Tx},
    imports::{Lookalike, StoredUpload, UploadFile},
    links::{IdempotencyRecord, ListingFilter, Route},
    moderation::{AliasGrant, FindingsOf, NewCase, QueuePosition},
    ops::{Location, back_up, create_private_dir, restore},
};
