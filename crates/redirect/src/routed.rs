//! Answering for a link that decides. A plain link never comes here.

use std::{ops::ControlFlow, sync::Arc};

use bytes::Bytes;
use http::Response;
use jiff::Timestamp;
use linkwren_clicks::{Origin, Profiler, RequestHead};
use linkwren_domain::{
    domains::Domain,
    links::{
        LinkState, Status,
        routing::{Answer, Choice, Sieve, Visit},
    },
    urls::BaseUrls,
};

use crate::{
    gate::{self, Gate, PostedForm},
    inspect::Inspected,
    mapping::Mapping,
    pages,
};

/// A request, and the link that it is for.
#[derive(Clone, Copy)]
pub(crate) struct Arrival<'a> {
    pub domain: &'a Domain,
    pub mapping: &'a Mapping,
    pub state: &'a LinkState,
    pub sieve: &'a Sieve,
    pub request: RequestHead<'a>,
    pub origin: Origin,
    pub now: Timestamp,
    pub preview: bool,
}

/// A response, and what decided where it leads.
pub(crate) type Decided = (Response<Bytes>, Choice);

pub(crate) struct Decider {
    pub profiler: Arc<Profiler>,
    pub gate: Gate,
    pub urls: BaseUrls,
}

impl Decider {
    fn choose<'a>(&self, arrival: Arrival<'a>) -> Option<Answer<'a>> {
        let Arrival { mapping, state, sieve, request, origin, now, .. } = arrival;
        let country = sieve.asks_country().then(|| self.profiler.country(request, origin)).flatten();
        let person = self.profiler.person(request);
        let languages = str::from_utf8(request.value("accept-language")).unwrap_or_default();
        let mut visit = Visit::new(person, languages, request.query, now);
        (visit.country, visit.address) = (country.as_deref(), Some(origin.address));
        visit.ruled_out = sieve.rule_out(&visit);
        if !state.routing().split.is_empty() {
            visit.lot = self.profiler.lot(mapping.id, person, origin);
        }
        state.answer(mapping.original(), &visit)
    }

    /// The response, or else where the visitor goes once they are through the gate. No cache may keep a response of
    /// this or of [`Self::admit`], and one that is a redirect is a click.
    pub fn answer<'a>(&self, arrival: Arrival<'a>) -> ControlFlow<Decided, Answer<'a>> {
        let Arrival { domain, state, now, preview, .. } = arrival;
        let (answer, is_gated) = (self.choose(arrival), state.routing().is_gated());
        if preview && (state.status(now) == Status::Scheduled || (answer.is_some() && is_gated)) {
            return ControlFlow::Break((self.page(arrival, None).preview(state.warns(now)), Choice::Default));
        }
        match answer {
            None => ControlFlow::Break((pages::closed(domain, state.status(now)), Choice::Default)),
            Some(answer) if is_gated && answer.choice != Choice::Fallback => ControlFlow::Continue(answer),
            Some(answer) => ControlFlow::Break((self.send(arrival, &answer), answer.choice)),
        }
    }

    pub async fn admit(&self, arrival: Arrival<'_>, answer: Answer<'_>, posted: Option<PostedForm<'_>>) -> Decided {
        let Arrival { domain, mapping, state, request, origin, now, .. } = arrival;
        // Nobody pays with a click for reading a warning.
        let asks_first =
            state.routing().password_hash.is_some() || self.profiler.is_machine(request) || state.warns(now);
        let hidden = self.page(arrival, None);
        let refusal = match posted {
            Some(posted) => self.gate.refusal(&hidden, state, posted, origin.address).await,
            None => asks_first.then(|| gate::form(&hidden, state, None)),
        };
        let Some(most) = state.routing().max_clicks.filter(|_| refusal.is_none()) else {
            return (refusal.unwrap_or_else(|| self.send(arrival, &answer)), answer.choice);
        };
        match self.gate.use_click(mapping.id).await {
            Ok(true) => (self.send(arrival, &answer), answer.choice),
            Ok(false) => {
                let used_up = LinkState { clicks_used: most, ..state.clone() };
                let fallback = self.choose(Arrival { state: &used_up, ..arrival });
                (
                    fallback
                        .map_or_else(|| pages::closed(domain, Status::UsedUp), |answer| self.send(arrival, &answer)),
                    Choice::Fallback,
                )
            }
            Err(_) => (pages::unavailable(domain), answer.choice),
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
        let others = answer.filter(|answer| answer.choice != Choice::Fallback).map_or_else(Vec::new, |answer| {
            let mut all = state.destinations(mapping.original());
            all.retain(|url| *url != answer.url);
            all
        });
        let destination = answer.map(|answer| &*answer.url);
        Inspected { domain, mapping, state: Some(state), destination, others, urls: &self.urls, now }
    }
}
