//! Signing in, one's own account and keys, and other people's accounts for admins.

pub mod api_keys;
pub mod oidc;
pub mod one_time_links;
mod parts;
pub mod people;
pub mod person;
pub mod profile;
pub mod second_factor;
pub mod sessions;
pub mod sign_in;
pub mod sign_up;
