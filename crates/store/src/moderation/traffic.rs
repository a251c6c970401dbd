//! Which links are busy right now. Rollups cannot say, as they are found by link.

use jiff::Timestamp;
use linkwren_domain::ids::LinkId;

use crate::db::{Conn, Result, Tx, sql::sql};

const SLOT_MS: i64 = 300_000;

impl Conn {
    pub async fn busiest_links(&mut self, since: Timestamp, limit: usize) -> Result<Vec<(LinkId, i64)>> {
        let query = "SELECT link_id, CAST(SUM(clicks) AS BIGINT) AS total FROM traffic WHERE at > $1
                     GROUP BY link_id ORDER BY total DESC, link_id LIMIT $2";
        sql!(query, since, limit).all(self, |row| Ok((row.get("link_id")?, row.get("total")?))).await
    }
}

impl Tx {
    pub async fn add_traffic(&mut self, at: Timestamp, clicks: &[(LinkId, i64)]) -> Result<()> {
        if clicks.is_empty() {
            return Ok(());
        }
        let slot = at.as_millisecond() / SLOT_MS * SLOT_MS;
        let mut insert = sql!("INSERT INTO traffic (link_id, at, clicks) VALUES ");
        insert.rows(clicks.iter().map(|(link, clicks)| [(*link).into(), slot.into(), (*clicks).into()]));
        insert.push(" ON CONFLICT (link_id, at) DO UPDATE SET clicks = traffic.clicks + excluded.clicks");
        insert.run(self).await.map(drop)
    }
}
