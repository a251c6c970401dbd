use std::net::IpAddr;

use axum::{
    http::{HeaderValue, Request},
    response::Response,
};
use hyper::body::Incoming;
use linkwren_clicks::RequestHead;
use linkwren_redirect::Answer;

/// What a listener hands its requests to.
pub trait Handler: Send + Sync + 'static {
    fn answer(&self, request: Request<Incoming>, peer: IpAddr) -> impl Future<Output = Response> + Send;

    /// The same answer but for [`Self::hsts`], to a request without a body. `None` unless it is for the short host.
    fn answer_short_host(&self, _: RequestHead<'_>, _: IpAddr) -> impl Future<Output = Option<Answer>> + Send {
        async { None }
    }

    /// [`Self::answer_short_host`] for each request that memory can answer. Any other is still unanswered: it gets `None`,
    /// or the list ends before it.
    fn answer_remembered(&self, _: &[Option<(RequestHead<'_>, IpAddr)>]) -> Vec<Option<Answer>> {
        Vec::new()
    }

    /// The `Strict-Transport-Security` of every answer.
    fn hsts(&self) -> Option<&HeaderValue> {
        None
    }
}
