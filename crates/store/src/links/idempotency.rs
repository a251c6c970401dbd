use jiff::Timestamp;
use linkwren_domain::ids::{AccountId, LinkId};

use crate::db::{Conn, Result, Tx, sql::sql};

/// What an idempotency key was first used for.
pub struct IdempotencyRecord {
    pub fingerprint: Vec<u8>,
    pub link_id: LinkId,
}

impl Conn {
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
