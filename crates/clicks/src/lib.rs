//! The click path.
//!
//! ```text
//! redirect -> buffer -> anonymise -> batch -+-> classify, tally -> rollups -> report
//!                                           +-> archive, by day -> rebuild
//! ```

mod anonymise;
mod archive;
mod backlog;
mod buffer;
mod calendar;
mod classify;
mod drops;
mod event;
mod head;
mod log;
mod pipeline;
mod rebuild;
mod report;
mod rollups;
mod tally;

pub use self::{
    anonymise::{Anonymiser, Countries, CrawlerRanges},
    archive::{Archive, ArchiveLocation},
    buffer::{Buffer, Origin, Visit},
    calendar::Calendar,
    drops::{DropReason, Drops},
    head::Head,
    log::ClickLog,
    pipeline::Pipeline,
    rebuild::{Rebuilder, Rebuilt},
    report::report,
};

#[derive(Debug, thiserror::Error)]
pub enum ClickError {
    #[error(transparent)]
    Store(#[from] linkwren_store::StoreError),
    #[error("click archive: {0}")]
    Archive(#[from] object_store::Error),
    #[error("click archive: {0}")]
    Io(#[from] std::io::Error),
    #[error("the disk is nearly full")]
    DiskLow,
    #[error("{0}")]
    Other(String),
}

pub type Result<T, E = ClickError> = std::result::Result<T, E>;
