//! Sessions, and the browsers that have had one.

use jiff::Timestamp;
use linkwren_domain::ids::AccountId;

use crate::db::{Conn, Result, Tx, sql::sql};

/// For each account. Beyond these, the oldest go.
const MOST_SESSIONS: usize = 100;
const MOST_BROWSERS: usize = 20;

impl Conn {
    /// Each with the hash of its id, and its data.
    pub async fn sessions_of(&mut self, account: AccountId) -> Result<Vec<(Vec<u8>, String)>> {
        let query = "SELECT id_hash, data FROM sessions WHERE account_id = $1 AND expires_at > $2 LIMIT $3";
        sql!(query, account, Timestamp::now(), MOST_SESSIONS)
            .all(self, |row| Ok((row.get("id_hash")?, row.get("data")?)))
            .await
    }

    pub async fn is_known_browser(&mut self, account: AccountId, secret_hash: &[u8]) -> Result<bool> {
        let query = "SELECT COUNT(*) FROM known_browsers WHERE account_id = $1 AND secret_hash = $2";
        Ok(sql!(query, account, secret_hash).number(self).await? > 0)
    }

    /// The session's data, and its expiry in Unix milliseconds.
    pub async fn session(&mut self, id_hash: &[u8], now: Timestamp) -> Result<Option<(String, i64)>> {
        sql!("SELECT data, expires_at FROM sessions WHERE id_hash = $1 AND expires_at > $2", id_hash, now)
            .optional(self, |row| Ok((row.get("data")?, row.get("expires_at")?)))
            .await
    }
}

impl Tx {
    pub async fn insert_session(
        &mut self,
        id_hash: &[u8],
        account: Option<AccountId>,
        data: String,
        expires_at: i64,
    ) -> Result<()> {
        let trim = "DELETE FROM sessions WHERE account_id = $1
            AND id_hash NOT IN (SELECT id_hash FROM sessions WHERE account_id = $1 ORDER BY expires_at DESC LIMIT $2)";
        sql!(trim, account, MOST_SESSIONS - 1).run(self).await?;
        let insert = "INSERT INTO sessions (id_hash, account_id, data, expires_at) VALUES ($1, $2, $3, $4)";
        sql!(insert, id_hash, account, data, expires_at).run(self).await.map(drop)
    }

    /// Never inserts, so a request that was in flight cannot bring back a session that has ended.
    pub async fn update_session(
        &mut self,
        id_hash: &[u8],
        account: Option<AccountId>,
        data: String,
        expires_at: i64,
    ) -> Result<()> {
        let update = "UPDATE sessions SET account_id = $2, data = $3, expires_at = $4 WHERE id_hash = $1";
        sql!(update, id_hash, account, data, expires_at).run(self).await.map(drop)
    }

    pub async fn remember_browser(&mut self, account: AccountId, secret_hash: &[u8]) -> Result<()> {
        let upsert = "INSERT INTO known_browsers (account_id, secret_hash, last_at) VALUES ($1, $2, $3)
            ON CONFLICT (account_id, secret_hash) DO UPDATE SET last_at = $3";
        sql!(upsert, account, secret_hash, Timestamp::now()).run(self).await?;
        let trim = "DELETE FROM known_browsers WHERE account_id = $1
            AND secret_hash NOT IN (SELECT secret_hash FROM known_browsers WHERE account_id = $1 ORDER BY last_at DESC LIMIT $2)";
        sql!(trim, account, MOST_BROWSERS).run(self).await.map(drop)
    }

    /// Or whoever once had the password would keep an allowance of guesses for each.
    pub(super) async fn forget_browsers(&mut self, account: AccountId) -> Result<()> {
        sql!("DELETE FROM known_browsers WHERE account_id = $1", account).run(self).await.map(drop)
    }

    pub async fn delete_session(&mut self, id_hash: &[u8]) -> Result<()> {
        sql!("DELETE FROM sessions WHERE id_hash = $1", id_hash).run(self).await.map(drop)
    }
}
