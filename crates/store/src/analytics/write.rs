//! Writing rollups. All of it happens under [`crate::Lock::Rollups`].

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp, civil::Date};
use linkwren_domain::ids::LinkId;

use super::{read::DailyRollup, scope::Member};
use crate::db::{
    Conn, Result, Row, Tx, corrupt,
    sql::{MOST_ROWS, Value, sql},
};

/// Longer than the click log keeps a message.
const BATCH_REMEMBERED_FOR: SignedDuration = SignedDuration::from_hours(48);

#[derive(Default)]
pub struct ClickDay {
    /// The clicks and bots of all that day's rollups.
    pub counted: i64,
    /// The time, in Unix milliseconds, of the latest event that a rebuild has counted.
    pub rebuilt_through: Option<i64>,
    /// The number of archived events at the last automatic rebuild.
    pub repaired_from: Option<i64>,
    /// It was counted before there were filters, and no automatic rebuild has been tried since.
    pub predates_filters: bool,
    /// The number of its latest [`crate::Fold`], or 0.
    pub fold: i64,
}

fn click_day(row: &Row) -> Result<ClickDay> {
    Ok(ClickDay {
        counted: row.get("counted")?,
        rebuilt_through: row.get("rebuilt_through")?,
        repaired_from: row.get("repaired_from")?,
        predates_filters: row.get("predates_filters")?,
        fold: row.get("fold")?,
    })
}

fn numbers(row: &Row, column: &str) -> Result<Vec<i64>> {
    let joined: Option<String> = row.get(column)?;
    joined.iter().flat_map(|text| text.split(' ')).map(|number| number.parse().map_err(corrupt)).collect()
}

fn joined_rollups(row: &Row) -> Result<HashMap<LinkId, DailyRollup>> {
    let joined = |column: &str| row.get::<Option<Vec<u8>>>(column).map(Option::unwrap_or_default);
    let (numbers, visitors, details) = (numbers(row, "numbers")?, joined("visitors")?, joined("details")?);
    let (mut visitors, mut details) = (&visitors[..], &details[..]);
    let take = |rest: &mut &[u8], length: i64| {
        rest.split_off(..length as usize).map(<[u8]>::to_vec).ok_or_else(|| corrupt("a rollup is cut short"))
    };
    let rollup = |&[link, clicks, bots, sketch, detail]: &[i64; 5]| {
        let (visitors, detail) = (take(&mut visitors, sketch)?, take(&mut details, detail)?);
        Ok((LinkId(link), DailyRollup { clicks, bots, visitors, detail }))
    };
    numbers.as_chunks().0.iter().map(rollup).collect()
}

fn joined_members(row: &Row) -> Result<Vec<Member>> {
    let (owner, domain) = (row.get("owner_id")?, row.get("domain_id")?);
    Ok(numbers(row, "links")?.into_iter().map(|link| Member { link: LinkId(link), owner, domain }).collect())
}

impl Conn {
    pub async fn click_day(&mut self, day: Date) -> Result<ClickDay> {
        let query = sql!("SELECT * FROM click_days WHERE day = $1", day);
        Ok(query.optional(self, click_day).await?.unwrap_or_default())
    }
}

impl Tx {
    /// Returns false if any of these writes has been applied before. They must be in order, so that two nodes cannot deadlock.
    pub async fn claim_batches(&mut self, ids: &[i64]) -> Result<bool> {
        let expires_at = Timestamp::now() + BATCH_REMEMBERED_FOR;
        for ids in ids.chunks(MOST_ROWS) {
            let mut claim = sql!("INSERT INTO applied_batches (id, expires_at) VALUES ");
            claim.rows(ids.iter().map(|id| [(*id).into(), expires_at.into()])).push(" ON CONFLICT DO NOTHING");
            if claim.run(self).await? < ids.len() as u64 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// They come joined into one row, as the driver takes longer over a row than SQLite does.
    pub async fn rollups_on(&mut self, day: Date, links: &[LinkId]) -> Result<HashMap<LinkId, DailyRollup>> {
        let mut query = sql!(
            "SELECT string_agg(link_id || ' ' || clicks || ' ' || bots || ' ' || length(visitors) || ' ' || length(detail), ' ') AS numbers,
                string_agg(visitors, '') AS visitors, string_agg(detail, '') AS details FROM rollups WHERE day = "
        );
        query.bind(day).push(" AND link_id IN ").list(links.iter().copied());
        query.one(self, joined_rollups).await
    }

    /// Puts `new` in the place of `old`, and moves each link's total and the day's by the difference. Returns the
    /// links, whose workspace rollups the caller must now bring up to date.
    pub async fn save_rollups(
        &mut self,
        day: Date,
        old: &HashMap<LinkId, DailyRollup>,
        new: Vec<(LinkId, DailyRollup)>,
    ) -> Result<Vec<Member>> {
        let mut members = Vec::with_capacity(new.len());
        if new.is_empty() {
            return Ok(members);
        }
        let before = |link: &LinkId| old.get(link).map_or((0, 0), |old| (old.clicks, old.bots));
        let events: i64 = new.iter().map(|(link, new)| new.clicks + new.bots - before(link).0 - before(link).1).sum();

        // Apart, so that the index of activity is touched only by a link's first clicks of the day.
        let (again, first): (Vec<&(LinkId, DailyRollup)>, Vec<_>) =
            new.iter().partition(|(link, _)| old.contains_key(link));
        for (rows, is_first) in [(again, false), (first, true)].into_iter().filter(|(rows, _)| !rows.is_empty()) {
            let added = rows.iter().map(|(link, new)| (*link, new.clicks - before(link).0));
            members.extend(self.add_to_totals(&Vec::from_iter(added), is_first.then_some(day)).await?);
        }

        let row = |(link, new): (LinkId, DailyRollup)| -> [Value; 6] {
            [link.into(), day.into(), new.clicks.into(), new.bots.into(), new.visitors.into(), new.detail.into()]
        };
        let mut rollups = sql!("INSERT INTO rollups (link_id, day, clicks, bots, visitors, detail) VALUES ");
        rollups.rows(new.into_iter().map(row)).push(
            " ON CONFLICT (link_id, day) DO UPDATE
             SET clicks = excluded.clicks, bots = excluded.bots, visitors = excluded.visitors, detail = excluded.detail",
        );
        rollups.run(self).await?;

        self.add_to_day(day, events).await.map(|()| members)
    }

    /// Moves the totals that lists show. There must be at least one link.
    pub async fn add_to_totals(&mut self, added: &[(LinkId, i64)], active_on: Option<Date>) -> Result<Vec<Member>> {
        let mut totals = sql!("UPDATE listings SET clicks = listings.clicks + added.column2");
        if let Some(day) = active_on {
            totals.push(", active_on = CASE WHEN active_on > ").bind(day).push(" THEN active_on ELSE ").bind(day);
            totals.push(" END");
        }
        totals.push(" FROM (VALUES ").rows(added.iter().map(|(link, clicks)| [(*link).into(), (*clicks).into()]));
        totals.push(") AS added WHERE listings.link_id = added.column1");
        totals.run(self).await?;

        let mut members =
            sql!("SELECT owner_id, domain_id, string_agg(CAST(link_id AS TEXT), ' ') AS links FROM listings");
        members.push(" WHERE link_id IN ").list(added.iter().map(|(link, _)| *link));
        members.push(" GROUP BY owner_id, domain_id");
        Ok(members.all(self, joined_members).await?.concat())
    }

    pub async fn add_to_day(&mut self, day: Date, events: i64) -> Result<()> {
        let ledger = "INSERT INTO click_days (day, counted) VALUES ($1, $2) ON CONFLICT (day) DO UPDATE SET counted = click_days.counted + $2";
        sql!(ledger, day, events).run(self).await.map(drop)
    }

    pub async fn mark_rebuilt(&mut self, day: Date, through: Timestamp) -> Result<()> {
        let mark = "INSERT INTO click_days (day, rebuilt_through) VALUES ($1, $2) ON CONFLICT (day) DO UPDATE SET rebuilt_through = $2";
        sql!(mark, day, through).run(self).await.map(drop)
    }

    pub async fn mark_repaired(&mut self, day: Date, archived: i64) -> Result<()> {
        let mark = "INSERT INTO click_days (day, repaired_from) VALUES ($1, $2) ON CONFLICT (day) DO UPDATE SET repaired_from = $2, predates_filters = FALSE";
        sql!(mark, day, archived).run(self).await.map(drop)
    }
}
