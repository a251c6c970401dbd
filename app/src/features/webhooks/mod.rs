//! Webhooks: the list of them, and each one's deliveries and settings.

pub mod endpoint;
mod fields;
pub mod list;
