//! Where batches go: the rollups, the archive, or the log that carries them to both, and webhooks. Nothing here sees an address.

mod archive;
mod log;
mod rebuild;
mod rollups;
mod webhooks;

pub(crate) use self::{archive::ArchiveWriter, log::Publisher, rollups::RollupWriter, webhooks::WebhookFeed};
pub use self::{
    archive::{Archive, ArchiveLocation, SingleClicks},
    log::ClickLog,
    rebuild::{Rebuilder, Rebuilt},
    rollups::{
        fold::{drop_spent_batches, fold_batches},
        imported::{OldFigures, import_figures},
    },
};
