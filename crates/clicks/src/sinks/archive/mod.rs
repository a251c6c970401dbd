//! The archive of raw events, by day.

mod files;
mod writer;

pub use self::files::{Archive, ArchiveLocation};
pub(crate) use self::{
    files::{ArchiveFile, read_events},
    writer::{ArchiveWriter, compress},
};
