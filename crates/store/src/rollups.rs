//! Click counts: one row for each link and day.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    account::AccountId,
    link::LinkId,
    stats::{DayCount, DayRange},
    text::fold,
};

use crate::{
    Conn, Result, Tx,
    sql::{self, Sql, sql},
};

/// Whose clicks to read.
#[derive(Clone, Debug)]
pub enum Scope {
    Link(LinkId),
    Account(AccountId),
    Tag(AccountId, String),
}

/// Finishes `SELECT ...` with the rollups, as `r`, of a scope within a range.
fn scoped(select: &'static str, scope: &Scope, range: DayRange) -> Sql {
    let mut query = sql!(select, range.from, range.to);
    query.push(" FROM rollups r WHERE r.day BETWEEN $1 AND $2 AND r.link_id ");
    match scope {
        Scope::Link(link) => query.push("= ").bind(*link),
        Scope::Account(owner) => {
            query.push("IN (SELECT link_id FROM listings WHERE owner_id = ").bind(*owner).push(")")
        }
        Scope::Tag(owner, tag) => {
            query.push("IN (SELECT link_id FROM link_tags WHERE owner_id = ").bind(*owner);
            query.push(" AND folded_tag = ").bind(fold(tag)).push(")")
        }
    };
    query
}

impl Conn {
    /// In order, leaving out days on which nothing happened.
    pub async fn day_counts(&mut self, scope: &Scope, range: DayRange) -> Result<Vec<DayCount>> {
        let mut query =
            scoped("SELECT r.day, CAST(SUM(r.clicks) AS BIGINT), CAST(SUM(r.bots) AS BIGINT)", scope, range);
        query.push(" GROUP BY r.day ORDER BY r.day");
        let rows: Vec<(i64, i64, i64)> = query.all(self).await?;
        rows.into_iter().map(|(day, clicks, bots)| Ok(DayCount { day: sql::day(day)?, clicks, bots })).collect()
    }

    /// The most clicked links of the range, with their clicks in it.
    pub async fn top_links(&mut self, scope: &Scope, range: DayRange, limit: usize) -> Result<Vec<(LinkId, i64)>> {
        let mut query = scoped("SELECT r.link_id, CAST(SUM(r.clicks) AS BIGINT) AS total", scope, range);
        query.push(" AND r.clicks > 0 GROUP BY r.link_id ORDER BY total DESC, r.link_id LIMIT ").bind(limit);
        query.all(self).await
    }

    /// Each link's days, in order.
    pub async fn day_counts_of(&mut self, links: &[LinkId], range: DayRange) -> Result<Vec<(LinkId, DayCount)>> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        let mut query =
            sql!("SELECT link_id, day, clicks, bots FROM rollups WHERE day BETWEEN $1 AND $2", range.from, range.to);
        query.push(" AND link_id IN ").list(links.iter().copied()).push(" ORDER BY link_id, day");
        let rows: Vec<(i64, i64, i64, i64)> = query.all(self).await?;
        rows.into_iter()
            .map(|(link, day, clicks, bots)| Ok((link, DayCount { day: sql::day(day)?, clicks, bots })))
            .collect()
    }

    /// When the account's oldest link was made.
    pub async fn first_link_at(&mut self, owner: AccountId) -> Result<Option<Timestamp>> {
        let (first,): (Option<i64>,) =
            sql!("SELECT MIN(created_at) FROM listings WHERE owner_id = $1", owner).one(self).await?;
        first.map(sql::timestamp).transpose()
    }
}

impl Tx {
    /// Returns false if this write has been applied before.
    pub async fn claim_batch(&mut self, id: i64) -> Result<bool> {
        let expires_at = Timestamp::now() + SignedDuration::from_hours(48);
        let claim =
            sql!("INSERT INTO applied_batches (id, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING", id, expires_at);
        Ok(claim.run(self).await? == 1)
    }

    pub async fn add_clicks(&mut self, link: LinkId, count: DayCount) -> Result<()> {
        sql!(
            "INSERT INTO rollups (link_id, day, clicks, bots) VALUES ($1, $2, $3, $4)
             ON CONFLICT (link_id, day) DO UPDATE SET clicks = rollups.clicks + $3, bots = rollups.bots + $4",
            link,
            count.day,
            count.clicks,
            count.bots,
        )
        .run(self)
        .await?;
        sql!("UPDATE listings SET clicks = clicks + $2 WHERE link_id = $1", link, count.clicks)
            .run(self)
            .await
            .map(drop)
    }
}
