//! Linkwren's values and rules. Nothing here does IO or reads a clock, so the browser can use it too.

pub mod accounts;
pub mod analytics;
pub mod audit;
pub mod canonical;
pub mod clock;
pub mod countries;
pub mod domains;
mod error;
pub mod ids;
pub mod imports;
pub mod links;
pub mod moderation;
mod named;
pub mod paging;
pub mod scripts;
pub mod sessions;
pub mod text;
pub mod urls;
pub mod user_agent;
pub mod webhooks;
pub mod workspaces;

pub use error::{Error, ErrorKind, Result};

/// How Linkwren names itself to the services that it calls.
pub const USER_AGENT: &str = concat!("linkwren/", env!("CARGO_PKG_VERSION"));
pub use self::named::unknown_name;
