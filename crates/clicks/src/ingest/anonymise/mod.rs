//! The one step that sees addresses. It turns each into a country, a visitor hash and two verdicts.

mod countries;
mod crawler_ranges;
mod profiler;
mod scanning;

use std::{hash::Hasher, sync::Arc};

use compact_str::CompactString;
use foldhash::{HashMap, HashMapExt};
use linkwren_domain::{links::routing::Choice, urls::client_network};
use siphasher::sip::SipHasher13;

use self::scanning::ScanWatch;
pub use self::{countries::Countries, crawler_ranges::CrawlerRanges, profiler::Profiler};
use super::buffer::{BufferedClick, BufferedClicks};
use crate::event::{Batch, Event, EventId};

pub struct Anonymiser {
    visitor_hasher: SipHasher13,
    countries: Arc<Countries>,
    crawlers: Arc<CrawlerRanges>,
    scanning: ScanWatch,
}

/// A batch repeats the same few strings, so each is converted once and shared.
struct Memo<'a, T>(HashMap<&'a [u8], T>, fn(&[u8]) -> T);

impl<'a, T: Clone> Memo<'a, T> {
    fn get(&mut self, raw: &'a [u8]) -> T {
        self.0.entry(raw).or_insert_with(|| self.1(raw)).clone()
    }
}

fn text(raw: &[u8]) -> Arc<str> {
    String::from_utf8_lossy(raw).into()
}

fn referrer_host(raw: &[u8]) -> Option<Arc<str>> {
    let url = url::Url::parse(str::from_utf8(raw).ok()?).ok()?;
    let host = url.host_str()?.trim_end_matches('.');
    (1..=253).contains(&host.len()).then(|| host.to_ascii_lowercase().into())
}

impl Anonymiser {
    pub fn new(key: [u8; 32], countries: Arc<Countries>, crawlers: Arc<CrawlerRanges>) -> Self {
        let key: [u8; 16] = std::array::from_fn(|index| key[index]);
        Self { visitor_hasher: SipHasher13::new_with_key(&key), countries, crawlers, scanning: ScanWatch::new() }
    }

    pub(crate) fn profiler(&self, country_header: Option<http::HeaderName>) -> Profiler {
        Profiler::new(self.visitor_hasher, self.countries.clone(), country_header)
    }

    pub(crate) fn batch(&mut self, clicks: &BufferedClicks) -> Batch {
        let id: u64 = rand::random();
        let (mut agents, mut referrers) = (Memo(HashMap::new(), text), Memo(HashMap::new(), referrer_host));
        let mut routes: HashMap<Choice, Arc<str>> = HashMap::new();
        // In a loop of their own, so that their reads of memory overlap.
        let scanning = Vec::from_iter(clicks.iter().map(|(click, _)| {
            !click.shared_address && self.scanning.observe(client_network(click.address), click.link, click.at)
        }));
        let event = |(index, (click, [code, agent, referrer])): (usize, (&BufferedClick, [_; 3]))| Event {
            id: EventId { batch: id, index: index as u32 },
            time: click.at,
            link_id: click.link,
            code: CompactString::from_utf8(code).unwrap_or_default(),
            visitor: self.visitor(click, agent),
            country: self.countries.of(click.address, click.country),
            referrer: referrers.get(referrer),
            user_agent: agents.get(agent),
            head: click.head,
            prefetch: click.prefetch,
            crawler_range: self.crawlers.contains(click.address),
            scanning: scanning[index],
            source: click.source,
            route: (click.choice != Choice::Default)
                .then(|| routes.entry(click.choice).or_insert_with(|| click.choice.to_string().into()).clone()),
        };
        Batch { id, events: clicks.iter().enumerate().map(event).collect() }
    }

    fn visitor(&self, click: &BufferedClick, agent: &[u8]) -> i64 {
        let mut hasher = self.visitor_hasher;
        hasher.write(&click.link.0.to_le_bytes());
        hasher.write(&crawler_ranges::as_number(client_network(click.address)).to_le_bytes());
        hasher.write(agent);
        // 53 bits, which every JSON reader keeps exactly.
        (hasher.finish() >> 11) as i64
    }
}
