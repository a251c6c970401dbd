//! Every rule and every permission check. Server functions, REST handlers and CLI commands are thin doors to the
//! methods of the features in [`Services`].

pub mod access;
pub mod accounts;
pub mod analytics;
pub mod audit;
pub mod config;
mod disk_space;
mod domain_cache;
pub mod domains;
mod fair_share;
pub mod files;
pub mod health;
pub mod imports;
pub mod links;
pub mod mail;
pub mod moderation;
pub mod outbound;
mod paging;
mod passwords;
pub mod qr_codes;
mod rate_limit;
pub mod screening;
mod secret;
mod services;
mod slow_reads;
mod system;
pub mod webhooks;
pub mod workspaces;

pub use linkwren_formats::shlink;

pub use self::{
    config::Config,
    rate_limit::{Allowance, VisitLimit, noting_allowances},
    secret::digest,
    services::Services,
    system::System,
};
