//! The audit log, which the database lets nobody change.

use jiff::Timestamp;
use linkwren_domain::{
    audit::{AuditEntry, Topic},
    ids::{AuditEntryId, WorkspaceId},
    moderation::Subject,
    text::fold,
};

use crate::db::{
    Conn, Result, Row, Tx,
    sql::{self, sql},
};

const SELECT: &str = "SELECT audit.*,
    EXISTS (SELECT 1 FROM decisions d WHERE d.id = decision_id AND d.undone_by IS NOT NULL) AS is_undone FROM audit WHERE ";

/// What is left out does not narrow it.
#[derive(Clone, Default)]
pub struct AuditFilter {
    pub subject: Option<Subject>,
    /// Each must occur somewhere in the entry.
    pub words: Vec<String>,
    pub topics: Vec<Topic>,
    pub workspace: Option<WorkspaceId>,
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub before: Option<AuditEntryId>,
}

fn audit_entry(row: &Row) -> Result<(AuditEntryId, AuditEntry)> {
    let entry = AuditEntry {
        at: row.get("at")?,
        by: row.get("actor")?,
        network: row.get("network")?,
        topic: row.get("topic")?,
        workspace: row.get("workspace_id")?,
        action: row.get("deed")?,
        subject: row.get("subject")?,
        title: row.get("title")?,
        destination: row.get("destination")?,
        reason: row.get("reason")?,
        decision: row.get("decision_id")?,
        is_undone: row.get("is_undone")?,
    };
    Ok((row.get("id")?, entry))
}

impl Conn {
    /// Newest first.
    pub async fn audit(&mut self, filter: &AuditFilter, limit: usize) -> Result<Vec<(AuditEntryId, AuditEntry)>> {
        let mut query = sql!(SELECT);
        query.push("id < ").bind(filter.before.unwrap_or(AuditEntryId(i64::MAX)));
        if let Some(subject) = &filter.subject {
            query.push(" AND subject = ").bind(subject.to_string());
        }
        if let Some(workspace) = filter.workspace {
            // A team that was deleted may have had the same id.
            query.push(" AND workspace_id = ").bind(workspace);
            query
                .push(" AND at >= COALESCE((SELECT created_at FROM workspaces w WHERE w.id = ")
                .bind(workspace)
                .push("), 0)");
        }
        if !filter.topics.is_empty() {
            query.push(" AND topic IN ").list(filter.topics.iter().map(|topic| topic.as_str()));
        }
        for (comparison, at) in [(" AND at >= ", filter.from), (" AND at < ", filter.until)] {
            at.into_iter().for_each(|at| _ = query.push(comparison).bind(at));
        }
        for word in &filter.words {
            query.push(" AND search LIKE ").bind(sql::containing(&fold(word))).push(" ESCAPE '\\'");
        }
        query.push(" ORDER BY id DESC LIMIT ").bind(limit);
        query.all(self, audit_entry).await
    }

    /// Newest first.
    pub async fn audit_of(&mut self, subject: &Subject, limit: usize) -> Result<Vec<AuditEntry>> {
        let filter = AuditFilter { subject: Some(subject.clone()), ..AuditFilter::default() };
        Ok(self.audit(&filter, limit).await?.into_iter().map(|(_, entry)| entry).collect())
    }

    /// Oldest first.
    pub async fn audit_after(&mut self, after: AuditEntryId, limit: usize) -> Result<Vec<(AuditEntryId, AuditEntry)>> {
        let mut query = sql!(SELECT);
        query.push("id > ").bind(after).push(" ORDER BY id LIMIT ").bind(limit);
        query.all(self, audit_entry).await
    }
}

impl Tx {
    pub async fn append_audit(&mut self, entry: AuditEntry) -> Result<()> {
        let AuditEntry {
            at,
            by,
            network,
            topic,
            workspace,
            action,
            subject,
            title,
            destination,
            reason,
            decision,
            is_undone: _,
        } = entry;
        let [url, from] = [&destination, &network].map(|text| text.as_deref().unwrap_or_default());
        let search = fold(&[&by, &action, &title, url, &reason, from].join("\n"));
        let insert = "INSERT INTO audit (at, actor, deed, subject, title, destination, reason, search, decision_id, network, topic, workspace_id)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)";
        let insert = sql!(
            insert,
            at,
            by,
            action,
            subject,
            title,
            destination,
            reason,
            search,
            decision,
            network,
            topic.as_str(),
            workspace
        );
        insert.run(self).await.map(drop)
    }
}
