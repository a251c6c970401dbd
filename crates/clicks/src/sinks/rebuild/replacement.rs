//! Puts rebuilt rollups in the place of a day's old ones: in the database a few links at a time, and in ClickHouse all
//! at once. A link whose rollup holds more than the archive is left alone.

use std::time::Duration;

use jiff::{Timestamp, civil::Date};
use linkwren_domain::ids::LinkId;
use linkwren_store::{ClickDay, ClickHouse, DailyRollup, Lock, Store, Tx};

use crate::{
    error::{ClickError, Result},
    rollup::RollupBuilder,
    sinks::rollups::{fold::fold_day, pending::CHUNK, workspaces},
};

const ROWS_PER_APPEND: usize = 50_000;
/// While another process is at the same fold.
const FOLD_PAUSE: Duration = Duration::from_millis(500);

type Builder = (LinkId, Box<RollupBuilder>);

pub(super) struct Replacement<'a> {
    store: &'a Store,
    day: Date,
    /// The day's events, as long as nothing but this changes them.
    counted: i64,
    /// The day's last fold, likewise.
    fold: i64,
    /// ClickHouse has lost clicks that the totals have. What comes back must not be added to them again.
    is_recovery: bool,
    batch: i64,
}

fn links_of(builders: &[Builder]) -> Vec<LinkId> {
    builders.iter().map(|(link, _)| *link).collect()
}

/// `events` gives a link's clicks and bots so far.
fn whole(builders: &mut [Builder], events: impl Fn(&LinkId) -> i64) -> Vec<(LinkId, DailyRollup)> {
    let whole = builders.iter_mut().filter(|(link, builder)| builder.events() >= events(link));
    whole.map(|(link, builder)| (*link, builder.build())).collect()
}

impl<'a> Replacement<'a> {
    pub async fn new(store: &'a Store, day: Date, ClickDay { counted, fold, .. }: ClickDay) -> Result<Self> {
        let is_recovery = match store.clickhouse() {
            Some(clickhouse) => clickhouse.events_on(day).await? < counted,
            None => false,
        };
        Ok(Self { store, day, counted, fold, is_recovery, batch: ClickHouse::new_batch(true) })
    }

    /// `latest` is the time of the archive's last event. Returns how many links were left alone.
    pub async fn add(&mut self, mut builders: Vec<Builder>, latest: Timestamp) -> Result<usize> {
        let (mut replaced, clickhouse) = (0, self.store.clickhouse());
        for builders in builders.chunks_mut(clickhouse.map_or(CHUNK, |_| ROWS_PER_APPEND)) {
            replaced += match clickhouse {
                Some(clickhouse) => self.append(clickhouse, builders).await?,
                None => self.save(builders, latest).await?,
            };
        }
        Ok(builders.len() - replaced)
    }

    pub async fn finish(self, latest: Timestamp) -> Result<()> {
        let Some(clickhouse) = self.store.clickhouse() else { return Ok(()) };
        let mut tx = self.begin(latest).await?;
        tx.list_batch(self.batch, self.day, latest).await?;
        tx.open_fold(self.day).await?;
        tx.commit().await?;
        loop {
            fold_day(self.store, clickhouse, self.day).await?;
            if !self.store.read().await?.listed_batches().await?.contains(&self.batch) {
                return Ok(());
            }
            tokio::time::sleep(FOLD_PAUSE).await;
        }
    }

    async fn begin(&self, latest: Timestamp) -> Result<Tx> {
        let (mut tx, day) = (self.store.begin_with(Lock::Rollups).await?, self.day);
        let ledger = tx.click_day(day).await?;
        if (ledger.counted, ledger.fold) != (self.counted, self.fold) || tx.fold(day).await?.is_some() {
            return Err(ClickError::Other(format!(
                "clicks for {day} arrived while it was being rebuilt; try again later"
            )));
        }
        tx.mark_rebuilt(day, latest).await?;
        Ok(tx)
    }

    async fn save(&mut self, builders: &mut [Builder], latest: Timestamp) -> Result<usize> {
        let mut tx = self.begin(latest).await?;
        let stored = tx.rollups_on(self.day, &links_of(builders)).await?;
        let rows = whole(builders, |link| stored.get(link).map_or(0, |old| old.clicks + old.bots));
        let (replaced, members) = (rows.len(), tx.save_rollups(self.day, &stored, rows).await?);
        workspaces::outdate(&mut tx, self.day, &members).await?;
        self.counted = tx.click_day(self.day).await?.counted;
        tx.commit().await?;
        Ok(replaced)
    }

    async fn append(&self, clickhouse: &ClickHouse, builders: &mut [Builder]) -> Result<usize> {
        let stored = clickhouse.counts_on(self.day, &links_of(builders)).await?;
        let before = |link: &LinkId| stored.get(link).copied().unwrap_or_default();
        let rows = whole(builders, |link| before(link).0 + before(link).1);
        let mut changes = Vec::new();
        for (link, new) in &rows {
            let added =
                if self.is_recovery { (0, 0) } else { (new.clicks - before(link).0, new.bots - before(link).1) };
            changes.push((*link, added, new));
        }
        clickhouse.append(self.batch, changes).await?;
        Ok(rows.len())
    }
}
