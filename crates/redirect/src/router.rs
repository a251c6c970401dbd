//! From a request on the short host to its response.

use std::{ops::ControlFlow, sync::Arc};

use bytes::Bytes;
use http::{HeaderValue, Response};
use jiff::Timestamp;
use linkwren_clicks::{Buffer, Origin, Profiler, RawClick, RequestHead};
use linkwren_domain::{
    domains::{Domain, DomainFile, DomainRedirect},
    links::{Destination, Status, code, routing::Choice},
    urls::{BaseUrls, decode_path},
};

use crate::{
    answer::{Answer, PlainRedirect},
    caches::{Prepared, Resolved},
    domains::KnownDomains,
    gate::{CheckPassword, Gate, PostedForm},
    inspect::Inspected,
    misprints::Misprints,
    pages::{self, is_location, location, redirect},
    resolver::{Lookup, Resolver},
    routed::{Arrival, Decider},
};

pub struct Options {
    pub urls: BaseUrls,
    /// Seconds for which a browser may reuse a redirect.
    pub max_age: u32,
    /// The same for a shared cache in front.
    pub edge_max_age: u32,
    /// For the main domain, unless it has one of its own.
    pub root_redirect: Option<Destination>,
    /// Whether the front page says where the dashboard is.
    pub names_dashboard: bool,
}

pub struct Router {
    pub misprints: Arc<Misprints>,
    pub(crate) resolver: Arc<Resolver>,
    clicks: Arc<Buffer>,
    decider: Decider,
    options: Options,
    cache_control: HeaderValue,
}

impl Router {
    pub fn new(
        resolver: Arc<Resolver>,
        clicks: Arc<Buffer>,
        profiler: Arc<Profiler>,
        check_password: CheckPassword,
        options: Options,
    ) -> Self {
        let cacheable = match (options.max_age, options.edge_max_age) {
            (0, 0) => None,
            (browser, 0) => Some(format!("private, max-age={browser}")),
            (browser, edge) => Some(format!("public, max-age={browser}, s-maxage={edge}")),
        };
        let cache_control = cacheable.and_then(|value| value.try_into().ok()).unwrap_or(pages::NO_STORE);
        let decider =
            Decider { profiler, gate: Gate::new(resolver.store.clone(), check_password), urls: options.urls.clone() };
        Self { misprints: Arc::default(), resolver, clicks, decider, options, cache_control }
    }

    /// `host` is the name in the request, without its port or final dot.
    pub async fn answer(
        &self,
        host: &str,
        request: RequestHead<'_>,
        origin: Origin,
        posted: Option<PostedForm<'_>>,
    ) -> Answer {
        let began = std::time::Instant::now();
        self.resolver.feed_health.catch_up(began).await;
        let domains = self.resolver.domains.load();
        let domain = domains.table.reached_by(host);
        let answer = match self.find(&domains, domain, request, origin, posted).await {
            ControlFlow::Break(response) => response.into(),
            ControlFlow::Continue((link, preview)) => match link.routed() {
                None => self.follow(domain, link, request, origin, preview),
                Some(Prepared { state, sieve }) => {
                    let (mapping, now) = (&link.mapping, Timestamp::now());
                    let arrival = Arrival { domain, mapping, state, sieve, request, origin, now, preview };
                    self.decide(arrival, None).await.into()
                }
            },
        };
        self.resolver.metrics.answered(answer.status(), began.elapsed());
        answer
    }

    /// For a visitor who is over the limit for one address.
    pub fn refuse(&self, retry_after_secs: u64) -> Response<Bytes> {
        let response = pages::too_many_requests(retry_after_secs);
        self.resolver.metrics.answered(response.status(), std::time::Duration::ZERO);
        response
    }

    /// The link that is asked for, and whether as a preview. Any other request is answered here.
    async fn find(
        &self,
        known: &KnownDomains,
        domain: &Domain,
        request: RequestHead<'_>,
        origin: Origin,
        posted: Option<PostedForm<'_>>,
    ) -> ControlFlow<Response<Bytes>, (Resolved, bool)> {
        use ControlFlow::{Break, Continue};
        if !matches!(request.method, "GET" | "HEAD") {
            return Break(Box::pin(self.post(domain, request, origin, posted)).await);
        }
        if let Some(file) = DomainFile::at(request.path).filter(|file| domain.files.contains(file)) {
            return Break(match Box::pin(known.file(&self.resolver.store, domain.id, file)).await {
                Ok(Some((media_type, content))) => pages::file(&media_type, content),
                Ok(None) => pages::not_found(domain),
                Err(_) => pages::unavailable(domain),
            });
        }
        let path = request.path.strip_prefix('/').unwrap_or_default();
        let Some(typed) = decode_path(path) else { return Break(self.missing(domain, request, false)) };
        let previewed = code::previewed(&typed);
        // An imported code may itself end in a plus.
        if previewed.is_some()
            && let Lookup::Found(link) = Box::pin(self.resolver.resolve(domain.id, &typed)).await
        {
            return Continue((link, false));
        }
        Break(match previewed.unwrap_or(&typed) {
            "" => self.front_page(domain),
            "robots.txt" => pages::robots(),
            "favicon.ico" => pages::not_found(domain),
            typed => match self.resolver.resolve(domain.id, typed).await {
                Lookup::Found(link) => return Continue((link, previewed.is_some())),
                Lookup::Missing => {
                    self.note_misprint(domain, typed, request);
                    self.missing(domain, request, previewed.is_some())
                }
                Lookup::Unavailable => pages::unavailable(domain),
            },
        })
    }

    /// Only a link with a password or a limit takes one.
    async fn post(
        &self,
        domain: &Domain,
        request: RequestHead<'_>,
        origin: Origin,
        posted: Option<PostedForm<'_>>,
    ) -> Response<Bytes> {
        let typed = decode_path(request.path.strip_prefix('/').unwrap_or_default()).filter(|_| posted.is_some());
        let found =
            if let Some(typed) = typed { self.resolver.resolve(domain.id, &typed).await } else { Lookup::Missing };
        if let Lookup::Found(Resolved { mapping, state: Some(prepared) }) = &found
            && let Prepared { state, sieve } = &**prepared
            && state.routing().is_gated()
        {
            let arrival =
                Arrival { domain, mapping, state, sieve, request, origin, now: Timestamp::now(), preview: false };
            return self.decide(arrival, posted).await;
        }
        self.misplaced_call(request).unwrap_or_else(|| match found {
            Lookup::Unavailable => pages::unavailable(domain),
            // From our own form, of a link that has lost its gate since.
            Lookup::Found(_) if request.value("sec-fetch-site") == b"same-origin" => {
                let again =
                    HeaderValue::try_from(format!("?{}", request.query)).unwrap_or(HeaderValue::from_static("?"));
                pages::see_other(again)
            }
            _ => pages::method_not_allowed(),
        })
    }

    async fn decide(&self, arrival: Arrival<'_>, posted: Option<PostedForm<'_>>) -> Response<Bytes> {
        // Someone may have held it back until its sender tried again, and it would then use a second click.
        if arrival.state.routing().max_clicks.is_some() && arrival.request.is_early() {
            return pages::too_early();
        }
        let (response, choice) = match self.decider.answer(arrival) {
            ControlFlow::Break(decided) => decided,
            ControlFlow::Continue(answer) => Box::pin(self.decider.admit(arrival, answer, posted)).await,
        };
        let Arrival { mapping, request, origin, now, .. } = arrival;
        if response.status().is_redirection() {
            self.clicks.record(RawClick { link: mapping.id, code: &mapping.code, at: now, request, origin, choice });
        }
        response
    }

    pub(crate) fn follow(
        &self,
        domain: &Domain,
        link: Resolved,
        request: RequestHead<'_>,
        origin: Origin,
        preview: bool,
    ) -> Answer {
        let now = Timestamp::now();
        let state = link.state.as_deref().map(|prepared| &prepared.state);
        let destination = link.destination().filter(|url| is_location(url));
        match state.map_or(Status::Live, |state| state.status(now)) {
            Status::Live if destination.is_some() && !preview => {
                self.clicks.record(RawClick {
                    link: link.mapping.id,
                    code: &link.mapping.code,
                    at: now,
                    request,
                    origin,
                    choice: Choice::Default,
                });
                let expires_soon = state.and_then(|state| state.expires_at).is_some_and(|end| {
                    now.duration_until(end).as_secs() < i64::from(self.options.max_age + self.options.edge_max_age)
                });
                // A node that has lost the feed could put back what has just been purged.
                let at_edge = self.options.edge_max_age > 0;
                let uncacheable = expires_soon || (at_edge && !self.resolver.feed_health.is_fresh());
                let cache_control = if uncacheable { pages::NO_STORE } else { self.cache_control.clone() };
                let (id, answer) = (link.mapping.id, Answer::Redirect(PlainRedirect { link, cache_control, at: now }));
                if !at_edge {
                    return answer;
                }
                let mut response = answer.into_response();
                response.headers_mut().extend(crate::edge::tags(id));
                response.into()
            }
            status @ (Status::Live | Status::Warned) if destination.is_some() => {
                let urls = &self.options.urls;
                let page =
                    Inspected { domain, mapping: &link.mapping, state, destination, others: Vec::new(), urls, now };
                Answer::Other(if preview { page.preview(status == Status::Warned) } else { page.warning() })
            }
            status => pages::closed(domain, status).into(),
        }
    }

    fn front_page(&self, domain: &Domain) -> Response<Bytes> {
        let set = self.options.root_redirect.as_ref().filter(|_| domain.is_main()).and_then(|to| location(to.as_str()));
        match followed(domain.root_redirect.as_ref()).or(set) {
            Some(location) => redirect(location, pages::NO_STORE),
            None => pages::front(domain, self.options.names_dashboard.then_some(self.options.urls.dashboard.as_str())),
        }
    }

    fn note_misprint(&self, domain: &Domain, typed: &str, request: RequestHead<'_>) {
        let spelling = code::without_trailing_punctuation(typed);
        if Misprints::is_plausible(spelling) && !self.decider.profiler.is_machine(request) {
            self.misprints.note(domain.id, spelling);
        }
    }

    /// For a code that was never issued. A preview must not move on, and a program that asks for a file needs its 404.
    fn missing(&self, domain: &Domain, request: RequestHead<'_>, preview: bool) -> Response<Bytes> {
        let is_file = request.path.starts_with("/.well-known/") || DomainFile::at(request.path).is_some();
        let onward = followed(domain.not_found_redirect.as_ref()).filter(|_| !preview && !is_file);
        let answer = self.misplaced_call(request).or_else(|| onward.map(|to| redirect(to, pages::NO_STORE)));
        answer.unwrap_or_else(|| pages::not_found(domain))
    }

    /// A call to the API that came to this host by mistake is told where to go.
    fn misplaced_call(&self, request: RequestHead<'_>) -> Option<Response<Bytes>> {
        request.path.starts_with("/v1/").then(|| pages::api_is_elsewhere(&self.options.urls.api_url("/v1/")))
    }
}

fn followed(to: Option<&DomainRedirect>) -> Option<HeaderValue> {
    to.filter(|to| to.hold.is_none()).and_then(|to| location(&to.url))
}
