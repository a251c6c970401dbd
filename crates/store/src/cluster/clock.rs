//! The record of the database's clock.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::clock::ClockRecord;

use crate::db::{Conn, Lock, Result, Row, Store, Tx, sql::sql};

fn record(row: &Row) -> Result<ClockRecord> {
    Ok(ClockRecord { seen_at: row.get("seen_at")?, skew: SignedDuration::from_millis(row.get("skew")?) })
}

impl Conn {
    /// As of now, whether or not that has been written yet.
    pub async fn clock(&mut self) -> Result<ClockRecord> {
        let last = sql!("SELECT seen_at, skew FROM clock").optional(self, record).await?;
        let now = Timestamp::from_millisecond(self.now().await?.as_millisecond()).unwrap_or_default();
        Ok(last.map_or(ClockRecord { seen_at: now, skew: SignedDuration::ZERO }, |last| last.at(now)))
    }
}

impl Tx {
    /// Writes the present reading. If it is `confirmed`, all leaps so far are believed.
    pub async fn record_clock(&mut self, confirmed: bool) -> Result<()> {
        self.lock(Lock::Counter).await?;
        let ClockRecord { seen_at, skew } = self.clock().await?;
        let skew = if confirmed { 0 } else { skew.as_millis() as i64 };
        let row = [("id", 1_i64.into()), ("seen_at", seen_at.into()), ("skew", skew.into())];
        self.upsert("clock", "id", &[], [row]).run(self).await.map(drop)
    }
}

impl Store {
    /// The time to go by in removing anything. It is never later than this machine's or the database's.
    pub async fn vouched_time(&self) -> Result<Timestamp> {
        Ok(self.read().await?.clock().await?.vouched().min(Timestamp::now()))
    }
}
