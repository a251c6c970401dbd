//! Clicks, as charts and breakdowns.

pub mod overview;
pub mod shared;
mod sharing;
mod stats;

pub use self::{
    sharing::{SetShared, Sharing},
    stats::{Analytics, CsvButton, csv_file},
};
