//! Putting clicks into ClickHouse, under no lock. Every attempt is a batch of its own, and counts only if the primary
//! lists it, which it does together with the claim of what it was made from. So a repeat, a kill and a time-out can each
//! leave a batch behind, but none that counts.

use std::collections::BTreeMap;

use jiff::civil::Date;
use linkwren_store::{ClickHouse, Store};

use super::pending::Chunk;
use crate::error::Result;

/// Those that are not counted yet, in order and once each, if there are any.
pub(in crate::sinks) async fn unclaimed(store: &Store, ids: &[i64]) -> Result<Option<Vec<i64>>> {
    if ids.is_empty() {
        return Ok(None);
    }
    store.check_clickhouse().await?;
    let claimed = store.read().await?.claimed_among(ids).await?;
    let mut new: Vec<i64> = ids.iter().copied().filter(|id| !claimed.contains(id)).collect();
    new.sort_unstable();
    new.dedup();
    Ok(Some(new).filter(|new| !new.is_empty()))
}

/// `chunks` hold the clicks of `claims`. Returns false, having counted nothing, if any of those was claimed meanwhile.
pub(in crate::sinks) async fn append(
    store: &Store,
    clickhouse: &ClickHouse,
    claims: &[i64],
    chunks: &[&Chunk],
) -> Result<bool> {
    let mut days = BTreeMap::<Date, (i64, Vec<&Chunk>)>::new();
    for chunk in chunks {
        days.entry(chunk.day).or_insert_with(|| (ClickHouse::new_batch(false), Vec::new())).1.push(chunk);
    }
    for (batch, chunks) in days.values() {
        let mut rows = Vec::new();
        for chunk in chunks {
            rows.extend(chunk.rows.iter().map(|(link, rollup)| (*link, (rollup.clicks, rollup.bots), rollup)));
        }
        clickhouse.append(*batch, rows).await?;
    }
    let mut tx = store.begin().await?;
    if !tx.claim_batches(claims).await? {
        return Ok(false);
    }
    for (day, (batch, chunks)) in days {
        tx.list_batch(batch, day, chunks.iter().map(|chunk| chunk.earliest).min().unwrap_or_default()).await?;
    }
    tx.commit().await?;
    Ok(true)
}
