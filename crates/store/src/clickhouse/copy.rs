//! Bringing along the rollups that were counted before ClickHouse. The primary keeps its own.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use linkwren_domain::ids::LinkId;

use crate::{
    analytics::{DailyRollup, link_day},
    db::{Conn, Result, Store, StoreError, sql::sql},
};

/// The number of events that had been counted when the last copy began.
const COPIED: &str = "events_copied";
const PAGE_ROWS: usize = 2000;
const INSERT_BYTES: usize = 32 << 20;

impl Conn {
    async fn events_counted(&mut self) -> Result<i64> {
        sql!("SELECT CAST(COALESCE(SUM(counted), 0) AS BIGINT) FROM click_days").number(self).await
    }

    /// Whether ClickHouse has all that was counted here. No fold begins until it does.
    pub async fn is_copied(&mut self) -> Result<bool> {
        Ok(self.has_folded().await?
            || self.option(COPIED).await?.and_then(|events| events.parse().ok()).unwrap_or(0)
                == self.events_counted().await?)
    }
}

impl Store {
    pub(super) async fn note_copied(&self, events: i64) -> Result<()> {
        let mut tx = self.begin().await?;
        tx.set_option(COPIED, &events.to_string()).await?;
        tx.commit().await
    }

    /// Returns the number of rollups. It can be repeated at any time: its versions are in seconds, and a fold's in milliseconds.
    pub async fn copy_to_clickhouse(&self) -> Result<usize> {
        let clickhouse = self.clickhouse().ok_or_else(|| StoreError::Open("`clickhouse_url` is not set".to_owned()))?;
        clickhouse.create_tables().await?;
        let (events, version) = (self.read().await?.events_counted().await?, Timestamp::now().as_second());
        // ClickHouse takes only so many partitions in one insert.
        let mut years = BTreeMap::<i16, Vec<(LinkId, Date, DailyRollup)>>::new();
        let (mut after, mut bytes, mut copied) = ((LinkId(i64::MIN), Date::ZERO), 0, 0);
        loop {
            let query = "SELECT * FROM rollups WHERE (link_id, day) > ($1, $2) ORDER BY link_id, day LIMIT $3";
            let page = sql!(query, after.0, after.1, PAGE_ROWS).all(&mut self.read().await?, link_day).await?;
            let is_last = page.len() < PAGE_ROWS;
            for (link, day, rollup) in page {
                (after, copied) = ((link, day), copied + 1);
                bytes += 100 + rollup.visitors.len() + rollup.detail.len();
                years.entry(day.year()).or_default().push((link, day, rollup));
            }
            if is_last || bytes > INSERT_BYTES {
                bytes = 0;
                for rows in std::mem::take(&mut years).into_values() {
                    clickhouse
                        .save_rollups(version, rows.iter().map(|(link, day, rollup)| (*link, *day, rollup)))
                        .await?;
                }
            }
            if is_last {
                return self.note_copied(events).await.map(|()| copied);
            }
        }
    }
}
