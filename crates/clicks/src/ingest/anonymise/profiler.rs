//! What a link that decides needs to know of a visitor, read as the figures will read it. Nothing of it is kept.

use std::{hash::Hasher, sync::Arc};

use http::HeaderName;
use linkwren_domain::{ids::LinkId, urls::client_network, user_agent::Person};
use quick_cache::sync::Cache;
use siphasher::sip::SipHasher13;

use super::{countries::Countries, crawler_ranges::as_number};
use crate::{
    classify::read_agent,
    ingest::{buffer::Origin, request::RequestHead},
};

const AGENTS_REMEMBERED: usize = 4096;

pub struct Profiler {
    hasher: SipHasher13,
    countries: Arc<Countries>,
    country_header: Option<HeaderName>,
    agents: Cache<Box<[u8]>, (Person, bool)>,
}

impl Profiler {
    pub(super) fn new(hasher: SipHasher13, countries: Arc<Countries>, country_header: Option<HeaderName>) -> Self {
        Self { hasher, countries, country_header, agents: Cache::new(AGENTS_REMEMBERED) }
    }

    fn agent(&self, request: RequestHead<'_>) -> (Person, bool) {
        let agent = request.cut_value("user-agent");
        self.agents.get(agent).unwrap_or_else(|| {
            let read = read_agent(&String::from_utf8_lossy(agent));
            self.agents.insert(agent.into(), read);
            read
        })
    }

    /// A machine has one too, so that it is sent where the device that it names would be.
    pub fn person(&self, request: RequestHead<'_>) -> Person {
        self.agent(request).0
    }

    /// Whether it says that it is one, or only looks ahead.
    pub fn is_machine(&self, request: RequestHead<'_>) -> bool {
        self.agent(request).1 || request.method == "HEAD" || request.is_prefetch()
    }

    pub fn country(&self, request: RequestHead<'_>, origin: Origin) -> Option<Arc<str>> {
        self.countries.of(origin.address, origin.told_country(request, self.country_header.as_ref()))
    }

    /// See [`linkwren_domain::links::routing::Visit::lot`]. It leaves out the agent, which changes with every update of
    /// a browser.
    pub fn lot(&self, link: LinkId, person: Person, origin: Origin) -> u64 {
        let mut hasher = self.hasher;
        hasher.write(&as_number(client_network(origin.address)).to_le_bytes());
        hasher.write(&link.0.to_le_bytes());
        [person.device, person.system, person.browser].iter().for_each(|name| hasher.write(name.as_bytes()));
        hasher.finish()
    }
}
