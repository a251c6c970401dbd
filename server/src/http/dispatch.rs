//! Chooses a router by `Host`, before any session middleware runs.

use std::{net::IpAddr, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes, to_bytes},
    http::{HeaderValue, Request, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use futures_util::FutureExt;
use hyper::body::Incoming;
use linkwren_app::ClientAddress;
use linkwren_clicks::{Origin, RequestHead};
use linkwren_domain::{Error, urls::name_in_host_header};
use linkwren_redirect::{Answer, PostedForm, Visit};
use linkwren_services::VisitLimit;

use super::{
    client::Proxies,
    departure::{Departure, is_departure},
    handler::Handler,
    web::Web,
};
use crate::{api::Problem, monitor::Monitor};

/// On the short host. The longest password fits, with every byte escaped.
const MAX_FORM_BYTES: usize = 4 << 10;
const LONGEST_FORM_WAIT: Duration = Duration::from_secs(10);

pub struct Dispatcher {
    pub redirects: Option<linkwren_redirect::Router>,
    pub web: Option<Web>,
    pub monitor: Arc<Monitor>,
    pub proxies: Proxies,
    pub visit_limit: Option<VisitLimit>,
    /// Present if the installation is reached by https.
    pub hsts: Option<HeaderValue>,
}

pub fn host_of(request: &Parts) -> Option<&str> {
    request.uri.host().or_else(|| request.headers.get(header::HOST)?.to_str().ok()).map(name_in_host_header)
}

async fn read_form(body: Incoming) -> Option<Bytes> {
    tokio::time::timeout(LONGEST_FORM_WAIT, to_bytes(Body::new(body), MAX_FORM_BYTES)).await.ok()?.ok()
}

impl Dispatcher {
    fn origin(&self, head: RequestHead<'_>, peer: IpAddr) -> Origin {
        let address = self.proxies.client(peer, head.values("x-forwarded-for"));
        Origin { address, peer, via_trusted_proxy: self.proxies.trusts(peer) }
    }

    /// Returns the seconds to wait, if it is one too many.
    fn count_visit(&self, origin: Origin) -> Option<u64> {
        Some(self.visit_limit.as_ref()?.check_rate(origin.address).err()?.retry_after_secs.unwrap_or(1))
    }

    /// The name that a request is for, unless something other than the short host answers it.
    fn short_host<'a>(&self, head: RequestHead<'a>) -> Option<&'a str> {
        let host = name_in_host_header(str::from_utf8(head.value("host")).ok()?);
        let is_for_web = self.web.as_ref().is_some_and(|web| web.router_for(host, head.path).is_some());
        (!is_for_web && head.path != "/health").then_some(host)
    }

    async fn visit(
        &self,
        redirects: &linkwren_redirect::Router,
        host: &str,
        head: RequestHead<'_>,
        origin: Origin,
        posted: Option<PostedForm<'_>>,
    ) -> Answer {
        if let Some(seconds) = self.count_visit(origin) {
            return redirects.refuse(seconds).into();
        }
        redirects.answer(host, head, origin, posted).await
    }

    fn with_hsts(&self, mut response: Response) -> Response {
        if let Some(hsts) = &self.hsts {
            response.headers_mut().insert(header::STRICT_TRANSPORT_SECURITY, hsts.clone());
        }
        response
    }
}

impl Handler for Dispatcher {
    async fn answer(&self, request: Request<Incoming>, peer: IpAddr) -> Response {
        let (mut request, body) = request.into_parts();
        let headers: Vec<(&str, &[u8])> =
            request.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
        let head = RequestHead {
            method: request.method.as_str(),
            path: request.uri.path(),
            query: request.uri.query().unwrap_or_default(),
            headers: &headers,
        };
        let origin = self.origin(head, peer);
        let web = self.web.as_ref().and_then(|web| Some((web, web.router_for(host_of(&request)?, head.path)?)));
        // All but redirects are boxed, to keep the future that every redirect moves around small.
        self.with_hsts(match (web, &self.redirects) {
            _ if head.path == "/health" && request.method.is_safe() => Box::pin(self.monitor.health()).await,
            _ if (web.is_some() || !matches!(head.method, "GET" | "HEAD")) && head.is_early() => {
                StatusCode::TOO_EARLY.into_response()
            }
            (Some((web, router)), _) => {
                request.extensions.insert(ClientAddress(origin.address));
                Box::pin(web.call(router, request, body)).await
            }
            (None, Some(redirects)) => {
                let posted = (head.method == "POST").then(|| read_form(body).boxed());
                let host = host_of(&request).unwrap_or_default();
                let mut response = self.visit(redirects, host, head, origin, posted).await.into_response();
                if is_departure(head, response.status()) {
                    response.extensions_mut().insert(Departure);
                }
                response.map(Body::from)
            }
            // Never 404: the link may well exist.
            (None, None) => Problem(Error::unavailable("This node does not serve short links.")).into_response(),
        })
    }

    async fn answer_short_host(&self, head: RequestHead<'_>, peer: IpAddr) -> Option<Answer> {
        Some(self.visit(self.redirects.as_ref()?, self.short_host(head)?, head, self.origin(head, peer), None).await)
    }

    fn answer_remembered(&self, requests: &[Option<(RequestHead<'_>, IpAddr)>]) -> Vec<Option<Answer>> {
        let Some(redirects) = &self.redirects else { return Vec::new() };
        let visits = Vec::from_iter(requests.iter().map(|request| {
            let (request, peer) = (*request)?;
            Some(Visit { host: self.short_host(request)?, request, origin: self.origin(request, peer) })
        }));
        redirects.answer_remembered(&visits, |origin| self.count_visit(origin))
    }

    fn hsts(&self) -> Option<&HeaderValue> {
        self.hsts.as_ref()
    }
}
