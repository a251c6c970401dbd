//! Reading rollups, one row for each link and day, from this database or from ClickHouse.

use jiff::civil::Date;
use linkwren_domain::{
    analytics::{DayCount, DayRange, shift},
    ids::{LinkId, WorkspaceId},
};

use super::scope::Scope;
use crate::db::{
    Conn, Result, Row,
    sql::{MOST_ROWS, Sql, sql},
};

/// Time zones are up to 26 hours apart.
const MOST_DAYS_AHEAD: i64 = 2;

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
    Ok(DayCount { clicks: row.get("clicks")?, bots: row.get("bots")?, ..DayCount::empty(row.get("day")?) })
}

pub(crate) fn link_day(row: &Row) -> Result<(LinkId, Date, DailyRollup)> {
    Ok((row.get("link_id")?, row.get("day")?, daily_rollup(row)?))
}

/// Finishes `SELECT ...` with the rollups, as `r`, of a scope within a range.
fn scoped(select: &'static str, scope: &Scope, range: DayRange) -> Sql {
    let mut query = sql!(select, range.from, range.to);
    query.push(" FROM rollups r WHERE r.day BETWEEN $1 AND $2 AND r.link_id ");
    match scope {
        Scope::Link(link) => query.push("= ").bind(*link),
        Scope::Links(set) => {
            set.listings(query.push("IN (SELECT link_id"));
            query.push(" AND active_on >= $1)")
        }
    };
    query
}

/// Appends the rollups of some links within a range. There must be at least one.
fn of_links(query: &mut Sql, links: &[LinkId], range: DayRange) {
    query.push(" FROM rollups WHERE day BETWEEN ").bind(range.from).push(" AND ").bind(range.to);
    // Each length of list is a statement of its own to prepare and cache.
    let padded = links.iter().chain(links.last().into_iter().cycle()).take(links.len().next_power_of_two());
    query.push(" AND link_id IN ").list(padded.copied());
}

impl Conn {
    /// A page of these links' rows, in the order of link and day. There must be at least one link.
    pub async fn rollups(
        &mut self,
        links: &[LinkId],
        range: DayRange,
        limit: usize,
    ) -> Result<Vec<(LinkId, Date, DailyRollup)>> {
        if let Some(clickhouse) = self.clickhouse().await? {
            return clickhouse.rollups(links, range, limit).await;
        }
        let mut query = sql!("SELECT link_id, day, clicks, bots, visitors, detail");
        of_links(&mut query, links, range);
        query.push(" ORDER BY link_id, day LIMIT ").bind(limit);
        query.all(self, link_day).await
    }

    /// There must be at least one.
    pub async fn rollups_at(&mut self, keys: &[(LinkId, Date)]) -> Result<Vec<(LinkId, Date, DailyRollup)>> {
        if let Some(clickhouse) = self.clickhouse().await? {
            return clickhouse.rollups_at(keys).await;
        }
        let mut rollups = Vec::new();
        for keys in keys.chunks(MOST_ROWS) {
            let mut query = sql!("SELECT link_id, day, clicks, bots, visitors, detail FROM (VALUES ");
            query.rows(keys.iter().map(|(link, day)| [(*link).into(), (*day).into()]));
            query.push(") AS wanted CROSS JOIN rollups WHERE link_id = wanted.column1 AND day = wanted.column2");
            rollups.extend(query.all(self, link_day).await?);
        }
        Ok(rollups)
    }

    /// In order, leaving out days on which nothing happened.
    pub async fn day_counts(&mut self, scope: &Scope, range: DayRange) -> Result<Vec<DayCount>> {
        if let Some(clickhouse) = self.clickhouse().await? {
            return clickhouse.day_counts(self, scope, range).await;
        }
        let mut query = scoped(
            "SELECT r.day, CAST(SUM(r.clicks) AS BIGINT) AS clicks, CAST(SUM(r.bots) AS BIGINT) AS bots",
            scope,
            range,
        );
        query.push(" GROUP BY r.day ORDER BY r.day");
        query.all(self, day_count).await
    }

    /// Each link's clicks and bots in the range. There must be at least one link.
    pub async fn totals_of(&mut self, links: &[LinkId], range: DayRange) -> Result<Vec<(LinkId, i64, i64)>> {
        if let Some(clickhouse) = self.clickhouse().await? {
            return clickhouse.totals_of(links, range).await;
        }
        let mut query =
            sql!("SELECT link_id, CAST(SUM(clicks) AS BIGINT) AS people, CAST(SUM(bots) AS BIGINT) AS machines");
        of_links(&mut query, links, range);
        query.push(" GROUP BY link_id");
        query.all(self, |row| Ok((row.get("link_id")?, row.get("people")?, row.get("machines")?))).await
    }

    /// Each link's days, in order.
    pub async fn day_counts_of(&mut self, links: &[LinkId], range: DayRange) -> Result<Vec<(LinkId, DayCount)>> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(clickhouse) = self.clickhouse().await? {
            return clickhouse.day_counts_of(links, range).await;
        }
        let mut query = sql!("SELECT link_id, day, clicks, bots");
        of_links(&mut query, links, range);
        query.push(" ORDER BY link_id, day");
        query.all(self, |row| Ok((row.get("link_id")?, day_count(row)?))).await
    }

    /// No click of the scope is earlier.
    pub async fn first_click_day(&mut self, scope: &Scope) -> Result<Option<Date>> {
        if let (Scope::Link(link), Some(clickhouse)) = (scope, self.clickhouse().await?) {
            return clickhouse.first_day(*link).await;
        }
        let query = match scope {
            Scope::Link(link) => sql!("SELECT MIN(day) FROM rollups WHERE link_id = $1", *link),
            Scope::Links(set) if set.owner == WorkspaceId::ALL => sql!("SELECT MIN(day) FROM click_days"),
            Scope::Links(set) => sql!("SELECT MIN(day) FROM workspace_rollups WHERE owner_id = $1", set.owner),
        };
        query.scalar(self).await
    }

    /// Today, unless clicks were counted on a later day before the time zone was moved west.
    pub async fn latest_day(&mut self, today: Date) -> Result<Date> {
        let query = sql!("SELECT MAX(day) FROM click_days WHERE day <= $1", shift(today, MOST_DAYS_AHEAD));
        Ok(query.scalar::<Option<Date>>(self).await?.map_or(today, |latest| latest.max(today)))
    }
}
