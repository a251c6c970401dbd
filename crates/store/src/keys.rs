use jiff::Timestamp;
use linkwren_domain::account::{Account, AccountId, ApiKey};
use sqlx::FromRow;

use crate::{
    Conn, Result, Tx,
    accounts::AccountRow,
    sql::{self, sql},
};

#[derive(FromRow)]
struct Holder {
    #[sqlx(flatten)]
    account: AccountRow,
    last_used_at: Option<i64>,
}

impl Conn {
    /// The key's account, and when the key was last used.
    pub async fn key_holder(&mut self, secret_hash: &[u8]) -> Result<Option<(Account, Option<Timestamp>)>> {
        let query = sql!(
            "SELECT a.*, k.last_used_at FROM api_keys k JOIN accounts a ON a.id = k.account_id WHERE k.secret_hash = $1",
            secret_hash,
        );
        let Some(row) = query.optional::<Holder>(self).await? else { return Ok(None) };
        Ok(Some((row.account.try_into()?, row.last_used_at.map(sql::timestamp).transpose()?)))
    }

    pub async fn keys(&mut self, account: AccountId) -> Result<Vec<ApiKey>> {
        let rows: Vec<(i64, String, String, i64, Option<i64>)> = sql!(
            "SELECT id, name, hint, created_at, last_used_at FROM api_keys WHERE account_id = $1 ORDER BY id DESC",
            account
        )
        .all(self)
        .await?;
        rows.into_iter()
            .map(|(id, name, hint, created_at, used)| {
                let last_used_at = used.map(sql::timestamp).transpose()?;
                Ok(ApiKey { id, name, hint, created_at: sql::timestamp(created_at)?, last_used_at })
            })
            .collect()
    }
}

impl Tx {
    pub async fn insert_key(&mut self, account: AccountId, secret_hash: &[u8], name: &str, hint: &str) -> Result<()> {
        sql!(
            "INSERT INTO api_keys (account_id, secret_hash, name, hint, created_at) VALUES ($1, $2, $3, $4, $5)",
            account,
            secret_hash,
            name,
            hint,
            Timestamp::now(),
        )
        .run(self)
        .await
        .map(drop)
    }

    pub async fn note_key_use(&mut self, secret_hash: &[u8], at: Timestamp) -> Result<()> {
        sql!("UPDATE api_keys SET last_used_at = $2 WHERE secret_hash = $1", secret_hash, at).run(self).await.map(drop)
    }

    /// Returns whether the account had that key.
    pub async fn delete_key(&mut self, account: AccountId, id: i64) -> Result<bool> {
        Ok(sql!("DELETE FROM api_keys WHERE account_id = $1 AND id = $2", account, id).run(self).await? == 1)
    }
}
