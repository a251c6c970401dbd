//! ClickHouse's answers to what [`Conn`] is asked about rollups.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use jiff::civil::Date;
use linkwren_domain::{
    analytics::{DayCount, DayRange},
    ids::LinkId,
};

use super::{ClickHouse, SHORT, USUAL, list};
use crate::{
    analytics::{DailyRollup, Scope},
    db::{Conn, Result, StoreError, sql::day_number},
};

/// As many as fit in a statement.
pub(super) const MOST_LINKS: usize = 10_000;

/// A link's day, and its version.
pub(super) type Stored = (LinkId, Date, DailyRollup, i64);

fn among(links: &[LinkId], range: DayRange) -> String {
    format!("link IN {} AND day BETWEEN {} AND {}", list(links), day_number(range.from), day_number(range.to))
}

/// The standing version of each day's counts, as `c` and `b`.
fn counts(links: &[LinkId], range: DayRange) -> String {
    let condition = among(links, range);
    format!(
        "SELECT link, day, argMax(clicks, version) AS c, argMax(bots, version) AS b FROM rollups
        WHERE {condition} GROUP BY link, day"
    )
}

fn unversioned(rows: Vec<Stored>) -> Vec<(LinkId, Date, DailyRollup)> {
    rows.into_iter().map(|(link, day, rollup, _)| (link, day, rollup)).collect()
}

impl ClickHouse {
    /// In the order of link and day.
    pub(super) async fn stored(&self, condition: &str, limit: Duration) -> Result<Vec<Stored>> {
        let query =
            format!("SELECT link, day, clicks, bots, visitors, detail, version FROM rollups PREWHERE {condition}");
        let mut rows: Vec<Stored> =
            self.select(&query, limit, |row| Ok((row.link()?, row.day()?, row.rollup()?, row.number()?))).await?;
        // Few versions outlive the merges, and choosing here is cheaper than there.
        rows.sort_unstable_by_key(|(link, day, _, version)| (*link, *day, -version));
        rows.dedup_by_key(|(link, day, ..)| (*link, *day));
        Ok(rows)
    }

    pub(crate) async fn rollups(
        &self,
        mut links: &[LinkId],
        range: DayRange,
        limit: usize,
    ) -> Result<Vec<(LinkId, Date, DailyRollup)>> {
        if links.len() * range.days().count() > limit {
            let query = format!("SELECT DISTINCT link, day FROM rollups WHERE {}", among(links, range));
            let query = format!("SELECT link FROM ({query}) ORDER BY link LIMIT {limit}, 1");
            if let [last] = self.select(&query, USUAL, |row| row.link()).await?[..] {
                links = &links[..links.partition_point(|link| *link <= last)];
            }
        }
        let mut rows = self.stored(&among(links, range), USUAL).await?;
        rows.truncate(limit);
        Ok(unversioned(rows))
    }

    pub(crate) async fn rollups_at(&self, keys: &[(LinkId, Date)]) -> Result<Vec<(LinkId, Date, DailyRollup)>> {
        let links = list(keys.iter().map(|(link, _)| link));
        let pairs = list(keys.iter().map(|(link, day)| list([link.0, day_number(*day)])));
        self.stored(&format!("link IN {links} AND (link, day) IN {pairs}"), USUAL).await.map(unversioned)
    }

    pub(crate) async fn totals_of(&self, links: &[LinkId], range: DayRange) -> Result<Vec<(LinkId, i64, i64)>> {
        let query = format!("SELECT link, sum(c), sum(b) FROM ({}) GROUP BY link", counts(links, range));
        self.select(&query, USUAL, |row| Ok((row.link()?, row.number()?, row.number()?))).await
    }

    pub(crate) async fn day_counts_of(&self, links: &[LinkId], range: DayRange) -> Result<Vec<(LinkId, DayCount)>> {
        let query = format!("{} ORDER BY link, day", counts(links, range));
        self.select(&query, SHORT, |row| {
            let (link, day) = (row.link()?, row.day()?);
            Ok((link, DayCount { clicks: row.number()?, bots: row.number()?, ..DayCount::empty(day) }))
        })
        .await
    }

    /// Only the primary knows which links a set has.
    pub(crate) async fn day_counts(&self, conn: &mut Conn, scope: &Scope, range: DayRange) -> Result<Vec<DayCount>> {
        let set = match scope {
            Scope::Links(set) => set,
            Scope::Link(link) => {
                return Ok(self.day_counts_of(&[*link], range).await?.into_iter().map(|(_, day)| day).collect());
            }
        };
        let (mut days, mut after, began) = (BTreeMap::<Date, DayCount>::new(), LinkId(i64::MIN), Instant::now());
        while began.elapsed() < USUAL {
            let members = conn.active_links(set, range.from, after, MOST_LINKS).await?;
            let links: Vec<LinkId> = members.iter().map(|member| member.link).collect();
            let Some(last) = links.last() else { return Ok(days.into_values().collect()) };
            let query = format!("SELECT day, sum(c), sum(b) FROM ({}) GROUP BY day", counts(&links, range));
            for (day, clicks, bots) in
                self.select(&query, USUAL, |row| Ok((row.day()?, row.number()?, row.number()?))).await?
            {
                let sum = days.entry(day).or_insert(DayCount::empty(day));
                (sum.clicks, sum.bots) = (sum.clicks + clicks, sum.bots + bots);
            }
            after = *last;
        }
        Err(StoreError::TooSlow)
    }

    /// Clicks and bots.
    pub async fn events_on(&self, day: Date) -> Result<i64> {
        let each = format!(
            "SELECT argMax(clicks + bots, version) AS e FROM rollups WHERE day = {} GROUP BY link",
            day_number(day)
        );
        let sum = self.select(&format!("SELECT toInt64(sum(e)) FROM ({each})"), USUAL, |row| row.number()).await?;
        Ok(sum.first().copied().unwrap_or_default())
    }

    pub(crate) async fn first_day(&self, link: LinkId) -> Result<Option<Date>> {
        let query = format!("SELECT day FROM rollups WHERE link = {link} ORDER BY day LIMIT 1");
        Ok(self.select(&query, USUAL, |row| row.day()).await?.pop())
    }
}

impl Conn {
    /// A link's rollups, and what a fold is late in adding to them. `None` without ClickHouse, where nothing waits.
    pub async fn rollups_and_increments(
        &mut self,
        link: LinkId,
        range: DayRange,
    ) -> Result<Option<Vec<(Date, DailyRollup)>>> {
        let Some(clickhouse) = self.clickhouse().await? else { return Ok(None) };
        // First, so that whatever is folded meanwhile shows in the versions.
        let waiting = self.overdue_batches(range).await?;
        let stored = clickhouse.stored(&among(&[link], range), USUAL).await?;
        let versions: HashMap<Date, i64> = stored.iter().map(|(_, day, _, version)| (*day, *version)).collect();
        let unfolded =
            waiting.into_iter().filter(|(_, day, fold)| versions.get(day).is_none_or(|version| version < fold));
        let days: HashMap<i64, Date> = unfolded.map(|(batch, day, _)| (batch, day)).collect();
        let mut rollups: Vec<(Date, DailyRollup)> =
            stored.into_iter().map(|(_, day, rollup, _)| (day, rollup)).collect();
        if !days.is_empty() {
            let query = format!(
                "SELECT batch, clicks, bots, visitors, detail FROM increments PREWHERE link = {link} AND batch IN {}",
                list(days.keys())
            );
            let increments = clickhouse.select(&query, USUAL, |row| Ok((row.number()?, row.rollup()?))).await?;
            rollups.extend(increments.into_iter().filter_map(|(batch, rollup)| Some((*days.get(&batch)?, rollup))));
        }
        Ok(Some(rollups))
    }
}
