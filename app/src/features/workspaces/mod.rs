//! Workspaces: the list of them, and each one's members and settings.

mod hand_over;
pub mod list;
mod members;
pub mod settings;
mod suspension;

pub use self::{
    hand_over::{HandOverStatus, ask_or_hand_over},
    suspension::Suspension,
};
