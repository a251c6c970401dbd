//! Bringing links in, and taking them out.

pub mod export;
pub mod home;
mod receive;
mod rows;
pub mod upload;

pub use self::receive::{handle_upload, is_upload};
