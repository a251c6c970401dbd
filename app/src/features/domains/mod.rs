//! Short domains, for admins.

mod edits;
pub mod list;
pub mod settings;
