//! What a node remembers of links, and how far into the change feed that memory is good.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use compact_str::CompactString;
use fastbloom::AtomicBloomFilter;
use linkwren_domain::{
    ids::LinkId,
    links::{LinkState, routing::Sieve},
};
use linkwren_store::{Change, Route};
use parking_lot::{Mutex, RwLock};
use quick_cache::{Weighter, sync::Cache};

use crate::{
    feed_health::FeedHealth,
    mapping::Mapping,
    metrics::{Layer, Metrics},
};

const MAPPING_BYTES: u64 = 128 << 20;
const STATE_BYTES: u64 = 16 << 20;
/// What an entry costs beyond its text: the cache's slot and the allocator's overhead.
const ENTRY_OVERHEAD: usize = 240;
const CHANGED_LINKS_CAPACITY: usize = 200_000;
const STATE_REFRESH: Duration = Duration::from_secs(5);
/// While the change feed is being followed. Reading a link's rules again costs as much as several redirects.
const ROUTING_REFRESH: Duration = Duration::from_secs(60);

/// A link as it should answer now.
#[derive(Clone)]
pub(crate) struct Resolved {
    pub mapping: Mapping,
    pub state: Option<Arc<Prepared>>,
}

impl Resolved {
    /// Its state, if that has rules, a password or a limit.
    pub fn routed(&self) -> Option<&Prepared> {
        self.state.as_deref().filter(|prepared| prepared.state.routing.is_some())
    }

    /// Its own, whatever its rules say.
    pub fn destination(&self) -> Option<&str> {
        self.state.as_ref().and_then(|prepared| prepared.state.replacement.as_deref()).or(self.mapping.original())
    }
}

impl From<Route> for Resolved {
    fn from(route: Route) -> Self {
        Self { mapping: Mapping::of(&route), state: route.state.map(prepare) }
    }
}

/// A link's state, and what was worked out from it when it was loaded.
pub(crate) struct Prepared {
    pub state: LinkState,
    pub sieve: Sieve,
}

fn prepare(state: LinkState) -> Arc<Prepared> {
    Arc::new(Prepared { sieve: Sieve::of(state.routing()), state })
}

struct CachedState {
    state: Option<Arc<Prepared>>,
    checked: Mutex<Instant>,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<CompactString, Mapping> for Bytes {
    fn weight(&self, typed: &CompactString, mapping: &Mapping) -> u64 {
        (ENTRY_OVERHEAD + typed.len() + mapping.code.len() + mapping.original().map_or(0, str::len)) as u64
    }
}

impl Weighter<LinkId, Arc<CachedState>> for Bytes {
    fn weight(&self, _: &LinkId, cached: &Arc<CachedState>) -> u64 {
        let Some(Prepared { state, .. }) = cached.state.as_deref() else { return ENTRY_OVERHEAD as u64 };
        let routing = state.routing.as_ref().map_or(0, |routing| routing.bytes());
        (ENTRY_OVERHEAD + state.replacement.as_ref().map_or(0, String::len) + routing) as u64
    }
}

pub(crate) enum Cached {
    Fresh(Resolved),
    /// Good to serve, and this caller is the one who should have it read again.
    DueForRefresh(Resolved),
    /// The link exists, but how it answers is not known.
    Stateless,
    Unknown,
}

/// The three parts only make sense together, so they are cleared by replacing the whole.
pub(crate) struct Caches {
    mappings: Cache<CompactString, Mapping, Bytes>,
    /// The links that have changed since these caches were made. It only grows.
    changed_links: AtomicBloomFilter,
    changed_count: AtomicUsize,
    states: Cache<LinkId, Arc<CachedState>, Bytes>,
    /// The last change applied. Its lock keeps a load from slipping in behind the change that outdates it.
    position: RwLock<Change>,
}

impl Caches {
    pub fn new(position: Change) -> Self {
        let entries = |bytes: u64| bytes as usize / (ENTRY_OVERHEAD + 100);
        Self {
            mappings: Cache::with_weighter(entries(MAPPING_BYTES), MAPPING_BYTES, Bytes),
            changed_links: AtomicBloomFilter::with_false_pos(0.0001).expected_items(CHANGED_LINKS_CAPACITY),
            changed_count: AtomicUsize::new(0),
            states: Cache::with_weighter(entries(STATE_BYTES), STATE_BYTES, Bytes),
            position: RwLock::new(position),
        }
    }

    pub fn position(&self) -> Change {
        *self.position.read()
    }

    pub fn get(&self, typed: &str, metrics: &Metrics, feed: &FeedHealth) -> Cached {
        self.with_state(self.mapping(typed), metrics, feed)
    }

    /// The first half of [`Self::get`], which counts nothing.
    pub fn mapping(&self, typed: &str) -> Option<Mapping> {
        self.mappings.get(typed)
    }

    /// Reads the memory that answering will, and waits for none of it. For many links in a row, the waits overlap.
    pub fn prefetch(&self, mapping: &Mapping) {
        let ends = mapping.original().map(|url| (url.bytes().next(), url.bytes().next_back()));
        std::hint::black_box((self.changed_links.contains(&mapping.id), ends));
    }

    pub fn with_state(&self, mapping: Option<Mapping>, metrics: &Metrics, feed: &FeedHealth) -> Cached {
        metrics.looked_up(Layer::Mapping, mapping.is_some());
        let Some(mapping) = mapping else { return Cached::Unknown };
        mapping.hits.fetch_add(1, Ordering::Relaxed);
        if !mapping.loaded_with_state
            && !metrics.looked_up(Layer::ChangedLinks, self.changed_links.contains(&mapping.id))
        {
            return Cached::Fresh(Resolved { mapping, state: None });
        }
        let cached = self.states.get(&mapping.id);
        metrics.looked_up(Layer::State, cached.is_some());
        let Some(cached) = cached else { return Cached::Stateless };
        let resolved = Resolved { mapping, state: cached.state.clone() };
        let mut checked = cached.checked.lock();
        let (age, is_routed) = (checked.elapsed(), resolved.routed().is_some());
        if age < STATE_REFRESH || (is_routed && age < ROUTING_REFRESH && feed.is_fresh()) {
            return Cached::Fresh(resolved);
        }
        *checked = Instant::now();
        Cached::DueForRefresh(resolved)
    }

    /// The spellings that have been asked for most, in that order.
    pub fn most_requested(&self, most: usize) -> Vec<CompactString> {
        let mut all: Vec<(u32, CompactString)> =
            self.mappings.iter().map(|(typed, mapping)| (mapping.hits.load(Ordering::Relaxed), typed)).collect();
        all.sort_unstable_by_key(|(hits, _)| std::cmp::Reverse(*hits));
        all.into_iter().take(most).map(|(_, typed)| typed).collect()
    }

    /// Keeps a load, unless it may predate a change that has been applied already.
    pub fn keep(&self, typed: &str, link: &Resolved, as_of: i64) {
        let position = self.position.read();
        if as_of < position.seq {
            return;
        }
        let id = link.mapping.id;
        if link.state.is_some() || self.changed_links.contains(&id) {
            self.states
                .insert(id, Arc::new(CachedState { state: link.state.clone(), checked: Mutex::new(Instant::now()) }));
        }
        self.mappings.insert(typed.into(), link.mapping.clone());
    }

    /// Returns false if the change cannot be applied piecemeal, and the caches must be replaced.
    pub fn apply(&self, change: Change) -> bool {
        let Some(link) = change.link_id else { return false };
        let mut position = self.position.write();
        if !self.changed_links.insert(&link) {
            self.changed_count.fetch_add(1, Ordering::Relaxed);
        }
        self.states.remove(&link);
        *position = change;
        self.changed_count.load(Ordering::Relaxed) <= CHANGED_LINKS_CAPACITY
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn change(seq: i64, link: Option<i64>) -> Change {
        Change { seq, nonce: 0, link_id: link.map(LinkId) }
    }

    fn get(caches: &Caches, typed: &str) -> Cached {
        caches.get(typed, &Metrics::new(), &FeedHealth::new())
    }

    fn link(state: Option<LinkState>) -> Resolved {
        let original = Some("https://example.com/".to_owned());
        Route { id: LinkId(7), key: "My-Link".into(), original, created_at: Timestamp::UNIX_EPOCH, state, as_of: 0 }
            .into()
    }

    #[test]
    fn a_change_reaches_every_spelling_of_its_link() {
        let caches = Caches::new(change(0, None));
        caches.keep("My-Link", &link(None), 0);
        caches.keep("my-link.", &link(None), 0);
        assert!(caches.apply(change(1, Some(7))));
        assert!(matches!((get(&caches, "My-Link"), get(&caches, "my-link.")), (Cached::Stateless, Cached::Stateless)));

        caches.keep("My-Link", &link(Some(LinkState { disabled: true, ..Default::default() })), 1);
        assert!(
            matches!(get(&caches, "my-link."), Cached::Fresh(Resolved { state: Some(prepared), .. }) if prepared.state.disabled)
        );
    }

    #[test]
    fn a_load_that_raced_the_feed_is_not_kept() {
        let caches = Caches::new(change(0, None));
        caches.apply(change(1, Some(7)));
        caches.keep("My-Link", &link(None), 0);
        assert!(matches!(get(&caches, "My-Link"), Cached::Unknown));
    }

    #[test]
    fn a_wide_change_or_too_many_changes_ask_for_new_caches() {
        let caches = Caches::new(change(0, None));
        assert!(!caches.apply(change(1, None)));
        assert!(!(1..=2 * CHANGED_LINKS_CAPACITY as i64).all(|link| caches.apply(change(link, Some(link)))));
    }
}
