//! The read path: from what was typed to the link, as it should answer now.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use arc_swap::ArcSwap;
use linkwren_store::{Route, Store};
use parking_lot::Mutex;

use crate::{
    caches::{Cached, Caches, Resolved},
    contact::Contact,
    flights::{Flights, Seat},
    meters::Meters,
    scanner::ScannerFilter,
};

const LONGEST_READ: Duration = Duration::from_secs(1);
/// For a replica, and for a database that the feed cannot reach either: visitors get their 503 quickly.
const SHORT_READ: Duration = Duration::from_millis(300);
/// After a failure, so that not every visitor waits for a replica that is down.
const REPLICA_REST: Duration = Duration::from_secs(5);
const MOST_READS: usize = 3;

pub struct Resolver {
    pub(crate) store: Store,
    pub(crate) caches: ArcSwap<Caches>,
    pub(crate) scanner: ScannerFilter,
    /// One for codes that look generated, which the scanner filter has vouched for, and one for all else. So a flood
    /// of made-up aliases cannot use up the reads that real codes need.
    flights: [Flights<Load>; 2],
    pub meters: Meters,
    pub(crate) contact: Contact,
    /// When the replica last failed to answer.
    replica_failed: Arc<Mutex<Option<Instant>>>,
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
            store,
            caches: ArcSwap::from_pointee(Caches::new(position)),
            scanner,
            flights: [Flights::new(), Flights::new()],
            meters: Meters::new(),
            contact: Contact::new(),
            replica_failed: Arc::default(),
        })
    }

    /// How long ago this node last caught up with the change feed.
    pub fn feed_lag(&self) -> Duration {
        self.contact.lag()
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
        self.contact.catch_up().await;
        let cached = self.caches.load().get(typed, &self.meters);
        match cached {
            Cached::Fresh(link) => Lookup::Found(link),
            // The feed is what keeps state right. This is its safety net, and no visitor waits for it.
            Cached::DueForRefresh(link) => {
                self.read(typed);
                Lookup::Found(link)
            }
            Cached::Unknown if self.scanner.rejects(typed, Instant::now()) => {
                self.meters.scanner_rejections.inc();
                Lookup::Missing
            }
            Cached::Unknown | Cached::Stateless => self.load(typed).await,
        }
    }

    async fn load(&self, typed: &str) -> Lookup {
        let enforced = self.caches.load().position().seq;
        for attempt in 0..MOST_READS {
            let Some(seat) = self.read(typed) else { break };
            let began_after_request = seat.started_here || attempt > 0;
            match seat.outcome().await {
                Some(Load::Found { link, as_of }) if as_of >= enforced => return Lookup::Found(link),
                Some(Load::Missing) if began_after_request => return Lookup::Missing,
                // That read may have missed a change, or a new link, that this visitor must see.
                Some(Load::Found { .. } | Load::Missing) => {}
                Some(Load::Failed) | None => break,
            }
        }
        Lookup::Unavailable
    }

    fn read(&self, typed: &str) -> Option<Seat<Load>> {
        self.flights[usize::from(linkwren_domain::code::looks_generated(typed))].join(typed, || {
            self.meters.store_reads.inc();
            read_and_keep(
                self.store.clone(),
                self.caches.load_full(),
                self.replica_failed.clone(),
                typed.to_owned(),
                if self.contact.is_fresh() { LONGEST_READ } else { SHORT_READ },
            )
        })
    }
}

/// A replica is believed only about a link that it has, and only if it has this node's very last change. Its number
/// alone would not do: after a promotion, a replica may hold another history.
async fn read_nearby(store: &Store, caches: &Caches, failed: &Mutex<Option<Instant>>, typed: &str) -> Option<Route> {
    if !store.has_replica() || failed.lock().is_some_and(|at| at.elapsed() < REPLICA_REST) {
        return None;
    }
    let read = async {
        let (mut replica, position) = (store.read_replica().await?, caches.position());
        let is_current = replica.changes_from(position.seq, 1).await.ok()? == [position];
        if is_current { replica.route(typed).await.ok() } else { Some(None) }
    };
    let answer = tokio::time::timeout(SHORT_READ, read).await.ok().flatten();
    if answer.is_none() {
        *failed.lock() = Some(Instant::now());
    }
    answer?
}

async fn read_and_keep(
    store: Store,
    caches: Arc<Caches>,
    replica_failed: Arc<Mutex<Option<Instant>>>,
    typed: String,
    patience: Duration,
) -> Load {
    let nearby = read_nearby(&store, &caches, &replica_failed, &typed).await;
    let read = async {
        match nearby {
            Some(route) => Ok(Some(route)),
            None => store.read_for_redirects().await?.route(&typed).await,
        }
    };
    match tokio::time::timeout(patience, read).await {
        Ok(Ok(Some(route))) => {
            let (as_of, link) = (route.as_of, route.into());
            caches.keep(&typed, &link, as_of);
            Load::Found { link, as_of }
        }
        Ok(Ok(None)) => Load::Missing,
        // The follower reports an outage once; a line for each visitor would drown the log.
        Ok(Err(error)) => {
            tracing::debug!(%error, "cannot load a link");
            Load::Failed
        }
        Err(_) => Load::Failed,
    }
}
