//! What checks of destinations have found, and which links are due for one.

use jiff::{SignedDuration, Timestamp, civil::Date};
use linkwren_domain::{
    ids::{LinkId, WorkspaceId},
    links::Health,
};

use crate::db::{Conn, Result, Row, Tx, sql::sql};

const DAY: SignedDuration = SignedDuration::from_hours(24);
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
const PAGE: usize = 200;

/// Whose turn comes first.
#[derive(Clone, Copy)]
pub enum CheckTier {
    Locked,
    /// Since that day.
    Clicked(Date),
    Any,
}

/// Where a walk through a tier has got to.
#[derive(Clone, Copy)]
pub struct CheckPosition([i64; 3]);

impl CheckPosition {
    pub const START: Self = Self([i64::MIN; 3]);
}

pub(super) fn read_health(row: &Row) -> Result<Option<Health>> {
    let Some(state) = row.get("health")? else { return Ok(None) };
    Ok(Some(Health {
        state,
        detail: row.get("health_detail")?,
        checked_at: row.get("health_checked_at")?,
        failing_since: row.get("failing_since")?,
    }))
}

impl Conn {
    /// Looks at the next few links of a tier. Returns those that are due, and where to go on unless it is through.
    pub async fn due_for_check(
        &mut self,
        tier: CheckTier,
        CheckPosition(after): CheckPosition,
        now: Timestamp,
    ) -> Result<(Vec<LinkId>, Option<CheckPosition>)> {
        let mut query = sql!(
            "SELECT t.a, t.b, t.link_id, t.is_wanted AND (h.link_id IS NULL OR health_checked_at <= $1
                OR (failing_since IS NOT NULL AND health_checked_at <= $2)) AS is_due FROM (SELECT link_id, ",
            now - if matches!(tier, CheckTier::Any) { WEEK } else { DAY },
            now - DAY,
        );
        let by_id = "CAST(0 AS BIGINT) AS a, CAST(0 AS BIGINT) AS b, ";
        match tier {
            CheckTier::Locked => query.push(by_id).push("NOT deleted AS is_wanted FROM link_state WHERE locked AND"),
            CheckTier::Any => query.push(by_id).push("standing IN ('live', 'warned') AS is_wanted FROM listings WHERE"),
            CheckTier::Clicked(since) => query.push("owner_id AS a, active_on AS b, active_on >= ").bind(since),
        };
        match tier {
            CheckTier::Clicked(_) => {
                query.push(
                    " AS is_wanted FROM listings WHERE active_on IS NOT NULL AND (owner_id, active_on, link_id) > ",
                );
                query.list(after).push(" ORDER BY owner_id, active_on, link_id")
            }
            _ => query.push(" link_id > ").bind(after[2]).push(" ORDER BY link_id"),
        };
        query
            .push(" LIMIT ")
            .bind(PAGE)
            .push(") AS t LEFT JOIN link_health h ON h.link_id = t.link_id ORDER BY 1, 2, 3");
        let page: Vec<([i64; 3], bool)> = query
            .all(self, |row| Ok(([row.get("a")?, row.get("b")?, row.get("link_id")?], row.get("is_due")?)))
            .await?;
        let due = page.iter().filter(|(_, is_due)| *is_due).map(|([.., link], _)| LinkId(*link)).collect();
        Ok((due, page.get(PAGE - 1).map(|(key, _)| CheckPosition(*key))))
    }

    /// Counting no further than `limit`.
    pub async fn count_broken(&mut self, owner: WorkspaceId, limit: usize) -> Result<i64> {
        let query = "SELECT COUNT(*) FROM (SELECT 1 FROM link_health h CROSS JOIN listings i
            WHERE h.health = 'broken' AND i.link_id = h.link_id AND $1 IN (i.owner_id, $2) LIMIT $3) AS broken";
        sql!(query, owner, WorkspaceId::ALL, limit).number(self).await
    }
}

impl Tx {
    pub async fn save_health(&mut self, link: LinkId, health: &Health) -> Result<()> {
        let row = [
            ("link_id", link.into()),
            ("health", health.state.as_str().into()),
            ("health_detail", health.detail.as_str().into()),
            ("health_checked_at", health.checked_at.into()),
            ("failing_since", health.failing_since.into()),
        ];
        self.upsert("link_health", "link_id", &[], [row]).run(self).await?;
        let mended = "UPDATE link_health SET is_told = FALSE WHERE link_id = $1 AND is_told AND failing_since IS NULL";
        sql!(mended, link).run(self).await.map(drop)
    }
}
