//! What decisions have yet to do to many links. It is written under [`crate::Lock::Changes`], and done in order.

use linkwren_domain::{
    canonical::Canonical,
    ids::{DecisionId, LinkId},
    moderation::Finding,
};

use crate::db::{
    Conn, Result, Row, Tx, corrupt,
    sql::{self, sql},
};

linkwren_domain::named_enum! {
    pub enum FindingChange {
        /// Frees every link of the finding.
        Clear = "clear",
        /// Takes that back.
        Restore = "restore",
        /// For the links that have the finding, after a ruling on it or a change of its block rule.
        Reassess = "reassess",
        /// For the links that have any finding which an allow rule may cover.
        ReassessAllowed = "reassess_allowed",
    }
}

impl FindingChange {
    /// After a rule has come or gone.
    pub fn for_rule(allows: bool) -> Self {
        if allows { Self::ReassessAllowed } else { Self::Reassess }
    }
}

pub struct PendingFindingChange {
    pub id: i64,
    pub change: FindingChange,
    /// The finding's, or the rule's.
    pub name: String,
    pub decision: DecisionId,
    pub by: String,
    pub reason: String,
    /// The last link that it has reached.
    pub after: LinkId,
}

fn pending(row: &Row) -> Result<PendingFindingChange> {
    Ok(PendingFindingChange {
        id: row.get("id")?,
        change: row.get::<String>("change")?.parse().map_err(corrupt)?,
        name: row.get("name")?,
        decision: row.get("decision_id")?,
        by: row.get("actor")?,
        reason: row.get("reason")?,
        after: row.get("after_link")?,
    })
}

impl Conn {
    pub async fn next_finding_change(&mut self) -> Result<Option<PendingFindingChange>> {
        sql!("SELECT * FROM finding_changes ORDER BY id LIMIT 1").optional(self, pending).await
    }

    /// The next links, in order, that such a change may touch.
    pub async fn links_for_change(
        &mut self,
        change: FindingChange,
        name: &str,
        after: LinkId,
        limit: usize,
    ) -> Result<Vec<LinkId>> {
        let mut query = sql!("SELECT DISTINCT link_id FROM findings WHERE link_id > $1 AND ", after);
        match change {
            FindingChange::ReassessAllowed => {
                let host = Canonical::of(Finding::title(name)).host;
                query.push("destination LIKE ").bind(sql::containing(&host)).push(" ESCAPE '\\'")
            }
            _ => query.push("name = ").bind(name),
        };
        query.push(" ORDER BY link_id LIMIT ").bind(limit);
        query.scalars(self).await
    }
}

impl Tx {
    pub async fn add_finding_change(
        &mut self,
        change: FindingChange,
        name: &str,
        decision: DecisionId,
        by: &str,
        reason: &str,
    ) -> Result<()> {
        let insert =
            "INSERT INTO finding_changes (change, name, decision_id, actor, reason) VALUES ($1, $2, $3, $4, $5)";
        sql!(insert, change.as_str(), name, decision, by, reason).run(self).await.map(drop)
    }

    /// Moves it on to `reached`, or ends it. Returns false if someone else has.
    pub async fn advance_finding_change(
        &mut self,
        pending: &PendingFindingChange,
        reached: Option<LinkId>,
    ) -> Result<bool> {
        let (id, after) = (pending.id, pending.after);
        let statement = match reached {
            Some(link) => {
                sql!("UPDATE finding_changes SET after_link = $3 WHERE id = $1 AND after_link = $2", id, after, link)
            }
            None => sql!("DELETE FROM finding_changes WHERE id = $1 AND after_link = $2", id, after),
        };
        Ok(statement.run(self).await? == 1)
    }
}
