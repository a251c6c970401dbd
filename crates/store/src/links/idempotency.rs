use jiff::Timestamp;
use linkwren_domain::ids::{AccountId, LinkId};

use crate::db::{Conn, Result, Tx, sql::sql};

/// What an idempotency key was first used for.
pub struct IdempotencyRecord {
    pub fingerprint: Vec<u8>,
    pub link_id: LinkId,
}

/// The same for a batch.
pub struct BatchRecord {
    pub fingerprint: Vec<u8>,
    /// JSON.
    pub results: String,
}

impl Conn {
    pub async fn batch_key(&mut self, account: AccountId, key: &str) -> Result<Option<BatchRecord>> {
        let query =
            "SELECT fingerprint, results FROM batch_keys WHERE account_id = $1 AND name = $2 AND expires_at > $3";
        sql!(query, account, key, Timestamp::now())
            .optional(self, |row| {
                Ok(BatchRecord { fingerprint: row.get("fingerprint")?, results: row.get("results")? })
            })
            .await
    }

    /// Of the results that the account's keys hold.
    pub async fn batch_key_bytes(&mut self, account: AccountId) -> Result<i64> {
        let query =
            "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM batch_keys WHERE account_id = $1 AND expires_at > $2";
        sql!(query, account, Timestamp::now()).number(self).await
    }

    pub async fn idempotency_key(
        &mut self,
        account: AccountId,
        key: &str,
        now: Timestamp,
    ) -> Result<Option<IdempotencyRecord>> {
        sql!(
            "SELECT fingerprint, link_id FROM idempotency_keys WHERE account_id = $1 AND name = $2 AND expires_at > $3",
            account,
            key,
            now,
        )
        .optional(self, |row| {
            Ok(IdempotencyRecord { fingerprint: row.get("fingerprint")?, link_id: row.get("link_id")? })
        })
        .await
    }
}

impl Tx {
    /// Under [`crate::Lock::Codes`], once [`Conn::batch_key`] has found none.
    pub async fn save_batch_key(
        &mut self,
        account: AccountId,
        key: &str,
        record: &BatchRecord,
        until: Timestamp,
    ) -> Result<()> {
        let row = [
            ("account_id", account.into()),
            ("name", key.into()),
            ("fingerprint", record.fingerprint[..].into()),
            ("expires_at", until.into()),
            ("bytes", (record.results.len() + key.len()).into()),
            ("results", record.results.as_str().into()),
        ];
        self.upsert("batch_keys", "account_id, name", &["account_id", "name"], [row]).run(self).await.map(drop)
    }

    /// Returns false if the key is in use. A concurrent first use is waited for.
    pub async fn claim_idempotency_key(
        &mut self,
        account: AccountId,
        key: &str,
        record: &IdempotencyRecord,
        valid: std::ops::Range<Timestamp>,
    ) -> Result<bool> {
        let claim = sql!(
            "INSERT INTO idempotency_keys (account_id, name, fingerprint, link_id, expires_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (account_id, name) DO UPDATE SET fingerprint = $3, link_id = $4, expires_at = $5
             WHERE idempotency_keys.expires_at <= $6",
            account,
            key,
            &record.fingerprint[..],
            record.link_id,
            valid.end,
            valid.start,
        );
        Ok(claim.run(self).await? == 1)
    }
}
