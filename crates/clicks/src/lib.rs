//! The click path.
//!
//! ```text
//! ingest                                     sinks
//! redirect -> buffer -> anonymise -> batch -+-> classify, roll up -> rollups -> query
//!                                           +-> archive, by day -> rebuild
//! ```

mod calendar;
mod classify;
mod drops;
mod error;
mod event;
mod ingest;
mod old_visits;
mod pipeline;
mod query;
mod rollup;
mod sinks;

pub use self::{
    calendar::Calendar,
    drops::{DropReason, Drops},
    error::{ClickError, Result},
    ingest::{Anonymiser, Buffer, Countries, CrawlerRanges, Origin, Profiler, RawClick, RequestHead},
    old_visits::{OldVisit, OldVisits},
    pipeline::Pipeline,
    query::{LinkCounts, TopLinks, link_counts, report, top_links},
    sinks::{
        Archive, ArchiveLocation, ClickLog, OldFigures, Rebuilder, Rebuilt, SingleClicks, drop_spent_batches,
        fold_batches, import_figures,
    },
};
