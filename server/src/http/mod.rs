//! From a socket to the router that answers.

mod client;
mod connection;
mod dispatch;
mod listener;
mod side_ports;
mod web;

use std::net::IpAddr;

use axum::{http::Request, response::Response};
use hyper::body::Incoming;

pub use self::{
    client::Proxies,
    dispatch::Dispatcher,
    listener::Listener,
    side_ports::{MetricsPort, PlainPort},
    web::Web,
};

/// What a listener hands its requests to.
pub trait Answer: Send + Sync + 'static {
    fn answer(&self, request: Request<Incoming>, peer: IpAddr) -> impl Future<Output = Response> + Send;
}
