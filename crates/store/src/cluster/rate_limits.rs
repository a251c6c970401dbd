//! Allowances that all nodes draw on, by the generic cell rate algorithm and the database's clock.

use std::time::Duration;

use crate::db::{Conn, Pools, Result, Store, sql::sql};

impl Store {
    /// On SQLite there is one process, which can keep them in memory.
    pub fn shares_rate_limits(&self) -> bool {
        matches!(self.pools, Pools::Postgres { .. })
    }
}

impl Conn {
    /// Takes one of `count` for each `period` and says how many are left, or else says how long it is until there is one.
    pub async fn take_allowance(
        &mut self,
        digest: &[u8],
        count: u32,
        period: Duration,
    ) -> Result<Result<u32, Duration>> {
        // An allowance that is more than a period from whole dates from before the clock was set back.
        let take = "WITH clock AS (SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT) AS now),
            taken AS (
                INSERT INTO rate_limits AS r SELECT $1, now + $2 FROM clock ON CONFLICT (digest) DO UPDATE
                SET whole_at = CASE WHEN r.whole_at > excluded.whole_at + 2 * $3 THEN excluded.whole_at
                    ELSE GREATEST(r.whole_at + $2, excluded.whole_at) END
                WHERE r.whole_at + 2 * $2 - excluded.whole_at NOT BETWEEN $3 + 1 AND 2 * ($3 + $2)
                RETURNING whole_at
            )
            SELECT ($3 - (SELECT whole_at FROM taken) + now) / $2 AS remaining,
                COALESCE((SELECT whole_at FROM rate_limits WHERE digest = $1) + $2 - $3 - now, $2) AS wait FROM clock";
        let period = i64::try_from(period.as_micros()).unwrap_or_default();
        let (remaining, wait): (Option<i64>, i64) =
            sql!(take, digest, (period / i64::from(count.max(1))).max(1), period)
                .one(self, |row| Ok((row.get("remaining")?, row.get("wait")?)))
                .await?;
        let remaining = remaining.map(|left| u32::try_from(left).unwrap_or_default());
        Ok(remaining.ok_or(Duration::from_micros(wait.max(1).unsigned_abs())))
    }

    pub async fn restore_allowance(&mut self, digest: &[u8]) -> Result<()> {
        sql!("DELETE FROM rate_limits WHERE digest = $1", digest).run(self).await.map(drop)
    }
}
