//! Chooses a router by `Host`, before any session middleware runs.

use std::{net::IpAddr, sync::Arc};

use axum::{
    body::Body,
    http::{HeaderValue, Request, header, request::Parts},
    response::{IntoResponse, Response},
};
use hyper::body::Incoming;
use linkwren_app::ClientAddress;
use linkwren_clicks::Origin;
use linkwren_domain::{Error, addresses::name_in_host_header};

use super::{Answer, Proxies, Web};
use crate::{api::Problem, monitor::Monitor};

pub struct Dispatcher {
    pub redirects: Option<linkwren_redirect::Router>,
    pub web: Option<Web>,
    pub monitor: Arc<Monitor>,
    pub proxies: Proxies,
    /// Present if the installation is reached by https.
    pub hsts: Option<HeaderValue>,
}

pub fn host_of(request: &Parts) -> Option<&str> {
    request.uri.host().or_else(|| request.headers.get(header::HOST)?.to_str().ok()).map(name_in_host_header)
}

impl Answer for Dispatcher {
    async fn answer(&self, request: Request<Incoming>, peer: IpAddr) -> Response {
        let (mut request, body) = request.into_parts();
        let client = self.proxies.client(peer, &request.headers);
        let web = self.web.as_ref().and_then(|web| Some((web, web.router_for(&request)?)));
        // All but redirects are boxed, to keep the future that every redirect moves around small.
        let mut response = match (web, &self.redirects) {
            _ if request.uri.path() == "/health" && request.method.is_safe() => Box::pin(self.monitor.health()).await,
            (Some((web, router)), _) => {
                request.extensions.insert(ClientAddress(client));
                Box::pin(web.call(router, request, body)).await
            }
            (None, Some(redirects)) => {
                let origin = Origin { address: client, peer, via_trusted_proxy: self.proxies.trusts(peer) };
                redirects.answer(&request, origin).await.map(Body::from)
            }
            // Never 404: the link may well exist.
            (None, None) => Problem(Error::unavailable("This node does not serve short links.")).into_response(),
        };
        if let Some(hsts) = &self.hsts {
            response.headers_mut().insert(header::STRICT_TRANSPORT_SECURITY, hsts.clone());
        }
        response
    }
}
