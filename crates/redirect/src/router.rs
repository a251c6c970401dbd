//! From a request on the short host to its response.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode, header};
use jiff::Timestamp;
use linkwren_clicks::{Buffer, Origin, RawClick, RequestHead};
use linkwren_domain::{
    links::{Destination, Status, code, destination::has_web_scheme},
    urls::{BaseUrls, decode_path},
};

use crate::{
    caches::Resolved,
    inspect::Inspected,
    pages,
    resolver::{Lookup, Resolver},
};

pub struct Options {
    pub urls: BaseUrls,
    /// Seconds for which a browser may reuse a redirect.
    pub max_age: u32,
    /// The same for a shared cache in front.
    pub edge_max_age: u32,
    pub root_redirect: Option<Destination>,
    /// Whether the front page says where the dashboard is.
    pub names_dashboard: bool,
}

pub struct Router {
    resolver: Arc<Resolver>,
    clicks: Arc<Buffer>,
    options: Options,
    cache_control: HeaderValue,
}

impl Router {
    pub fn new(resolver: Arc<Resolver>, clicks: Arc<Buffer>, options: Options) -> Self {
        let cacheable = match (options.max_age, options.edge_max_age) {
            (0, 0) => None,
            (browser, 0) => Some(format!("private, max-age={browser}")),
            (browser, edge) => Some(format!("public, max-age={browser}, s-maxage={edge}")),
        };
        let cache_control = cacheable.and_then(|value| value.try_into().ok()).unwrap_or(pages::NO_STORE);
        Self { resolver, clicks, options, cache_control }
    }

    pub async fn answer(&self, request: RequestHead<'_>, origin: Origin) -> Response<Bytes> {
        let began = std::time::Instant::now();
        let response = self.route(request, origin).await;
        self.resolver.metrics.answered(response.status(), began.elapsed());
        response
    }

    /// For a visitor who is over the limit for one address.
    pub fn refuse(&self, retry_after_secs: u64) -> Response<Bytes> {
        let response = pages::too_many_requests(retry_after_secs);
        self.resolver.metrics.answered(response.status(), std::time::Duration::ZERO);
        response
    }

    async fn route(&self, request: RequestHead<'_>, origin: Origin) -> Response<Bytes> {
        if !matches!(request.method, "GET" | "HEAD") {
            return self.without_link(request, pages::method_not_allowed);
        }
        let path = request.path.strip_prefix('/').unwrap_or_default();
        let Some(typed) = decode_path(path) else { return pages::not_found() };
        let previewed = code::previewed(&typed);
        // An imported code may itself end in a plus.
        if previewed.is_some()
            && let Lookup::Found(link) = Box::pin(self.resolver.resolve(&typed)).await
        {
            return self.follow(&link, request, origin, false);
        }
        match previewed.unwrap_or(&typed) {
            "" => self.front_page(),
            "robots.txt" => pages::robots(),
            "favicon.ico" => pages::not_found(),
            typed => match self.resolver.resolve(typed).await {
                Lookup::Found(link) => self.follow(&link, request, origin, previewed.is_some()),
                Lookup::Missing => self.without_link(request, pages::not_found),
                Lookup::Unavailable => pages::unavailable(),
            },
        }
    }

    fn follow(&self, link: &Resolved, request: RequestHead<'_>, origin: Origin, preview: bool) -> Response<Bytes> {
        let now = Timestamp::now();
        let state = link.state.as_deref();
        let destination = state.and_then(|state| state.replacement.as_deref()).or(link.mapping.original.as_deref());
        // Checked again here, so that nothing that finds its way into the database can send a visitor to a script.
        let location = destination
            .filter(|url| url.is_ascii() && has_web_scheme(url))
            .and_then(|url| HeaderValue::from_str(url).ok());
        match (state.map_or(Status::Live, |state| state.status(now)), location) {
            (Status::Live, Some(location)) if !preview => {
                self.clicks.record(RawClick {
                    link: link.mapping.id,
                    code: &link.mapping.code,
                    at: now,
                    request,
                    origin,
                });
                let expires_soon = state.and_then(|state| state.expires_at).is_some_and(|end| {
                    now.duration_until(end).as_secs() < i64::from(self.options.max_age + self.options.edge_max_age)
                });
                // A node that has lost the feed could put back what has just been purged.
                let at_edge = self.options.edge_max_age > 0;
                let uncacheable = expires_soon || (at_edge && !self.resolver.feed_health.is_fresh());
                let mut response =
                    redirect(location, if uncacheable { pages::NO_STORE } else { self.cache_control.clone() });
                response
                    .headers_mut()
                    .extend(at_edge.then(|| crate::edge::tags(link.mapping.id)).into_iter().flatten());
                response
            }
            (status @ (Status::Live | Status::Warned), Some(location)) => {
                let (destination, urls) = (location.to_str().unwrap_or_default(), &self.options.urls);
                let page = Inspected { mapping: &link.mapping, state, destination, urls, now };
                if preview { page.preview(status == Status::Warned) } else { page.warning() }
            }
            (status, _) => pages::gone(status),
        }
    }

    fn front_page(&self) -> Response<Bytes> {
        match self.options.root_redirect.as_ref().and_then(|to| HeaderValue::from_str(to.as_str()).ok()) {
            Some(location) => redirect(location, pages::NO_STORE),
            None => pages::front(self.options.names_dashboard.then_some(self.options.urls.dashboard.as_str())),
        }
    }

    /// A call to the API that came to this host by mistake is told where to go.
    fn without_link(&self, request: RequestHead<'_>, otherwise: fn() -> Response<Bytes>) -> Response<Bytes> {
        if request.path.starts_with("/v1/") {
            return pages::api_is_elsewhere(&self.options.urls.api_url("/v1/"));
        }
        otherwise()
    }
}

fn redirect(location: HeaderValue, cache_control: HeaderValue) -> Response<Bytes> {
    let mut response = Response::new(Bytes::new());
    *response.status_mut() = StatusCode::FOUND;
    response.headers_mut().insert(header::LOCATION, location);
    response.headers_mut().insert(header::CACHE_CONTROL, cache_control);
    response
}
