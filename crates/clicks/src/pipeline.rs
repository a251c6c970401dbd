use std::{collections::BTreeMap, sync::Arc, time::Duration};

use jiff::{civil::Date, tz::TimeZone};
use linkwren_domain::{link::LinkId, stats::DayCount};
use linkwren_store::{Lock, Store};
use tokio_util::sync::CancellationToken;

use crate::Buffer;

type Counts = BTreeMap<(LinkId, Date), i64>;

/// Moves clicks from the buffer into per-day counts every second, and once more when told to stop.
pub async fn run(buffer: Arc<Buffer>, store: Store, zone: TimeZone, stop: CancellationToken) {
    let (mut id, mut counts) = (0, Counts::new());
    let mut stopping = false;
    while !stopping {
        stopping = stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await.is_none();
        // A failed write is repeated as it was, under the same id, so it counts once.
        if counts.is_empty() {
            id = rand::random();
            for (link, at) in buffer.drain() {
                *counts.entry((link, zone.to_datetime(at).date())).or_default() += 1;
            }
        }
        if !counts.is_empty() {
            match write(&store, id, &counts).await {
                Ok(()) => counts.clear(),
                Err(error) => tracing::warn!(%error, "clicks are waiting for the database"),
            }
        }
    }
}

async fn write(store: &Store, id: i64, counts: &Counts) -> linkwren_store::Result<()> {
    let mut tx = store.begin_with(Lock::Rollups).await?;
    if tx.claim_batch(id).await? {
        for (&(link, day), &clicks) in counts {
            tx.add_clicks(link, DayCount { day, clicks, bots: 0 }).await?;
        }
    }
    tx.commit().await
}
