//! Bringing links in, and taking them out.

pub mod export;
mod history;
pub mod home;
mod receive;
mod rows;
mod server;
mod start;
pub mod upload;

pub use self::receive::{handle_upload, is_upload};
