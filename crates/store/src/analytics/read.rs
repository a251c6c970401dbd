//! Reading rollups: one row for each link and day.

use jiff::{Timestamp, civil::Date};
use linkwren_domain::{
    analytics::{DayCount, DayRange},
    ids::{LinkId, WorkspaceId},
    text::fold,
};

use crate::db::{
    Conn, Result, Row,
    sql::{Sql, sql},
};

/// Whose clicks to read.
#[derive(Clone, Debug)]
pub enum Scope {
    Link(LinkId),
    Workspace(WorkspaceId),
    Tag(WorkspaceId, String),
}

/// One link's clicks on one day. To the store, the sketch and the detail are bytes.
#[derive(Clone, Debug)]
pub struct DailyRollup {
    pub clicks: i64,
    pub bots: i64,
    pub visitors: Vec<u8>,
    pub detail: Vec<u8>,
}

pub(super) fn daily_rollup(row: &Row) -> Result<DailyRollup> {
    Ok(DailyRollup {
        clicks: row.get("clicks")?,
        bots: row.get("bots")?,
        visitors: row.get("visitors")?,
        detail: row.get("detail")?,
    })
}

fn day_count(row: &Row) -> Result<DayCount> {
    Ok(DayCount { day: row.get("day")?, clicks: row.get("clicks")?, bots: row.get("bots")? })
}

/// Finishes `SELECT ...` with the rollups, as `r`, of a scope within a range.
fn scoped(select: &'static str, scope: &Scope, range: DayRange) -> Sql {
    let mut query = sql!(select, range.from, range.to);
    query.push(" FROM rollups r WHERE r.day BETWEEN $1 AND $2 AND r.link_id ");
    match scope {
        Scope::Link(link) => query.push("= ").bind(*link),
        // Only links that have been active since the range began, which in a large workspace is few of them.
        Scope::Workspace(owner) | Scope::Tag(owner, _) => {
            query.push("IN (SELECT link_id FROM listings i WHERE active_on >= $1 AND owner_id ");
            query.push(if *owner == WorkspaceId::ALL { "<> " } else { "= " }).bind(*owner);
            if let Scope::Tag(_, tag) = scope {
                query.push(
                    " AND EXISTS (SELECT 1 FROM link_tags t WHERE t.owner_id = i.owner_id AND t.link_id = i.link_id",
                );
                query.push(" AND t.folded_tag = ").bind(fold(tag)).push(")");
            }
            query.push(")")
        }
    };
    query
}

impl Conn {
    /// How many rows there are, counting no further than `limit`.
    pub async fn rollup_rows(&mut self, scope: &Scope, range: DayRange, limit: i64) -> Result<i64> {
        let mut query = scoped("SELECT COUNT(*) FROM (SELECT 1", scope, range);
        query.push(" LIMIT ").bind(limit).push(") AS counted");
        query.number(self).await
    }

    /// A page of rows, in the order of link and day.
    pub async fn rollups(
        &mut self,
        scope: &Scope,
        range: DayRange,
        after: Option<(LinkId, Date)>,
        limit: usize,
    ) -> Result<Vec<(LinkId, Date, DailyRollup)>> {
        let mut query = scoped("SELECT r.link_id, r.day, r.clicks, r.bots, r.visitors, r.detail", scope, range);
        if let Some((link, day)) = after {
            query.push(" AND (r.link_id, r.day) > (").bind(link).push(", ").bind(day).push(")");
        }
        query.push(" ORDER BY r.link_id, r.day LIMIT ").bind(limit);
        query.all(self, |row| Ok((row.get("link_id")?, row.get("day")?, daily_rollup(row)?))).await
    }

    /// In order, leaving out days on which nothing happened.
    pub async fn day_counts(&mut self, scope: &Scope, range: DayRange) -> Result<Vec<DayCount>> {
        let mut query = scoped(
            "SELECT r.day, CAST(SUM(r.clicks) AS BIGINT) AS clicks, CAST(SUM(r.bots) AS BIGINT) AS bots",
            scope,
            range,
        );
        query.push(" GROUP BY r.day ORDER BY r.day");
        query.all(self, day_count).await
    }

    /// The most clicked links of the range, with their clicks in it.
    pub async fn top_links(&mut self, scope: &Scope, range: DayRange, limit: usize) -> Result<Vec<(LinkId, i64)>> {
        let mut query = scoped("SELECT r.link_id, CAST(SUM(r.clicks) AS BIGINT) AS total", scope, range);
        query.push(" AND r.clicks > 0 GROUP BY r.link_id ORDER BY total DESC, r.link_id LIMIT ").bind(limit);
        query.all(self, |row| Ok((row.get("link_id")?, row.get("total")?))).await
    }

    /// Each link's days, in order.
    pub async fn day_counts_of(&mut self, links: &[LinkId], range: DayRange) -> Result<Vec<(LinkId, DayCount)>> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        let mut query =
            sql!("SELECT link_id, day, clicks, bots FROM rollups WHERE day BETWEEN $1 AND $2", range.from, range.to);
        query.push(" AND link_id IN ").list(links.iter().copied()).push(" ORDER BY link_id, day");
        query.all(self, |row| Ok((row.get("link_id")?, day_count(row)?))).await
    }

    /// When the workspace's oldest link was made.
    pub async fn first_link_at(&mut self, owner: WorkspaceId) -> Result<Option<Timestamp>> {
        let query = match owner {
            WorkspaceId::ALL => sql!("SELECT MIN(created_at) FROM listings"),
            _ => sql!("SELECT MIN(created_at) FROM listings WHERE owner_id = $1", owner),
        };
        query.scalar(self).await
    }
}
