//! Signing in, one's own account and keys, and other people's accounts for admins.

pub mod api_keys;
pub mod people;
pub mod person;
pub mod profile;
pub mod sign_in;
