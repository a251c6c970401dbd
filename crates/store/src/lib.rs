//! All of Linkwren's SQL, written once for SQLite and Postgres.
//!
//! Reads are methods of [`Conn`], from [`Store::read`]. Writes are methods of [`Tx`], from [`Store::begin`].

mod accounts;
mod backup;
mod connection;
mod counter;
mod counting;
mod error;
mod feed;
mod history;
mod idempotency;
mod keys;
mod leases;
mod links;
mod listings;
mod moderation;
mod move_to_postgres;
mod open;
mod options;
mod passes;
mod probe;
mod rollups;
mod sessions;
mod shares;
mod space;
mod sql;
mod sweep;
mod together;
mod transfer;
mod tuning;
mod uploads;
mod writer;

pub use backup::{back_up, restore};
pub use connection::{Conn, Lock, Store, Tx};
pub use counting::ClickDay;
pub use error::{Result, StoreError};
pub use feed::{Change, NodeReport};
pub use idempotency::Remembered;
pub use keys::KeyHolder;
pub use links::Route;
pub use listings::ListingFilter;
pub use moderation::{FindingsOf, Opening};
pub use open::{Location, create_private_dir};
pub use rollups::{Figures, Scope};
pub use space::{Disk, Space};
pub use together::Together;
pub use transfer::Lookalike;
pub use uploads::{StoredUpload, UploadFile};
