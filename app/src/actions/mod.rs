//! The server functions that forms post to. Each reads its fields, calls one service method, and says what comes next.

pub mod access;
pub mod account;
pub mod import;
pub mod links;
pub mod moderation;
pub mod people;
