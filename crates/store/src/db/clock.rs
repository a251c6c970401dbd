//! The database's own time.

use jiff::Timestamp;

use super::{conn::Conn, error::Result};
use crate::db::sql::sql;

impl Conn {
    /// The database's clock, which all nodes share.
    pub async fn now(&mut self) -> Result<Timestamp> {
        if !self.is_postgres() {
            return Ok(Timestamp::now());
        }
        sql!("SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)").scalar(self).await
    }

    /// A number that changes when the database server restarts or another takes its place.
    pub async fn incarnation(&mut self) -> Result<i64> {
        if !self.is_postgres() {
            return Ok(0);
        }
        sql!("SELECT CAST(EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 1000000 AS BIGINT)").number(self).await
    }
}
