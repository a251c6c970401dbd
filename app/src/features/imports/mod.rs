//! Bringing links in, and taking them out.

mod choices;
pub mod export;
mod history;
pub mod home;
mod receive;
mod rows;
mod server;
pub mod upload;

pub use self::receive::{handle_upload, is_upload};
