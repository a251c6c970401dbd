//! Counting: each flush writes one row for each link and day that was touched, and one for each of their workspaces.
//! With ClickHouse it appends a batch, and a fold does the rest.

pub(super) mod append;
mod backlog;
pub(super) mod fold;
pub(super) mod imported;
pub(super) mod pending;
mod runs;
pub(super) mod workspaces;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::civil::Date;
use linkwren_domain::ids::LinkId;
use linkwren_store::{ClickHouse, DailyRollup, Lock, Store, StoreError, Tx};

use self::{backlog::Backlog, pending::Chunk, workspaces::LinkRollups};
use crate::{
    calendar::Calendar,
    drops::Drops,
    error::Result,
    event::Batch,
    rollup::{LINK_CAPS, RollupSum},
};

/// Written back to back, chunks would leave neither SQLite's writer nor the processor to anything else.
const REST_PER_WORK: u32 = 3;
const SUMMED_AT_ONCE: usize = 32;
/// Each commit writes the same pages of the indexes again, but link creation gets its turn at SQLite's writer only
/// between two of them.
const CHUNKS_PER_TRANSACTION: u32 = 4;

pub(crate) struct RollupWriter {
    store: Store,
    backlog: Arc<Backlog>,
}

impl RollupWriter {
    pub fn new(store: Store, calendar: Calendar, drops: Arc<Drops>) -> Self {
        Self { store, backlog: Arc::new(Backlog::new(calendar, drops)) }
    }

    pub fn accept(&self, batch: &Batch) {
        self.backlog.accept(batch);
    }

    /// The chunks that are ready to be written. With any, a flush should come early.
    pub fn waiting(&self) -> u32 {
        self.backlog.chunks()
    }

    /// Writes what an earlier flush left, and then what has come since. One runs at a time.
    pub async fn flush(&self) -> Result<()> {
        self.flush_gently(Duration::ZERO).await.map(drop)
    }

    /// Like [`Self::flush`], but rests between transactions, for `most_rest` in all. Returns how long it rested.
    pub async fn flush_gently(&self, most_rest: Duration) -> Result<Duration> {
        self.write_waiting(Duration::ZERO).await?;
        self.off_the_runtime(Backlog::sort).await?;
        self.write_waiting(most_rest).await
    }

    async fn off_the_runtime(&self, work: fn(&Backlog)) -> Result<()> {
        let backlog = self.backlog.clone();
        Ok(tokio::task::spawn_blocking(move || work(&backlog)).await?)
    }

    /// The events that no flush has written.
    pub fn abandon(&self) -> u64 {
        self.backlog.sort();
        self.backlog.seal(usize::MAX);
        std::iter::from_fn(|| self.backlog.remove_oldest()).sum()
    }

    async fn write_waiting(&self, most_rest: Duration) -> Result<Duration> {
        let mut rested = Duration::ZERO;
        if let Some(clickhouse) = self.store.clickhouse() {
            self.off_the_runtime(|backlog| backlog.seal(usize::MAX)).await?;
            return self.append_sealed(clickhouse).await.map(|()| rested);
        }
        while self.backlog.chunks() > 0 {
            if self.backlog.nth_oldest(0).is_none() {
                self.off_the_runtime(|backlog| backlog.seal(SUMMED_AT_ONCE)).await?;
            }
            let (began, written) = (Instant::now(), self.write_oldest().await?);
            (0..written).for_each(|_| _ = self.backlog.remove_oldest());
            let share = (most_rest.saturating_sub(rested) * written).checked_div(self.backlog.chunks());
            let share = share.unwrap_or_default().min(most_rest.saturating_sub(rested));
            let rest = share.min(began.elapsed() * REST_PER_WORK);
            if !rest.is_zero() {
                tokio::time::sleep(rest).await;
                rested += rest;
            }
        }
        Ok(rested)
    }

    async fn append_sealed(&self, clickhouse: &ClickHouse) -> Result<()> {
        let chunks = self.backlog.waiting();
        let ids: Vec<i64> = chunks.iter().map(|chunk| chunk.id).collect();
        while let Some(new) = append::unclaimed(&self.store, &ids).await? {
            let chunks = chunks.iter().map(Arc::as_ref).filter(|chunk| new.binary_search(&chunk.id).is_ok());
            if append::append(&self.store, clickhouse, &new, &Vec::from_iter(chunks)).await? {
                break;
            }
        }
        ids.iter().for_each(|_| _ = self.backlog.remove_oldest());
        Ok(())
    }

    /// Returns how many chunks it wrote.
    async fn write_oldest(&self) -> Result<u32> {
        let (mut tx, mut written) = (self.store.begin_with(Lock::Rollups).await?, 0);
        for chunk in (0..CHUNKS_PER_TRANSACTION).map_while(|older| self.backlog.nth_oldest(older)) {
            write(&mut tx, &chunk).await?;
            written += 1;
        }
        Ok(tx.commit().await.map(|()| written)?)
    }
}

async fn write(tx: &mut Tx, chunk: &Chunk) -> Result<()> {
    let ledger = tx.click_day(chunk.day).await?;
    if ledger.fold > 0 {
        return Err(StoreError::InClickHouse.into());
    }
    // A rebuild has counted the archive up to its mark, so these may be in already. If some are not, the archive
    // will turn out to hold more than the rollups, and the day is rebuilt again.
    let rebuilt = ledger.rebuilt_through.is_some_and(|mark| chunk.earliest.as_millisecond() <= mark);
    if tx.claim_batches(&[chunk.id]).await? && !rebuilt {
        add_to_rollups(tx, chunk.day, &chunk.rows).await?;
        tx.add_traffic(chunk.earliest, &chunk.busiest).await?;
    }
    Ok(())
}

/// Those of the links, which come in the order of their ids, and of their workspaces.
async fn add_to_rollups(tx: &mut Tx, day: Date, added: &[(LinkId, DailyRollup)]) -> Result<()> {
    let stored = tx.rollups_on(day, &Vec::from_iter(added.iter().map(|(link, _)| *link))).await?;
    let mut sum = RollupSum::new(LINK_CAPS);
    let rows = added
        .iter()
        .map(|(link, new)| (*link, stored.get(link).map_or_else(|| new.clone(), |old| sum.only([old, new]))));
    let members = tx.save_rollups(day, &stored, rows.collect()).await?;
    Ok(workspaces::add(tx, day, &members, added, LinkRollups::AtHand).await?)
}
