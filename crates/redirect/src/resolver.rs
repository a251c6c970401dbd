//! The read path: from what was typed to the link, as it should answer now.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use arc_swap::ArcSwap;
use linkwren_domain::{domains::Domain, ids::DomainId, links::code};
use linkwren_store::Store;

use crate::{
    caches::{Cached, Caches, Resolved},
    domains::KnownDomains,
    feed_health::FeedHealth,
    metrics::Metrics,
    scanner::ScannerFilter,
    single_flight::{SingleFlight, Waiter},
    source::Source,
};

const MOST_READS: usize = 3;

pub struct Resolver {
    pub(crate) store: Store,
    pub(crate) caches: ArcSwap<Caches>,
    pub(crate) domains: ArcSwap<KnownDomains>,
    pub(crate) scanner: ScannerFilter,
    /// One for codes that look generated, which the scanner filter has vouched for, and one for all else. So a flood
    /// of made-up aliases cannot use up the reads that real codes need.
    single_flight: [SingleFlight<Load>; 2],
    pub metrics: Metrics,
    pub(crate) feed_health: FeedHealth,
    source: Arc<Source>,
}

pub(crate) enum Lookup {
    Found(Resolved),
    Missing,
    Unavailable,
}

#[derive(Clone)]
enum Load {
    Found { link: Resolved, as_of: i64 },
    Missing,
    Failed,
}

impl Resolver {
    pub async fn new(store: Store, main_host: &str) -> linkwren_store::Result<Self> {
        let scanner = ScannerFilter::new(store.code_cipher().await?);
        let position = store.read_for_redirects().await?.newest_change().await?;
        let domains = store.read_for_redirects().await?.domain_table(main_host).await?;
        store.set_followed(position.seq);
        Ok(Self {
            source: Arc::new(Source::new(store.clone())),
            store,
            caches: ArcSwap::from_pointee(Caches::new(position)),
            domains: ArcSwap::from_pointee(KnownDomains::new(domains)),
            scanner,
            single_flight: [SingleFlight::new(), SingleFlight::new()],
            metrics: Metrics::new(),
            feed_health: FeedHealth::new(),
        })
    }

    /// How long ago this node last caught up with the change feed.
    pub fn feed_lag(&self) -> Duration {
        self.feed_health.lag()
    }

    /// Times a link from its creation to its being found by the read path, and removes it again.
    pub async fn probe(&self) -> linkwren_store::Result<Option<Duration>> {
        let began = Instant::now();
        let code = self.store.create_probe().await?;
        let took = matches!(self.resolve(DomainId::MAIN, &code).await, Lookup::Found(_)).then(|| began.elapsed());
        self.store.remove_probe(&code).await?;
        Ok(took)
    }

    /// The caller has let the feed catch up.
    pub(crate) async fn resolve(&self, domain: DomainId, typed: &str) -> Lookup {
        // Or it would be the key of another domain's link.
        if typed.contains(code::KEY_SEPARATOR) {
            return Lookup::Missing;
        }
        let key = code::key(domain, typed);
        let cached = self.caches.load().get(&key, &self.metrics, &self.feed_health);
        match cached {
            Cached::Unknown if self.scanner.rejects(typed, Instant::now()) => {
                self.metrics.scanner_rejections.inc();
                Lookup::Missing
            }
            cached => match self.servable(&key, cached) {
                Some(link) => Lookup::Found(link),
                // Boxed, to keep small the future that every cached redirect moves around.
                None => Box::pin(self.load(&key)).await,
            },
        }
    }

    /// `None` if the link must be read first.
    pub(crate) fn servable(&self, key: &str, cached: Cached) -> Option<Resolved> {
        match cached {
            Cached::Fresh(link) => Some(link),
            // The feed is what keeps state right. This is its safety net, and no visitor waits for it.
            Cached::DueForRefresh(link) => {
                self.read(key);
                Some(link)
            }
            Cached::Unknown | Cached::Stateless => None,
        }
    }

    pub(crate) async fn load(&self, key: &str) -> Lookup {
        let enforced = self.caches.load().position().seq;
        for attempt in 0..MOST_READS {
            let Some(waiter) = self.read(key) else { break };
            let began_after_request = waiter.started_here || attempt > 0;
            match waiter.outcome().await {
                Some(Load::Found { link, as_of }) if as_of >= enforced => return Lookup::Found(link),
                Some(Load::Missing) if began_after_request => return Lookup::Missing,
                // That read may have missed a change, or a new link, that this visitor must see.
                Some(Load::Found { .. } | Load::Missing) => {}
                Some(Load::Failed) | None => break,
            }
        }
        Lookup::Unavailable
    }

    fn read(&self, key: &str) -> Option<Waiter<Load>> {
        let (domain, typed) = code::split_key(key);
        self.single_flight[usize::from(code::looks_generated(typed))].join(key, || {
            self.metrics.store_reads.inc();
            let caches = self.caches.load_full();
            let domains = self.domains.load().table.get(domain).into_iter().flat_map(Domain::answers_for).collect();
            read_and_keep(self.source.clone(), caches, key.to_owned(), domains, self.feed_health.is_fresh())
        })
    }
}

/// A link that is found by falling back can be kept, as no later one may take its spelling on the first domain.
async fn read_and_keep(
    source: Arc<Source>,
    caches: Arc<Caches>,
    key: String,
    domains: Vec<DomainId>,
    feed_is_fresh: bool,
) -> Load {
    let mut found = Ok(None);
    for domain in domains {
        if matches!(found, Ok(None)) {
            found = source.read(domain, code::split_key(&key).1, caches.position(), feed_is_fresh).await;
        }
    }
    match found {
        Ok(Some(route)) => {
            let (as_of, link) = (route.as_of, route.into());
            caches.keep(&key, &link, as_of);
            Load::Found { link, as_of }
        }
        Ok(None) => Load::Missing,
        // The follower reports an outage once; a line for each visitor would drown the log.
        Err(error) => {
            tracing::debug!(%error, "cannot load a link");
            Load::Failed
        }
    }
}
