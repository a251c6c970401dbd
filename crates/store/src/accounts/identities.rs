//! Who people are at an OpenID provider.

use linkwren_domain::{accounts::Account, ids::AccountId};

use super::records::account;
use crate::db::{Conn, Result, Tx, sql::sql};

impl Conn {
    pub async fn account_by_identity(&mut self, issuer: &str, subject: &str) -> Result<Option<Account>> {
        let query =
            "SELECT * FROM accounts WHERE id = (SELECT account_id FROM identities WHERE issuer = $1 AND subject = $2)";
        sql!(query, issuer, subject).optional(self, account).await
    }

    pub async fn has_identity(&mut self, account: AccountId, issuer: &str) -> Result<bool> {
        Ok(sql!("SELECT COUNT(*) FROM identities WHERE account_id = $1 AND issuer = $2", account, issuer)
            .number(self)
            .await?
            > 0)
    }
}

impl Tx {
    pub async fn insert_identity(&mut self, issuer: &str, subject: &str, account: AccountId) -> Result<()> {
        let insert = "INSERT INTO identities (issuer, subject, account_id) VALUES ($1, $2, $3)";
        sql!(insert, issuer, subject, account).run(self).await.map(drop)
    }

    pub async fn delete_identities(&mut self, account: AccountId) -> Result<()> {
        sql!("DELETE FROM identities WHERE account_id = $1", account).run(self).await.map(drop)
    }

    /// In every workspace.
    pub async fn delete_keys_of(&mut self, account: AccountId) -> Result<()> {
        sql!("DELETE FROM api_keys WHERE account_id = $1", account).run(self).await.map(drop)
    }
}
