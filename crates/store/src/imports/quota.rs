//! How many links an account has imported today.

use jiff::civil::Date;
use linkwren_domain::ids::AccountId;

use crate::db::{Conn, Result, Tx, sql::sql};

impl Conn {
    pub async fn imported_on(&mut self, account: AccountId, day: Date) -> Result<i64> {
        let query = "SELECT COALESCE(MAX(used), 0) FROM import_quota WHERE account_id = $1 AND day = $2";
        sql!(query, account, day).number(self).await
    }
}

impl Tx {
    pub async fn set_imported_on(&mut self, account: AccountId, day: Date, used: i64) -> Result<()> {
        let upsert = "INSERT INTO import_quota (account_id, day, used) VALUES ($1, $2, $3)
            ON CONFLICT (account_id) DO UPDATE SET day = $2, used = $3";
        sql!(upsert, account, day, used).run(self).await.map(drop)
    }
}
