use linkwren_domain::links::{cipher::CodeCipher, counter::Counter};

use crate::db::{Conn, Result, Store, Tx, sql::sql};

impl Conn {
    /// `None` until the counter is first used.
    pub async fn counter(&mut self) -> Result<Option<Counter>> {
        sql!("SELECT next_value, alive_at FROM counter")
            .first(self, |row| Ok(Counter { next: row.get("next_value")?, alive_at: row.get("alive_at")? }))
            .await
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

impl Store {
    pub async fn code_cipher(&self) -> Result<CodeCipher> {
        // The counter comes first: a copy with the key but no counter could not tell how long it has lain idle.
        if self.read().await?.counter().await?.is_none() {
            let mut tx = self.begin().await?;
            let now = tx.now().await?;
            sql!("INSERT INTO counter (id, next_value, alive_at) VALUES (1, 1, $1) ON CONFLICT DO NOTHING", now)
                .run(&mut tx)
                .await?;
            tx.commit().await?;
        }
        Ok(CodeCipher::new(&self.secret("codes").await?))
    }
}
