//! Answering for a link that decides. A plain link never comes here.

use std::sync::Arc;

use bytes::Bytes;
use http::Response;
use jiff::Timestamp;
use linkwren_clicks::{Origin, Profiler, RequestHead};
use linkwren_domain::{
    domains::Domain,
    links::{
        LinkState, Status,
        routing::{Answer, Choice, Visit},
    },
    urls::BaseUrls,
};

use crate::{
    caches::Mapping,
    gate::{self, Gate, PostedForm},
    inspect::Inspected,
    pages,
};

/// A request, and the link that it is for.
#[derive(Clone, Copy)]
pub(crate) struct Arrival<'a> {
    pub domain: &'a Domain,
    pub mapping: &'a Mapping,
    pub state: &'a LinkState,
    pub request: RequestHead<'a>,
    pub origin: Origin,
    pub now: Timestamp,
    pub preview: bool,
}

pub(crate) struct Decider {
    pub profiler: Arc<Profiler>,
    pub gate: Gate,
    pub urls: BaseUrls,
}

impl Decider {
    /// No cache may keep the response. It is a click if it is a redirect.
    pub async fn answer(&self, arrival: Arrival<'_>, posted: Option<PostedForm<'_>>) -> Response<Bytes> {
        let Arrival { domain, mapping, state, request, origin, now, preview } = arrival;
        let profile = self.profiler.profile(mapping.id, request, origin);
        let languages = str::from_utf8(request.value("accept-language")).unwrap_or_default();
        let used_up: LinkState;
        let decide = |state| {
            let mut visit = Visit::new(profile.person, languages, request.query, now);
            (visit.country, visit.address, visit.lot) = (profile.country.as_deref(), Some(origin.address), profile.lot);
            LinkState::answer(state, mapping.original.as_deref(), &visit)
        };
        let (status, routing, answer) = (state.status(now), state.routing(), decide(state));
        if preview && (status == Status::Scheduled || (answer.is_some() && routing.is_gated())) {
            return self.page(arrival, None).preview(state.warns(now));
        }
        let Some(answer) = answer else { return pages::closed(domain, status) };
        if !routing.is_gated() || answer.choice == Choice::Fallback {
            return self.send(arrival, &answer);
        }
        // Nobody pays with a click for reading a warning.
        let asks_first = routing.password_hash.is_some() || profile.is_machine || state.warns(now);
        let hidden = self.page(arrival, None);
        let refusal = match posted {
            Some(posted) => Box::pin(self.gate.refusal(&hidden, state, posted, origin.address)).await,
            None => asks_first.then(|| gate::form(&hidden, state, None)),
        };
        let Some(most) = routing.max_clicks.filter(|_| refusal.is_none()) else {
            return refusal.unwrap_or_else(|| self.send(arrival, &answer));
        };
        match Box::pin(self.gate.use_click(mapping.id)).await {
            Ok(true) => self.send(arrival, &answer),
            Ok(false) => {
                used_up = LinkState { clicks_used: most, ..state.clone() };
                decide(&used_up)
                    .map_or_else(|| pages::closed(domain, Status::UsedUp), |answer| self.send(arrival, &answer))
            }
            Err(_) => pages::unavailable(domain),
        }
    }

    /// For a visitor who may know where they go.
    fn send(&self, arrival: Arrival<'_>, answer: &Answer<'_>) -> Response<Bytes> {
        let Some(location) = pages::location(&answer.url) else { return pages::closed(arrival.domain, Status::Live) };
        match (arrival.preview, arrival.state.warns(arrival.now)) {
            (true, warned) => self.page(arrival, Some(answer)).preview(warned),
            (false, true) => self.page(arrival, Some(answer)).warning(),
            _ if arrival.request.method == "POST" => pages::see_other(location),
            _ => pages::redirect(location, pages::NO_STORE),
        }
    }

    /// Without an answer it shows no destination. Whoever gets the fallback is shown no other.
    fn page<'a>(&'a self, arrival: Arrival<'a>, answer: Option<&'a Answer<'_>>) -> Inspected<'a> {
        let Arrival { domain, mapping, state, now, .. } = arrival;
        let mut others = Vec::new();
        if let Some(answer) = answer.filter(|answer| answer.choice != Choice::Fallback) {
            for url in state.destination(mapping.original.as_deref()).into_iter().chain(state.routing().urls()) {
                if url != answer.url && !others.contains(&url) {
                    others.push(url);
                }
            }
        }
        let destination = answer.map(|answer| &*answer.url);
        Inspected { domain, mapping, state: Some(state), destination, others, urls: &self.urls, now }
    }
}
