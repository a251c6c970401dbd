//! Tells a cache in front to forget each link that changes. It follows the change feed from a position kept in the
//! database, which moves only once a purge has succeeded, so none is skipped through failures or restarts.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use linkwren_domain::ids::LinkId;
use linkwren_redirect::purge_key;
use linkwren_services::outbound::{Outbound, Target, send};
use linkwren_store::Store;

use super::runner::Jobs;
use crate::settings::Purge;

/// With more changes than this waiting, everything is purged at once.
const MOST_PURGES: usize = 200;
const POLL: Duration = Duration::from_millis(200);
/// For a redirect that was on its way to the cache when the change came.
const IN_FLIGHT: Duration = Duration::from_millis(250);

struct Purger {
    store: Store,
    outbound: Arc<Outbound>,
    purge: Purge,
    url: String,
    /// The name under which this cache's position is kept.
    position: String,
}

pub fn start(purge: &Purge, store: &Store, outbound: &Arc<Outbound>, jobs: &Jobs) {
    // Each on its own, so that one which is down holds no other up.
    for (index, url) in purge.urls.iter().cloned().enumerate() {
        let (store, outbound, purge, position) =
            (store.clone(), outbound.clone(), purge.clone(), format!("edge_purged:{index}"));
        jobs.scheduled("edge purge", POLL, &Arc::new(Purger { store, outbound, purge, url, position }), Purger::run);
    }
}

impl Purger {
    async fn run(self: Arc<Self>) -> Result<()> {
        let mut conn = self.store.read().await?;
        let (done, newest) = (conn.option(&self.position).await?.unwrap_or_default(), conn.newest_change().await?);
        let name = |change: &linkwren_store::Change| format!("{} {}", change.seq, change.nonce);
        if done == name(&newest) {
            return Ok(());
        }
        let from = done.split(' ').next().and_then(|seq| seq.parse().ok()).unwrap_or(0);
        let changes = conn.changes_from(from, MOST_PURGES).await?;
        drop(conn);
        // If our place is not in the feed, it was restored or pruned, and anything may have changed.
        let known = changes.split_first().filter(|(ours, _)| name(ours) == done && changes.len() < MOST_PURGES);
        let links: Vec<Option<LinkId>> =
            known.map_or(vec![None], |(_, rest)| rest.iter().map(|change| change.link_id).collect());

        // First the nodes, or the cache would fetch the old answer again.
        self.store.wait_until_enforced(newest.seq).await;
        tokio::time::sleep(IN_FLIGHT).await;
        for link in links {
            self.purge(&purge_key(link)).await.context("the purge failed")?;
        }
        let mut tx = self.store.begin().await?;
        tx.set_option(&self.position, &name(&newest)).await?;
        Ok(tx.commit().await?)
    }

    async fn purge(&self, key: &str) -> Result<()> {
        let url = self.url.replace("{key}", key).parse()?;
        let request = self.outbound.request(Target::Configured, self.purge.method.clone(), url)?;
        send(request.header("surrogate-key", key).headers(self.purge.header.clone().into_iter().collect())).await?;
        Ok(())
    }
}
