use linkwren_domain::counter::Counter;

use crate::{Conn, Result, Tx, sql::sql};

impl Conn {
    /// `None` until the counter is first used.
    pub async fn counter(&mut self) -> Result<Option<Counter>> {
        let row = sql!("SELECT next_value, alive_at FROM counter").optional(self).await?;
        Ok(row.map(|(next, alive_at)| Counter { next, alive_at }))
    }
}

impl Tx {
    pub async fn save_counter(&mut self, counter: Counter) -> Result<()> {
        sql!(
            "INSERT INTO counter (id, next_value, alive_at) VALUES (1, $1, $2)
             ON CONFLICT (id) DO UPDATE SET next_value = $1, alive_at = $2",
            counter.next,
            counter.alive_at,
        )
        .run(self)
        .await
        .map(drop)
    }
}
