use linkwren_domain::{
    ids::AuditEntryId,
    moderation::{AuditEntry, Subject},
    text::fold,
};

use crate::db::{
    Conn, Result, Row, Tx,
    sql::{self, sql},
};

fn audit_entry(row: &Row) -> Result<AuditEntry> {
    Ok(AuditEntry {
        at: row.get("at")?,
        by: row.get("actor")?,
        action: row.get("deed")?,
        subject: row.get("subject")?,
        title: row.get("title")?,
        destination: row.get("destination")?,
        reason: row.get("reason")?,
        decision: row.get("decision_id")?,
        is_undone: row.get("is_undone")?,
    })
}

impl Conn {
    /// Newest first, each with its id. Every word must occur somewhere in the entry.
    pub async fn audit(
        &mut self,
        subject: Option<&Subject>,
        words: &[String],
        before: Option<AuditEntryId>,
        limit: usize,
    ) -> Result<Vec<(AuditEntryId, AuditEntry)>> {
        let before = before.unwrap_or(AuditEntryId(i64::MAX));
        let mut query = sql!(
            "SELECT id, at, actor, deed, subject, title, destination, reason, decision_id,
                 EXISTS (SELECT 1 FROM decisions d WHERE d.id = decision_id AND d.undone_by IS NOT NULL) AS is_undone
             FROM audit WHERE id < $1",
            before
        );
        if let Some(subject) = subject {
            query.push(" AND subject = ").bind(subject.to_string());
        }
        for word in words {
            query.push(" AND search LIKE ").bind(sql::containing(&fold(word))).push(" ESCAPE '\\'");
        }
        query.push(" ORDER BY id DESC LIMIT ").bind(limit);
        query.all(self, |row| Ok((row.get("id")?, audit_entry(row)?))).await
    }
}

impl Tx {
    pub async fn append_audit(&mut self, entry: AuditEntry) -> Result<()> {
        let AuditEntry { at, by, action, subject, title, destination, reason, decision, is_undone: _ } = entry;
        let search = fold(&[&by, &action, &title, destination.as_deref().unwrap_or_default(), &reason].join("\n"));
        let insert = "INSERT INTO audit (at, actor, deed, subject, title, destination, reason, search, decision_id)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)";
        sql!(insert, at, by, action, subject, title, destination, reason, search, decision).run(self).await.map(drop)
    }
}
