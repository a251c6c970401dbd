//! Chooses a router by `Host`, before any session middleware runs.

use std::{net::IpAddr, time::Duration};

use axum::{
    Router,
    body::Body,
    http::{Request, header, request::Parts},
    response::{IntoResponse, Response},
};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body as _, Incoming};
use linkwren_app::ClientAddress;
use linkwren_clicks::Origin;
use linkwren_domain::{
    Error, ErrorKind,
    addresses::{Addresses, hostname, name_in_host_header},
};
use tower::ServiceExt;

use super::{Health, Proxies};
use crate::api::Problem;

const MAX_BODY: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(15);

fn too_large() -> Error {
    Error::new(ErrorKind::TooLarge, "A request body is at most 1 MiB.")
}

pub struct Dispatcher {
    pub redirects: Option<linkwren_redirect::Router>,
    pub web: Option<Web>,
    pub health: Health,
    pub proxies: Proxies,
}

pub struct Web {
    pub addresses: Addresses,
    pub api: Router,
    pub dashboard: Router,
}

impl Web {
    fn router_for(&self, request: &Parts) -> Option<&Router> {
        let header = || request.headers.get(header::HOST)?.to_str().ok().map(name_in_host_header);
        let host = request.uri.host().or_else(header)?;
        let (is_api, is_dashboard) = (hostname(&self.addresses.api), hostname(&self.addresses.dashboard));
        match (host.eq_ignore_ascii_case(is_api), host.eq_ignore_ascii_case(is_dashboard)) {
            (true, true) if !request.uri.path().starts_with("/v1/") => Some(&self.dashboard),
            (true, _) => Some(&self.api),
            (false, true) => Some(&self.dashboard),
            (false, false) => None,
        }
    }
}

impl Dispatcher {
    pub async fn answer(&self, request: Request<Incoming>, peer: IpAddr) -> Response {
        let (mut request, body) = request.into_parts();
        // Boxed, like the web below, to keep the future that every redirect moves around small.
        if request.uri.path() == "/health" && request.method.is_safe() {
            return Box::pin(self.health.answer()).await;
        }
        let client = self.proxies.client(peer, &request.headers);
        match (self.web.as_ref().and_then(|web| web.router_for(&request)), &self.redirects) {
            (Some(router), _) => {
                request.extensions.insert(ClientAddress(client));
                Box::pin(call(router, request, body)).await
            }
            (None, Some(redirects)) => {
                let origin = Origin { address: client, peer, via_trusted_proxy: self.proxies.trusts(peer) };
                redirects.answer(&request, origin).await.map(Body::from)
            }
            // Never 404: the link may well exist.
            (None, None) => Problem(Error::unavailable("This node does not serve short links.")).into_response(),
        }
    }
}

async fn call(router: &Router, request: Parts, body: Incoming) -> Response {
    if body.size_hint().lower() > MAX_BODY as u64 {
        if !request.headers.contains_key(header::EXPECT) {
            tokio::spawn(discard(body));
        }
        return ([(header::CONNECTION, "close")], Problem(too_large())).into_response();
    }
    // Read here, so that no handler can be kept waiting by a client that sends slowly.
    let body = match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, MAX_BODY).collect()).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => return Problem(too_large()).into_response(),
        _ => {
            return Problem(Error::new(
                ErrorKind::Unreadable,
                "The request's body did not arrive whole within 15 seconds.",
            ))
            .into_response();
        }
    };
    let Ok(response) = router.clone().oneshot(Request::from_parts(request, Body::from(body))).await;
    response
}

/// Many clients read no answer until they have sent everything, and would see only a reset connection.
async fn discard(body: Incoming) {
    let mut body = Limited::new(body, 64 * MAX_BODY);
    let _ = tokio::time::timeout(Duration::from_secs(5), async { while let Some(Ok(_)) = body.frame().await {} }).await;
}
