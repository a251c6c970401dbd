use jiff::Timestamp;

use crate::db::{Conn, Result, Tx, sql::sql};

impl Conn {
    /// The session's data, and its expiry in Unix milliseconds.
    pub async fn session(&mut self, id_hash: &[u8], now: Timestamp) -> Result<Option<(String, i64)>> {
        sql!("SELECT data, expires_at FROM sessions WHERE id_hash = $1 AND expires_at > $2", id_hash, now)
            .optional(self, |row| Ok((row.get("data")?, row.get("expires_at")?)))
            .await
    }
}

impl Tx {
    pub async fn insert_session(&mut self, id_hash: &[u8], data: String, expires_at: i64) -> Result<()> {
        sql!("INSERT INTO sessions (id_hash, data, expires_at) VALUES ($1, $2, $3)", id_hash, data, expires_at)
            .run(self)
            .await
            .map(drop)
    }

    /// Never inserts, so a request that was in flight cannot bring back a session that has ended.
    pub async fn update_session(&mut self, id_hash: &[u8], data: String, expires_at: i64) -> Result<()> {
        sql!("UPDATE sessions SET data = $2, expires_at = $3 WHERE id_hash = $1", id_hash, data, expires_at)
            .run(self)
            .await
            .map(drop)
    }

    pub async fn delete_session(&mut self, id_hash: &[u8]) -> Result<()> {
        sql!("DELETE FROM sessions WHERE id_hash = $1", id_hash).run(self).await.map(drop)
    }
}
