//! The archive of raw events, by day.

mod files;
mod frames;
mod single_clicks;
mod writer;

pub use self::files::{Archive, ArchiveLocation};
pub use self::single_clicks::SingleClicks;
pub(crate) use self::{
    files::{ArchiveFile, EventReader, read_events},
    frames::FrameEncoder,
    writer::ArchiveWriter,
};
