use std::{collections::BTreeSet, time::Duration};

use futures_util::FutureExt;
use jiff::Timestamp;
use linkwren_domain::{
    accounts::{Account, ApiKey},
    ids::AccountId,
};
use sqlx::FromRow;

use super::records::AccountRow;
use crate::db::{
    BatchedRead, Batcher, Conn, Result, Store, Tx,
    sql::{
        sql, {self},
    },
};

#[derive(Clone)]
pub struct KeyHolder {
    pub(crate) secret_hash: Vec<u8>,
    pub account: Account,
    pub last_used_at: Option<Timestamp>,
}

#[derive(FromRow)]
struct HolderRow {
    secret_hash: Vec<u8>,
    #[sqlx(flatten)]
    account: AccountRow,
    last_used_at: Option<i64>,
}

impl Conn {
    pub(crate) async fn key_holders(&mut self, secret_hashes: &[[u8; 32]]) -> Result<Vec<KeyHolder>> {
        let mut query = sql!(
            "SELECT a.*, k.secret_hash, k.last_used_at FROM api_keys k JOIN accounts a ON a.id = k.account_id
            WHERE k.secret_hash IN "
        );
        query.list(BTreeSet::from_iter(secret_hashes).into_iter().map(|hash| &hash[..]));
        let holder = |HolderRow { secret_hash, account, last_used_at }| {
            let last_used_at = last_used_at.map(sql::timestamp).transpose()?;
            Ok(KeyHolder { secret_hash, account: account.try_into()?, last_used_at })
        };
        query.all(self).await?.into_iter().map(holder).collect()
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
