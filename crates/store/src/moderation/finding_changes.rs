//! Decisions about a finding that have yet to reach all its links. They are written under [`crate::Lock::Changes`].

use linkwren_domain::{ids::LinkId, moderation::FindingChange};

use crate::db::{
    Conn, Result, Row, Tx, corrupt,
    sql::{Sql, sql},
};

const MOST_LISTED: usize = 100;

pub struct PendingFindingChange {
    pub change: FindingChange,
    pub by: String,
    pub reason: String,
    /// The last link that it has reached.
    pub after: LinkId,
}

fn pending(row: &Row) -> Result<PendingFindingChange> {
    Ok(PendingFindingChange {
        change: row.get::<String>("change")?.parse().map_err(corrupt)?,
        by: row.get("actor")?,
        reason: row.get("reason")?,
        after: row.get("after_link")?,
    })
}

impl Conn {
    /// The names of some of the findings.
    pub async fn findings_being_changed(&mut self) -> Result<Vec<String>> {
        sql!("SELECT name FROM finding_changes LIMIT $1", MOST_LISTED).scalars(self).await
    }

    pub async fn finding_change(&mut self, name: &str) -> Result<Option<PendingFindingChange>> {
        sql!("SELECT * FROM finding_changes WHERE name = $1", name).optional(self, pending).await
    }
}

impl Tx {
    /// It takes the place of any earlier one.
    pub async fn save_finding_change(&mut self, name: &str, pending: PendingFindingChange) -> Result<()> {
        let row = [
            ("name", name.into()),
            ("change", pending.change.as_str().into()),
            ("actor", pending.by.into()),
            ("reason", pending.reason.into()),
            ("after_link", pending.after.into()),
        ];
        Sql::upsert("finding_changes", "name", &[], [row]).run(self).await.map(drop)
    }

    pub async fn delete_finding_change(&mut self, name: &str) -> Result<()> {
        sql!("DELETE FROM finding_changes WHERE name = $1", name).run(self).await.map(drop)
    }
}
