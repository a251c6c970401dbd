//! The read path: from what was typed to the link, as it should answer now.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use arc_swap::ArcSwap;
use linkwren_store::Store;

use crate::{
    caches::{Cached, Caches, Resolved},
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
    pub async fn new(store: Store) -> linkwren_store::Result<Self> {
        let scanner = ScannerFilter::new(store.code_cipher().await?);
        let position = store.read_for_redirects().await?.newest_change().await?;
        store.set_followed(position.seq);
        Ok(Self {
            source: Arc::new(Source::new(store.clone())),
            store,
            caches: ArcSwap::from_pointee(Caches::new(position)),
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
        let took = matches!(self.resolve(&code).await, Lookup::Found(_)).then(|| began.elapsed());
        self.store.remove_probe(&code).await?;
        Ok(took)
    }

    pub(crate) async fn resolve(&self, typed: &str) -> Lookup {
        self.feed_health.catch_up().await;
        let cached = self.caches.load().get(typed, &self.metrics);
        match cached {
            Cached::Fresh(link) => Lookup::Found(link),
            // The feed is what keeps state right. This is its safety net, and no visitor waits for it.
            Cached::DueForRefresh(link) => {
                self.read(typed);
                Lookup::Found(link)
            }
            Cached::Unknown if self.scanner.rejects(typed, Instant::now()) => {
                self.metrics.scanner_rejections.inc();
                Lookup::Missing
            }
            // Boxed, to keep small the future that every cached redirect moves around.
            Cached::Unknown | Cached::Stateless => Box::pin(self.load(typed)).await,
        }
    }

    pub(crate) async fn load(&self, typed: &str) -> Lookup {
        let enforced = self.caches.load().position().seq;
        for attempt in 0..MOST_READS {
            let Some(waiter) = self.read(typed) else { break };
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

    fn read(&self, typed: &str) -> Option<Waiter<Load>> {
        self.single_flight[usize::from(linkwren_domain::links::code::looks_generated(typed))].join(typed, || {
            self.metrics.store_reads.inc();
            read_and_keep(self.source.clone(), self.caches.load_full(), typed.to_owned(), self.feed_health.is_fresh())
        })
    }
}

async fn read_and_keep(source: Arc<Source>, caches: Arc<Caches>, typed: String, feed_is_fresh: bool) -> Load {
    match source.read(&typed, caches.position(), feed_is_fresh).await {
        Ok(Some(route)) => {
            let (as_of, link) = (route.as_of, route.into());
            caches.keep(&typed, &link, as_of);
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
