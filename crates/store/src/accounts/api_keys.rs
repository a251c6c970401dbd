use std::{collections::BTreeSet, time::Duration};

use futures_util::FutureExt;
use jiff::Timestamp;
use linkwren_domain::{
    accounts::{Account, ApiKey},
    ids::{AccountId, ApiKeyId},
};

use super::records::account;
use crate::db::{BatchedRead, Batcher, Conn, Result, Row, Store, Tx, sql::sql};

#[derive(Clone)]
pub struct KeyHolder {
    pub(crate) secret_hash: Vec<u8>,
    pub account: Account,
    pub last_used_at: Option<Timestamp>,
}

fn key_holder(row: &Row) -> Result<KeyHolder> {
    Ok(KeyHolder {
        secret_hash: row.get("secret_hash")?,
        account: account(row)?,
        last_used_at: row.get("last_used_at")?,
    })
}

fn api_key(row: &Row) -> Result<ApiKey> {
    Ok(ApiKey {
        id: row.get("id")?,
        owner: row.get("account_id")?,
        name: row.get("name")?,
        hint: row.get("hint")?,
        created_at: row.get("created_at")?,
        last_used_at: row.get("last_used_at")?,
    })
}

impl Conn {
    pub(crate) async fn key_holders(&mut self, secret_hashes: &[[u8; 32]]) -> Result<Vec<KeyHolder>> {
        let mut query = sql!(
            "SELECT a.*, k.secret_hash, k.last_used_at FROM api_keys k JOIN accounts a ON a.id = k.account_id
            WHERE k.secret_hash IN "
        );
        query.list(BTreeSet::from_iter(secret_hashes).into_iter().map(|hash| &hash[..]));
        query.all(self, key_holder).await
    }

    pub async fn api_keys(&mut self, account: AccountId) -> Result<Vec<ApiKey>> {
        sql!("SELECT * FROM api_keys WHERE account_id = $1 ORDER BY id DESC", account).all(self, api_key).await
    }

    pub async fn api_key(&mut self, id: ApiKeyId) -> Result<Option<ApiKey>> {
        sql!("SELECT * FROM api_keys WHERE id = $1", id).optional(self, api_key).await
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

    pub async fn delete_key(&mut self, id: ApiKeyId) -> Result<()> {
        sql!("DELETE FROM api_keys WHERE id = $1", id).run(self).await.map(drop)
    }
}

impl Store {
    /// Finds API keys by their hashes.
    pub fn key_reader(&self) -> Batcher<[u8; 32], Option<KeyHolder>> {
        let read: BatchedRead<[u8; 32], KeyHolder> = BatchedRead {
            connect: |store| store.read().boxed(),
            read: |conn, hashes| conn.key_holders(hashes).boxed(),
            pick: |holders, hash| holders.iter().find(|holder| holder.secret_hash == hash).cloned(),
            timeout: Duration::from_secs(5),
        };
        read.start(self, 1)
    }
}
