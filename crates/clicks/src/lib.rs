//! The click path: from a redirect to the rollups.

mod buffer;
mod pipeline;

pub use buffer::{Buffer, Visit};
pub use pipeline::run;
