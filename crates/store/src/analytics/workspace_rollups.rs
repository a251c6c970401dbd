//! A workspace's clicks by day and domain, so that its figures cost the same however many links it has. They are written
//! under [`crate::Lock::Rollups`].

use std::collections::HashMap;

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use linkwren_domain::{
    analytics::{DayRange, shift},
    ids::{DomainId, LinkId, WorkspaceId},
};

use super::{
    read::{DailyRollup, daily_rollup},
    scope::LinkSet,
};
use crate::db::{
    Conn, Result, Row, Tx,
    sql::{MOST_ROWS, Sql, Value, sql},
};

const KEY: &str = "owner_id, day, domain_id";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkspaceDay {
    pub owner: WorkspaceId,
    pub day: Date,
    pub domain: DomainId,
}

#[derive(Clone, Debug)]
pub enum WorkspaceRollup {
    /// The links that had clicks. They are so few that a sum would save no time, and double the space.
    Few(Vec<LinkId>),
    Summed(DailyRollup),
    /// The links' own rollups must be read. The number changes whenever they do.
    Stale(i64),
}

impl WorkspaceRollup {
    pub fn stale() -> Self {
        Self::Stale(rand::random())
    }
}

impl WorkspaceDay {
    fn values(self) -> [Value; 3] {
        [self.owner.into(), self.day.into(), self.domain.into()]
    }
}

fn read(row: &Row) -> Result<(WorkspaceDay, WorkspaceRollup)> {
    let key = WorkspaceDay { owner: row.get("owner_id")?, day: row.get("day")?, domain: row.get("domain_id")? };
    let rollup = match (row.get("stale")?, row.get::<Option<Vec<u8>>>("links")?) {
        (Some(version), _) => WorkspaceRollup::Stale(version),
        (_, Some(ids)) => {
            WorkspaceRollup::Few(ids.as_chunks().0.iter().map(|id| LinkId(i64::from_le_bytes(*id))).collect())
        }
        (None, None) => WorkspaceRollup::Summed(daily_rollup(row)?),
    };
    Ok((key, rollup))
}

fn page(query: &mut Sql, after: Option<WorkspaceDay>, limit: usize) {
    if let Some(after) = after {
        query.push(" AND (").push(KEY).push(") > ").list(after.values());
    }
    query.push(" ORDER BY ").push(KEY).push(" LIMIT ").bind(limit);
}

impl Conn {
    /// A page of them, in order. The set's tag plays no part.
    pub async fn workspace_rollups(
        &mut self,
        set: &LinkSet,
        range: DayRange,
        after: Option<WorkspaceDay>,
        limit: usize,
    ) -> Result<Vec<(WorkspaceDay, WorkspaceRollup)>> {
        let mut query = sql!("SELECT * FROM workspace_rollups i WHERE day BETWEEN $1 AND $2 AND", range.from, range.to);
        set.narrow_by_place(&mut query);
        page(&mut query, after, limit);
        query.all(self, read).await
    }

    /// A page of them, in order.
    pub async fn stale_workspace_rollups(
        &mut self,
        last_day: Date,
        after: Option<WorkspaceDay>,
        limit: usize,
    ) -> Result<Vec<(WorkspaceDay, WorkspaceRollup)>> {
        let mut query = sql!("SELECT * FROM workspace_rollups WHERE stale IS NOT NULL AND day <= $1", last_day);
        page(&mut query, after, limit);
        query.all(self, read).await
    }
}

impl Tx {
    pub async fn workspace_rollups_at(
        &mut self,
        keys: &[WorkspaceDay],
    ) -> Result<HashMap<WorkspaceDay, WorkspaceRollup>> {
        let mut found = HashMap::new();
        for keys in keys.chunks(MOST_ROWS) {
            let mut query = sql!("SELECT w.* FROM (VALUES ");
            query.rows(keys.iter().map(|key| key.values())).push(
                ") AS wanted CROSS JOIN workspace_rollups w
                WHERE owner_id = wanted.column1 AND day = wanted.column2 AND domain_id = wanted.column3",
            );
            found.extend(query.all(self, read).await?);
        }
        Ok(found)
    }

    pub async fn save_workspace_rollups(&mut self, rollups: &[(WorkspaceDay, WorkspaceRollup)]) -> Result<()> {
        let row = |(key, rollup): &(WorkspaceDay, WorkspaceRollup)| {
            let (stale, links, sum): (Option<i64>, Option<Vec<u8>>, Option<&DailyRollup>) = match rollup {
                WorkspaceRollup::Stale(version) => (Some(*version), None, None),
                WorkspaceRollup::Few(links) => {
                    (None, Some(links.iter().flat_map(|id| id.0.to_le_bytes()).collect()), None)
                }
                WorkspaceRollup::Summed(sum) => (None, None, Some(sum)),
            };
            [
                ("owner_id", key.owner.into()),
                ("day", key.day.into()),
                ("domain_id", key.domain.into()),
                ("stale", stale.into()),
                ("links", links.into()),
                ("clicks", sum.map(|sum| sum.clicks).into()),
                ("bots", sum.map(|sum| sum.bots).into()),
                ("visitors", sum.map(|sum| &sum.visitors[..]).into()),
                ("detail", sum.map(|sum| &sum.detail[..]).into()),
            ]
        };
        for rollups in rollups.chunks(MOST_ROWS) {
            let kept = ["owner_id", "day", "domain_id"];
            self.upsert("workspace_rollups", KEY, &kept, rollups.iter().map(row)).run(self).await?;
        }
        Ok(())
    }

    /// For links that are about to change hands: a sum cannot give back what it holds.
    pub(crate) async fn outdate_workspace_rollups(&mut self, owner: WorkspaceId, links: &[LinkId]) -> Result<()> {
        let insert = "INSERT INTO workspace_rollups (owner_id, day, domain_id, stale)
            SELECT DISTINCT $1, r.day, i.domain_id, $2 FROM listings i JOIN ";
        let mut values: Vec<Value> = vec![owner.into(), rand::random::<i64>().into()];
        if self.layout.clickhouse.get().is_some() {
            // An imported link's days can be of any age.
            let mut query = sql!(
                "SELECT MIN(CASE WHEN EXISTS (SELECT 1 FROM imported_days d WHERE d.link_id = i.link_id) THEN 0 ELSE created_at END)
                FROM listings i WHERE link_id IN "
            );
            query.list(links.iter().copied());
            let made: Option<Timestamp> = query.scalar(self).await?;
            // Whichever zone cuts the days.
            values.push(made.map(|at| shift(TimeZone::UTC.to_datetime(at).date(), -1)).into());
        }
        let mut upsert = Sql::new(insert, values);
        upsert.push(match self.layout.clickhouse.get() {
            None => "rollups r ON r.link_id = i.link_id",
            // Any day on which they may have had clicks, since ClickHouse is not asked within a transaction.
            Some(_) => {
                "workspace_rollups r ON r.owner_id = i.owner_id AND r.domain_id = i.domain_id AND r.day <= i.active_on
                AND r.day >= $3"
            }
        });
        upsert.push(" WHERE i.link_id IN ");
        upsert.list(links.iter().copied()).push(" ON CONFLICT (").push(KEY);
        upsert.push(") DO UPDATE SET stale = $2, links = NULL, visitors = NULL, detail = NULL");
        upsert.run(self).await.map(drop)
    }
}
