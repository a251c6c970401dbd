//! The monitoring probe's link. It has a negative id, a code that no real link can have, and no listing, so nobody
//! sees it, and it is the one kind of row that is ever removed from `links`.

use jiff::{SignedDuration, Timestamp};

use crate::db::{Result, Store, sql::sql};

const ABANDONED_AFTER: SignedDuration = SignedDuration::from_mins(1);

impl Store {
    /// Returns its code.
    pub async fn create_probe(&self) -> Result<String> {
        let number = rand::random_range(1..i64::MAX);
        let (mut tx, code) = (self.begin().await?, format!("probe {number:x}"));
        let insert = "INSERT INTO links (id, code, destination, creator_id, created_at) VALUES ($1, $2, 'https://example.com/', 0, $3)";
        sql!(insert, -number, code.as_str(), Timestamp::now()).run(&mut tx).await?;
        tx.commit().await?;
        Ok(code)
    }

    /// Also any that a crash left behind.
    pub async fn remove_probe(&self, code: &str) -> Result<()> {
        let (mut tx, abandoned) = (self.begin().await?, Timestamp::now() - ABANDONED_AFTER);
        sql!("DELETE FROM links WHERE id < 0 AND (code = $1 OR created_at < $2)", code, abandoned).run(&mut tx).await?;
        tx.commit().await
    }
}
