//! One-time links, in the table `passes`.

use jiff::Timestamp;
use linkwren_domain::{
    accounts::{OneTimeLink, Purpose, Role},
    ids::{AccountId, OneTimeLinkId},
};

use crate::db::{Conn, Result, Row, Tx, sql::sql};

fn one_time_link(row: &Row) -> Result<OneTimeLink> {
    Ok(OneTimeLink {
        id: row.get("id")?,
        purpose: row.get("purpose")?,
        email: row.get("email")?,
        role: row.get("role")?,
        expires_at: row.get("expires_at")?,
    })
}

impl Conn {
    pub async fn one_time_link(&mut self, secret_hash: &[u8], now: Timestamp) -> Result<Option<OneTimeLink>> {
        let query = sql!("SELECT * FROM passes WHERE secret_hash = $1 AND expires_at > $2", secret_hash, now);
        query.optional(self, one_time_link).await
    }

    pub async fn open_invitations(&mut self, now: Timestamp, limit: usize) -> Result<Vec<OneTimeLink>> {
        sql!("SELECT * FROM passes WHERE purpose = 'invite' AND expires_at > $1 ORDER BY id DESC LIMIT $2", now, limit)
            .all(self, one_time_link)
            .await
    }
}

impl Tx {
    pub async fn insert_one_time_link(
        &mut self,
        secret_hash: &[u8],
        purpose: Purpose,
        (email, role): (Option<&str>, Role),
        issued_by: AccountId,
        expires_at: Timestamp,
    ) -> Result<()> {
        sql!(
            "INSERT INTO passes (secret_hash, purpose, email, role, issued_by, expires_at) VALUES ($1, $2, $3, $4, $5, $6)",
            secret_hash,
            purpose.as_str(),
            email,
            role.as_str(),
            issued_by,
            expires_at,
        )
        .run(self)
        .await
        .map(drop)
    }

    /// Returns whether it was still there, which is what makes it good for one use.
    pub async fn delete_one_time_link(&mut self, id: OneTimeLinkId) -> Result<bool> {
        Ok(sql!("DELETE FROM passes WHERE id = $1", id).run(self).await? == 1)
    }

    pub async fn delete_one_time_links_for(&mut self, email: &str) -> Result<()> {
        sql!("DELETE FROM passes WHERE email = $1", email).run(self).await.map(drop)
    }

    pub async fn delete_one_time_links_issued_by(&mut self, account: AccountId) -> Result<()> {
        sql!("DELETE FROM passes WHERE issued_by = $1", account).run(self).await.map(drop)
    }
}
