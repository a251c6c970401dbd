//! From a socket to the router that answers.

mod client;
mod connection;
mod dispatch;
mod listener;
mod side_ports;
mod visitors;
mod web;

use std::net::IpAddr;

use axum::{body::Bytes, http::Request, response::Response};
use hyper::body::Incoming;
use linkwren_clicks::Head;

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

    /// The same answer, to a request without a body. `None` unless it is for the short host.
    fn answer_visitor(&self, _: Head<'_>, _: IpAddr) -> impl Future<Output = Option<Response<Bytes>>> + Send {
        async { None }
    }
}
