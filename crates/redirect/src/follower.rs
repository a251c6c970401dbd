//! Following the change feed, and telling the other nodes how far this one has got.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use linkwren_store::{Result, Store, StoreError};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{caches::Caches, domains::KnownDomains, lookalikes::Lookalikes, resolver::Resolver};

const POLL: Duration = Duration::from_millis(200);
const LONGEST_POLL: Duration = Duration::from_millis(1500);
const PAGE: usize = 2000;
const HEARTBEAT: Duration = Duration::from_secs(3);

/// Keeps the resolver's caches true. It never returns.
pub async fn follow(resolver: Arc<Resolver>) {
    let (mut lost, mut lookalikes) = (false, Lookalikes::new());
    loop {
        // A failure counts from its end, so a process that was frozen during an attempt tries again before believing it.
        let began = Instant::now();
        let outcome = timeout(LONGEST_POLL, poll(&resolver, &mut lookalikes)).await.unwrap_or(Err(StoreError::Silent));
        if outcome.is_err() && began.elapsed() < 2 * LONGEST_POLL {
            resolver.feed_health.failed();
        }
        match outcome {
            Err(error) if !lost => {
                lost = true;
                tracing::error!(%error, "lost the change feed; cached links keep their last known answer");
            }
            Ok(()) if lost => {
                lost = false;
                tracing::info!("following the change feed again");
            }
            _ => {}
        }
        let _ = timeout(POLL, resolver.store.published_locally()).await;
    }
}

async fn poll(resolver: &Resolver, lookalikes: &mut Lookalikes) -> Result<()> {
    let asked = Instant::now();
    let mut conn = resolver.store.read_for_feed().await?;
    let caches = resolver.caches.load_full();
    let position = caches.position();
    let changes = conn.changes_from(position.seq, PAGE).await?;
    // If our own entry is not the first, the feed was restored from a copy or pruned past us.
    let is_continuous = changes.first() == Some(&position);
    if !is_continuous {
        *lookalikes = Lookalikes::new();
    }
    if !(is_continuous && changes.len() < PAGE && changes.iter().skip(1).all(|change| caches.apply(*change))) {
        let (newest, known) = (conn.newest_change().await?, resolver.domains.load_full());
        // Before the caches, so that the new ones hold nothing that was found by the old domains.
        if conn.domains_version().await? != known.table.version {
            let table = conn.domain_table(&known.table.main().host).await?;
            resolver.domains.store(Arc::new(KnownDomains::new(table)));
        }
        resolver.caches.store(Arc::new(Caches::new(newest)));
        tokio::task::spawn_blocking(move || drop(caches));
    }
    let seq = resolver.caches.load().position().seq;
    // Before the position is reported, since an import returns on the strength of that.
    let knows_imports = lookalikes.catch_up(&mut conn, seq).await?;
    match conn.counter().await?.filter(|_| knows_imports) {
        Some(counter) => {
            resolver.scanner.observe(counter, conn.now().await?.as_millisecond(), asked, lookalikes.codes.clone());
        }
        None => resolver.scanner.switch_off(),
    }
    resolver.store.set_followed(seq);
    resolver.feed_health.caught_up(asked);
    Ok(())
}

/// Writes this node's position whenever it moves, and as a heartbeat. It is apart from [`follow`] so that a slow
/// write never holds up a takedown.
pub async fn report_position(store: Store, node: String, stop: CancellationToken) {
    let mut followed = store.followed();
    let reporting = async {
        loop {
            let seq = followed.borrow_and_update().unwrap_or_default();
            if let Err(error) = report(&store, &node, Some(seq)).await {
                tracing::debug!(%error, "cannot report this node's position");
                sleep(POLL * 2).await;
                continue;
            }
            let _ = timeout(HEARTBEAT, followed.changed()).await;
        }
    };
    stop.run_until_cancelled(reporting).await;
    // So that nobody waits for a node that has left.
    let _ = timeout(LONGEST_POLL, report(&store, &node, None)).await;
}

/// `None` takes the node off the list.
pub async fn report(store: &Store, node: &str, seq: Option<i64>) -> Result<()> {
    let mut tx = store.begin().await?;
    match seq {
        Some(seq) => tx.report_node(node, seq).await?,
        None => tx.remove_node(node).await?,
    }
    tx.commit().await
}
