//! Tells a cache in front to forget each link that changes. It follows the change feed from a position kept in the
//! database, which moves only once a purge has succeeded, so none is skipped through failures or restarts.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use axum::http::header::CONTENT_TYPE;
use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use linkwren_domain::ids::LinkId;
use linkwren_redirect::purge_key;
use linkwren_services::outbound::{Outbound, OutboundError, Target, read_body};
use linkwren_store::{Change, Conn, Dependency, DependencyKind, Store};
use parking_lot::Mutex;
use serde_json::{Value, json};
use url::Url;

use super::runner::Jobs;
use crate::settings::{Purge, PurgeFormat};

/// Ordinary changes in one round. Takedowns go ahead of them.
const PAGE: usize = 200;
/// With more takedowns than this waiting, or more changes of any kind, everything is purged at once.
const MOST_URGENT: usize = 1000;
const MOST_WAITING: i64 = 50_000;
const REQUESTS_AT_ONCE: usize = 8;
const CLOUDFLARE_TAGS: usize = 100;
const MAX_REPLY_MIB: usize = 1;
const POLL: Duration = Duration::from_millis(200);
/// For a redirect that was on its way to the cache when the change came.
const IN_FLIGHT: Duration = Duration::from_millis(250);

struct Purger {
    store: Store,
    outbound: Arc<Outbound>,
    purge: Purge,
    url: String,
    /// Its place in the settings.
    cache: usize,
    /// The takedowns up to here have been purged out of turn.
    urgent_through: Mutex<i64>,
    dependency: Dependency,
}

/// What to purge, in order, and the position that this reaches. `None` is every link.
type Round = (Vec<Option<LinkId>>, Change);

fn position(change: &Change) -> Option<(i64, i64)> {
    Some((change.seq, change.nonce))
}

pub fn start(purge: &Purge, store: &Store, outbound: &Arc<Outbound>, jobs: &Jobs) {
    // Each on its own, so that one which is down holds no other up.
    for (index, url) in purge.urls.iter().enumerate() {
        let host = Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default();
        let label = if index == 0 { host } else { format!("{host} ({})", index + 1) };
        let purger = Purger {
            store: store.clone(),
            outbound: outbound.clone(),
            purge: purge.clone(),
            url: url.clone(),
            cache: index,
            urgent_through: Mutex::default(),
            dependency: store.dependencies.register(DependencyKind::EdgePurge, label),
        };
        jobs.scheduled("edge purge", POLL, &Arc::new(purger), Purger::run);
    }
}

impl Purger {
    async fn run(self: Arc<Self>) -> Result<()> {
        let mut conn = self.store.read().await?;
        let (done, newest) = (conn.purge_position(self.cache).await?, conn.newest_change().await?);
        if done == position(&newest) {
            return Ok(());
        }
        let (links, reached) = self.next_round(&mut conn, done, newest).await?.unwrap_or((vec![None], newest));
        drop(conn);

        // First the nodes, or the cache would fetch the old answer again.
        self.store.wait_until_enforced(newest.seq).await;
        tokio::time::sleep(IN_FLIGHT).await;
        let keys: Vec<String> = links.into_iter().map(purge_key).collect();
        self.dependency.record(self.purge_all(&keys).await).context("the purge failed")?;
        *self.urgent_through.lock() = newest.seq;
        let mut tx = self.store.begin().await?;
        tx.set_purge_position(self.cache, reached).await?;
        Ok(tx.commit().await?)
    }

    /// `None` if everything must go.
    async fn next_round(&self, conn: &mut Conn, done: Option<(i64, i64)>, newest: Change) -> Result<Option<Round>> {
        let from = done.map_or(0, |(seq, _)| seq);
        let mut page = conn.changes_from(from, PAGE + 1).await?;
        page.retain(|change| change.seq <= newest.seq);
        // If our place is not in the feed, it was restored or pruned, and anything may have changed.
        let [ours, .., last] = &page[..] else { return Ok(None) };
        if position(ours) != done || newest.seq - from > MOST_WAITING {
            return Ok(None);
        }
        let after = from.max(*self.urgent_through.lock());
        let urgent = conn.urgent_changes(after, MOST_URGENT + 1).await?;
        let mut seen = BTreeSet::new();
        let waiting = urgent.iter().filter(|change| change.seq <= newest.seq).chain(&page[1..]);
        let links: Vec<Option<LinkId>> =
            waiting.map(|change| change.link_id).filter(|link| seen.insert(*link)).collect();
        Ok((urgent.len() <= MOST_URGENT && !links.contains(&None)).then_some((links, *last)))
    }

    async fn purge_all(&self, keys: &[String]) -> Result<()> {
        let per_request = if self.purge.format == PurgeFormat::Cloudflare { CLOUDFLARE_TAGS } else { 1 };
        let requests: Vec<_> = keys.chunks(per_request).map(|keys| self.purge(keys).boxed()).collect();
        stream::iter(requests).buffer_unordered(REQUESTS_AT_ONCE).try_collect().await
    }

    async fn purge(&self, keys: &[String]) -> Result<()> {
        let url = self.url.replace("{key}", &keys.concat()).parse()?;
        // A redirect would turn it into a GET, which succeeds and purges nothing.
        let request = self.outbound.request(Target::ConfiguredNoRedirects, self.purge.method.clone(), url)?;
        let request = match self.purge.format {
            PurgeFormat::SurrogateKey => request.header("surrogate-key", keys.concat()),
            PurgeFormat::Cloudflare => {
                request.header(CONTENT_TYPE, "application/json").body(json!({"tags": keys}).to_string())
            }
        };
        let sent = request.headers(self.purge.header.clone().into_iter().collect()).send().await;
        let reply = read_body(sent.map_err(OutboundError::from)?, MAX_REPLY_MIB).await?;
        if self.purge.format == PurgeFormat::Cloudflare {
            let reply: Value = serde_json::from_slice(&reply).context("its reply cannot be read")?;
            ensure!(reply["success"] == true, "it refused: {:.300}", reply["errors"].to_string());
        }
        Ok(())
    }
}
