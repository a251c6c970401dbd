//! Where a link that is not cached is read from.

use std::time::{Duration, Instant};

use linkwren_domain::{ids::DomainId, links::code};
use linkwren_store::{Batcher, Change, Result, Route, Store, StoreError};
use parking_lot::Mutex;
use tokio::time::timeout;

const LONGEST_READ: Duration = Duration::from_secs(1);
/// For a replica, and for a database that the feed cannot reach either: visitors get their 503 quickly.
const SHORT_READ: Duration = Duration::from_millis(300);
/// After a failure, so that not every visitor waits for a replica that is down.
const REPLICA_REST: Duration = Duration::from_secs(5);

pub(crate) struct Source {
    store: Store,
    /// For generated codes, which have one spelling each.
    exact: Batcher<String, Option<Route>>,
    replica_failed: Mutex<Option<Instant>>,
}

impl Source {
    pub fn new(store: Store) -> Self {
        Self { exact: store.route_reader(), store, replica_failed: Mutex::default() }
    }

    /// `position` is the node's last change. That a link is missing is only ever believed of the primary.
    pub async fn read(
        &self,
        domain: DomainId,
        typed: &str,
        position: Change,
        feed_is_fresh: bool,
    ) -> Result<Option<Route>> {
        if self.store.has_replica()
            && let Some(route) = Box::pin(self.read_from_replica(domain, typed, position)).await
        {
            return Ok(Some(route));
        }
        let read = async {
            if code::looks_generated(typed)
                && self.store.partitions().is_empty()
                && let Some(route) = self.exact.submit(code::key(domain, typed).into_owned()).await?
            {
                return Ok(Some(route));
            }
            Box::pin(async { self.store.read_for_redirects().await?.route(domain, typed).await }).await
        };
        timeout(if feed_is_fresh { LONGEST_READ } else { SHORT_READ }, read).await.unwrap_or(Err(StoreError::Silent))
    }

    /// A replica is believed only if it has this node's very last change. Its number alone would not do: after a
    /// promotion, a replica may hold another history.
    async fn read_from_replica(&self, domain: DomainId, typed: &str, position: Change) -> Option<Route> {
        if self.replica_failed.lock().is_some_and(|at| at.elapsed() < REPLICA_REST) {
            return None;
        }
        let read = async {
            let mut replica = self.store.read_replica().await?;
            let is_current = replica.changes_from(position.seq, 1).await.ok()? == [position];
            match if is_current { replica.route(domain, typed).await } else { Ok(None) } {
                Err(StoreError::PartitionDown(_)) => Some(None),
                found => found.ok(),
            }
        };
        let answer = timeout(SHORT_READ, read).await.ok().flatten();
        if answer.is_none() {
            *self.replica_failed.lock() = Some(Instant::now());
        }
        answer?
    }
}
