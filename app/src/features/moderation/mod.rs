//! Reports, appeals and the moderators' pages. A destination is only ever shown as text here.

pub mod aliases;
pub mod audit;
pub mod case;
mod decisions;
mod evidence;
pub mod links;
mod parts;
pub mod queue;
pub mod report;
pub mod rules;
mod sanction;
mod undo;

pub use self::{sanction::SanctionBanner, undo::UndoButton};
