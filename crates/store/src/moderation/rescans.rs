//! Finding the links to ask outside services about again, without reading them all.

use jiff::Timestamp;
use linkwren_domain::ids::LinkId;

use crate::db::{Conn, Result, Tx, sql::sql};

impl Conn {
    /// Of the links that have an advisory to renew, or of the others. Only a wrong clock puts one off for over a day.
    pub async fn checks_due(&mut self, now: Timestamp, advised: bool, limit: usize) -> Result<Vec<LinkId>> {
        sql!(
            "SELECT c.link_id FROM link_checks c LEFT JOIN link_state s ON s.link_id = c.link_id
             WHERE (due_at <= $1 OR due_at > $1 + 86400000) AND (s.advisory IS NOT NULL) = $3 ORDER BY due_at LIMIT $2",
            now,
            limit,
            advised
        )
        .scalars(self)
        .await
    }

    /// The most recently clicked first.
    pub async fn clicked_and_unchecked(&mut self, since: Timestamp, limit: usize) -> Result<Vec<LinkId>> {
        sql!(
            "SELECT link_id FROM traffic t
             WHERE NOT EXISTS (SELECT 1 FROM link_checks WHERE link_id = t.link_id AND checked_at BETWEEN $1 AND $3)
             GROUP BY link_id ORDER BY MAX(at) DESC, SUM(clicks) DESC LIMIT $2",
            since,
            limit,
            Timestamp::now(),
        )
        .scalars(self)
        .await
    }

    /// In the order of their ids.
    pub async fn unchecked_after(&mut self, after: LinkId, since: Timestamp, limit: usize) -> Result<Vec<LinkId>> {
        sql!(
            "SELECT link_id FROM listings i WHERE link_id > $1 AND standing IN ('live', 'warned')
             AND NOT EXISTS (SELECT 1 FROM link_checks WHERE link_id = i.link_id AND checked_at BETWEEN $2 AND $4)
             ORDER BY link_id LIMIT $3",
            after,
            since,
            limit,
            Timestamp::now(),
        )
        .scalars(self)
        .await
    }
}

impl Tx {
    pub async fn record_check(
        &mut self,
        link: LinkId,
        checked_at: Option<Timestamp>,
        due_at: Option<Timestamp>,
    ) -> Result<()> {
        let upsert = "INSERT INTO link_checks (link_id, checked_at, due_at) VALUES ($1, $2, $3)
                      ON CONFLICT (link_id) DO UPDATE SET checked_at = $2, due_at = $3";
        sql!(upsert, link, checked_at, due_at).run(self).await.map(drop)
    }
}
