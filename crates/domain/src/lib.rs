//! Linkwren's values and rules. Nothing here does IO or reads a clock, so the browser can use it too.

pub mod account;
pub mod addresses;
pub mod alias;
pub mod canonical;
#[cfg(feature = "cipher")]
pub mod cipher;
pub mod code;
pub mod counter;
pub mod destination;
mod error;
pub mod history;
pub mod inputs;
pub mod link;
pub mod moderation;
mod named;
pub mod stats;
pub mod text;
pub mod utm;
pub mod views;

pub use error::{Error, ErrorKind, Result};

/// How Linkwren names itself to the services that it calls.
pub const USER_AGENT: &str = concat!("linkwren/", env!("CARGO_PKG_VERSION"));
