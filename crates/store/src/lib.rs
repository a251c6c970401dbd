//! All of Linkwren's SQL, written once for SQLite and Postgres, and ClickHouse's for the rollups.
//!
//! Reads are methods of [`Conn`], from [`Store::read`]. Writes are methods of [`Tx`], from [`Store::begin`]. Each
//! feature's folder adds its own, and never knows who is asking.

mod accounts;
mod analytics;
mod audit;
mod clickhouse;
mod cluster;
mod db;
mod dependencies;
mod domains;
mod files;
mod imports;
mod journal;
mod links;
mod mail;
mod moderation;
mod ops;
mod partitions;
mod webhooks;
mod workspaces;

pub use self::{
    accounts::{KeyHolder, NewKey},
    analytics::{CampaignShare, ClickDay, DailyRollup, Fold, LinkSet, Member, Scope, WorkspaceDay, WorkspaceRollup},
    audit::AuditFilter,
    clickhouse::Increment,
    cluster::{Change, NodeReport},
    db::{Batcher, ClickHouse, Conn, Disk, EventFormat, Lock, Partition, Post, Result, Space, Store, StoreError, Tx},
    dependencies::{Dependencies, Dependency, DependencyKind, DependencyStatus},
    domains::StoredFile,
    files::create_private_dir,
    imports::{Hits, ImportFile, ImportedFigures, LinkRun, Lookalike, StoredUpload, UploadFile},
    journal::{JournalEntry, JournalEvent, read_journal},
    links::{
        BatchRecord, CheckPosition, CheckTier, Claim, Grant, IdempotencyRecord, ListVersions, ListingFilter,
        MissedCode, Movable, Route, StoredHandOver,
    },
    mail::{NewMail, QueuedMail, Untold},
    moderation::{AliasGrant, FindingChange, NewCase, PendingFindingChange, Previous, QueuePosition},
    ops::{Location, back_up, restore},
    partitions::Spread,
    webhooks::{ClickOwner, Endpoint, WEBHOOKS_KNOWN_FOR},
};
