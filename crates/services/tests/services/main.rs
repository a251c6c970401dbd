//! The rules, in process on a temporary database. Nothing here builds the dashboard or opens a port.

#![allow(clippy::unwrap_used)]

mod access;
mod links;
mod moderation;
mod support;
