use std::net::IpAddr;

use axum::{body::Bytes, http::Request, response::Response};
use hyper::body::Incoming;
use linkwren_clicks::RequestHead;

/// What a listener hands its requests to.
pub trait Handler: Send + Sync + 'static {
    fn answer(&self, request: Request<Incoming>, peer: IpAddr) -> impl Future<Output = Response> + Send;

    /// The same answer, to a request without a body. `None` unless it is for the short host.
    fn answer_short_host(&self, _: RequestHead<'_>, _: IpAddr) -> impl Future<Output = Option<Response<Bytes>>> + Send {
        async { None }
    }
}
