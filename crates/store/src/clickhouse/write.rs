//! Appending batches, and a fold's reads and writes. Each can be repeated, or arrive late, without harm.

use std::{collections::HashMap, time::Duration};

use jiff::civil::Date;
use linkwren_domain::ids::LinkId;

use super::{ClickHouse, LONG, USUAL, list, read::MOST_LINKS, row_binary::Insert};
use crate::{
    analytics::{DailyRollup, Fold},
    db::{Result, sql::day_number},
};

/// For the statement that copies a whole day.
const LONGEST_REPLACEMENT: Duration = Duration::from_secs(3600);
/// A batch that the primary does not list is dropped after this. Until then it may be on its way there, or being read.
const UNLISTED_KEPT_SECS: u32 = 600;
/// The same for a rebuild's, which takes long to write.
const REBUILD_KEPT_SECS: u32 = 86_400;
const MOST_DROPPED: usize = 2000;

/// One link's part of a batch.
pub struct Increment {
    pub link: LinkId,
    /// How the link's clicks and bots change. Only in a rebuild's batch are these not the rollup's own.
    pub added: (i64, i64),
    pub rollup: DailyRollup,
}

impl Fold {
    fn rest(&self) -> String {
        format!("batch IN {} AND link > {}", list(&self.batches), self.after)
    }
}

impl ClickHouse {
    /// An id for a batch. A rebuild's is negative.
    pub fn new_batch(is_rebuild: bool) -> i64 {
        rand::random_range(1..i64::MAX) * if is_rebuild { -1 } else { 1 }
    }

    /// Each row has a link, how its clicks and bots change, and a rollup. They count only once the primary lists the batch.
    pub async fn append<'a>(
        &self,
        batch: i64,
        rows: impl IntoIterator<Item = (LinkId, (i64, i64), &'a DailyRollup)>,
    ) -> Result<()> {
        let mut insert = Insert::new("increments");
        for (link, (clicks, bots), rollup) in rows {
            let bytes = (rollup.visitors.len() + rollup.detail.len()) as i64;
            insert.row(&[batch, link.0, clicks, bots, bytes], rollup);
        }
        self.send(insert.0, LONG).await.map(drop)
    }

    /// The next links of a fold, in order, each with the bytes of its increments.
    pub async fn links_to_fold(&self, fold: &Fold, limit: usize) -> Result<Vec<(LinkId, i64)>> {
        let rest = fold.rest();
        let query =
            format!("SELECT link, sum(bytes) FROM increments WHERE {rest} GROUP BY link ORDER BY link LIMIT {limit}");
        self.select(&query, LONG, |row| Ok((row.link()?, row.number()?))).await
    }

    /// As far as a link, in no order.
    pub async fn increments(&self, fold: &Fold, until: LinkId) -> Result<Vec<Increment>> {
        let query = format!(
            "SELECT link, added_clicks, added_bots, clicks, bots, visitors, detail FROM increments
            WHERE {} AND link <= {until}",
            fold.rest()
        );
        self.select(&query, LONG, |row| {
            Ok(Increment { link: row.link()?, added: (row.number()?, row.number()?), rollup: row.rollup()? })
        })
        .await
    }

    /// The rollups that those increments belong to, with their versions.
    pub async fn rollups_to_fold(&self, fold: &Fold, until: LinkId) -> Result<HashMap<LinkId, (DailyRollup, i64)>> {
        let (day, rest) = (day_number(fold.day), fold.rest());
        let condition =
            format!("day = {day} AND link IN (SELECT link FROM increments WHERE {rest} AND link <= {until})");
        let stored = self.stored(&condition, LONG).await?;
        Ok(stored.into_iter().map(|(link, _, rollup, version)| (link, (rollup, version))).collect())
    }

    /// Their clicks and bots on a day.
    pub async fn counts_on(&self, day: Date, links: &[LinkId]) -> Result<HashMap<LinkId, (i64, i64)>> {
        let mut counts = HashMap::new();
        for links in links.chunks(MOST_LINKS) {
            let query = format!(
                "SELECT link, argMax(clicks, version), argMax(bots, version) FROM rollups
                WHERE day = {} AND link IN {} GROUP BY link",
                day_number(day),
                list(links)
            );
            counts.extend(self.select(&query, LONG, |row| Ok((row.link()?, (row.number()?, row.number()?)))).await?);
        }
        Ok(counts)
    }

    pub async fn save_rollups<'a>(
        &self,
        version: i64,
        rows: impl IntoIterator<Item = (LinkId, Date, &'a DailyRollup)>,
    ) -> Result<()> {
        let mut insert = Insert::new("rollups");
        rows.into_iter().for_each(|(link, day, rollup)| insert.row(&[link.0, day_number(day), version], rollup));
        self.send(insert.0, LONG).await.map(drop)
    }

    /// Puts a rebuild's rollups in place, all at one instant.
    pub async fn replace_day(&self, fold: &Fold) -> Result<()> {
        let (staged, day) = (format!("staged_{}", rand::random::<u64>()), day_number(fold.day));
        let steps = [
            // Not replicated, even if the rollups are.
            format!(
                "CREATE TABLE {staged} AS rollups ENGINE = ReplacingMergeTree(version) PARTITION BY intDiv(day, 10)
                ORDER BY (link, day) SETTINGS index_granularity = 256"
            ),
            format!(
                "INSERT INTO {staged} SELECT link, toInt64({day}), toUInt64({}), clicks, bots, visitors, detail
                FROM increments WHERE {}",
                fold.number,
                fold.rest()
            ),
            format!("ALTER TABLE rollups ATTACH PARTITION {} FROM {staged}", day / 10),
            format!("DROP TABLE {staged}"),
        ];
        for statement in steps {
            self.send(statement, LONGEST_REPLACEMENT).await?;
        }
        Ok(())
    }

    /// Batches that are old enough to be dropped, unless the primary lists them.
    pub async fn old_batches(&self) -> Result<Vec<i64>> {
        let query = format!(
            "SELECT toInt64(partition) AS batch FROM system.parts
            WHERE database = currentDatabase() AND table = 'increments' AND active GROUP BY batch
            HAVING max(modification_time) < now() - if(batch < 0, {REBUILD_KEPT_SECS}, {UNLISTED_KEPT_SECS})
            LIMIT {MOST_DROPPED}"
        );
        self.select(&query, USUAL, |row| row.number()).await
    }

    /// Also the tables of replacements that were cut short.
    pub async fn drop_batches(&self, batches: &[i64]) -> Result<()> {
        for batch in batches {
            self.send(format!("ALTER TABLE increments DROP PARTITION {batch}"), LONG).await?;
        }
        let query = format!(
            "SELECT name FROM system.tables WHERE database = currentDatabase() AND match(name, '^staged_[0-9]+$')
            AND metadata_modification_time < now() - {REBUILD_KEPT_SECS}"
        );
        for name in self.select(&query, USUAL, |row| row.bytes()).await? {
            self.send([b"DROP TABLE ", &name[..]].concat(), LONG).await?;
        }
        Ok(())
    }
}
