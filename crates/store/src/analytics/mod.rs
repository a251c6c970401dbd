//! Daily rollups of clicks, and the share links that show them.

mod read;
mod shares;
mod write;

pub use self::{
    read::{DailyRollup, Scope},
    write::ClickDay,
};
