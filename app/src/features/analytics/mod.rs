//! Clicks, as charts and breakdowns.

mod breakdowns;
mod controls;
mod files;
mod link_table;
pub mod overview;
mod params;
pub mod shared;
mod sharing;
mod stats;

pub use self::{
    controls::Controls,
    files::ReportFile,
    params::ReportParams,
    sharing::{SetShared, Sharing},
    stats::Analytics,
};
