//! All of Linkwren's SQL, written once for SQLite and Postgres.
//!
//! Reads are methods of [`Conn`], from [`Store::read`]. Writes are methods of [`Tx`], from [`Store::begin`]. Each
//! feature's folder adds its own, and never knows who is asking.

mod accounts;
mod analytics;
mod cluster;
mod db;
mod dependencies;
mod files;
mod imports;
mod journal;
mod links;
mod moderation;
mod ops;

pub use self::{
    accounts::KeyHolder,
    analytics::{ClickDay, DailyRollup, Scope},
    cluster::{Change, NodeReport},
    db::{Batcher, Conn, Disk, Lock, Result, Space, Store, StoreError, Tx},
    dependencies::{Dependencies, Dependency, DependencyKind, DependencyStatus},
    files::create_private_dir,
    imports::{ImportFile, Lookalike, StoredUpload, UploadFile},
    journal::{JournalEntry, JournalEvent, read_journal},
    links::{IdempotencyRecord, ListVersions, ListingFilter, Route, StoredHandOver},
    moderation::{AliasGrant, FindingChange, NewCase, PendingFindingChange, Previous, QueuePosition},
    ops::{Location, back_up, restore},
};
