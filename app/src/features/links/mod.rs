//! Making, finding and changing links.

// The island, which is compiled for the browser too.
mod alias_field;
mod create;
mod create_form;

#[cfg(feature = "ssr")]
mod access;
#[cfg(feature = "ssr")]
pub mod analytics;
#[cfg(feature = "ssr")]
mod edits;
#[cfg(feature = "ssr")]
mod header;
#[cfg(feature = "ssr")]
mod health;
#[cfg(feature = "ssr")]
pub mod home;
#[cfg(feature = "ssr")]
mod list;
#[cfg(feature = "ssr")]
mod lock;
#[cfg(feature = "ssr")]
pub mod misprints;
#[cfg(feature = "ssr")]
mod parse;
#[cfg(feature = "ssr")]
pub mod qr;
#[cfg(feature = "ssr")]
pub mod replace;
#[cfg(feature = "ssr")]
pub mod rules;
#[cfg(feature = "ssr")]
pub mod settings;
#[cfg(feature = "ssr")]
pub mod tags;
