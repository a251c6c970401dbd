//! From a socket to the router that answers.

mod activity;
pub mod assets;
mod client;
mod connection;
mod departure;
mod dispatch;
mod early;
mod encode;
mod event_loop;
mod fast_path;
mod handler;
mod host_header;
mod lending;
mod listener;
mod parse;
pub mod sessions;
mod side_ports;
mod tls;
mod unread;
mod web;

pub use self::{
    client::Proxies,
    dispatch::Dispatcher,
    listener::Listener,
    side_ports::{MetricsPort, PlainPort},
    tls::{Tls, load as load_certificate},
    web::Web,
};
