//! TOTP secrets and recovery codes.

use linkwren_domain::ids::AccountId;

use crate::db::{Conn, Result, Tx, sql::sql};

impl Conn {
    pub async fn totp_secret(&mut self, account: AccountId) -> Result<Option<Vec<u8>>> {
        sql!("SELECT totp_secret FROM accounts WHERE id = $1", account).scalar(self).await
    }

    pub async fn count_recovery_codes(&mut self, account: AccountId) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM recovery_codes WHERE account_id = $1", account).number(self).await
    }
}

impl Tx {
    /// With the step of the code that proved it. Either way, the account's sessions end and its recovery codes go.
    pub async fn set_totp_secret(&mut self, account: AccountId, secret: Option<(&[u8], i64)>) -> Result<()> {
        let update =
            "UPDATE accounts SET totp_secret = $2, totp_step = $3, session_epoch = session_epoch + 1 WHERE id = $1";
        let (secret, step) = secret.unzip();
        sql!(update, account, secret, step.unwrap_or_default()).run(self).await?;
        self.forget_browsers(account).await?;
        self.set_recovery_codes(account, &[]).await
    }

    /// Returns false if this step's code, or a later one's, has been taken.
    pub async fn take_totp_step(&mut self, account: AccountId, step: i64) -> Result<bool> {
        Ok(sql!("UPDATE accounts SET totp_step = $2 WHERE id = $1 AND totp_step < $2", account, step).run(self).await?
            == 1)
    }

    pub async fn set_recovery_codes(&mut self, account: AccountId, hashes: &[[u8; 32]]) -> Result<()> {
        sql!("DELETE FROM recovery_codes WHERE account_id = $1", account).run(self).await?;
        for hash in hashes {
            sql!("INSERT INTO recovery_codes (account_id, secret_hash) VALUES ($1, $2)", account, &hash[..])
                .run(self)
                .await?;
        }
        Ok(())
    }

    /// Returns whether there was one.
    pub async fn take_recovery_code(&mut self, account: AccountId, hash: &[u8]) -> Result<bool> {
        Ok(sql!("DELETE FROM recovery_codes WHERE account_id = $1 AND secret_hash = $2", account, hash)
            .run(self)
            .await?
            == 1)
    }
}
