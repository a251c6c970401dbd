//! The `linkwren` program: command line, settings, listeners and TLS, host dispatch, the APIs and background jobs.

mod api;
pub mod cli;
mod collect;
mod demo;
mod http;
mod installation;
mod jobs;
mod monitor;
mod output;
mod serve;
mod settings;

pub use self::{
    serve::{Shutdown, run},
    settings::{Settings, Source},
};
