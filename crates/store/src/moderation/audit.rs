use linkwren_domain::{
    moderation::{AuditEntry, Subject},
    text::fold,
};

use crate::db::{
    Conn, Result, Tx,
    sql::{
        sql, {self},
    },
};

impl Conn {
    /// Newest first, each with its id. Every word must occur somewhere in the entry.
    pub async fn audit(
        &mut self,
        subject: Option<&Subject>,
        words: &[String],
        before: i64,
        limit: usize,
    ) -> Result<Vec<(i64, AuditEntry)>> {
        let mut query =
            sql!("SELECT id, at, actor, deed, subject, title, destination, reason FROM audit WHERE id < $1", before);
        if let Some(subject) = subject {
            query.push(" AND subject = ").bind(subject.to_string());
        }
        for word in words {
            query.push(" AND search LIKE ").bind(sql::containing(&fold(word))).push(" ESCAPE '\\'");
        }
        query.push(" ORDER BY id DESC LIMIT ").bind(limit);
        let entry = |(id, at, by, action, subject, title, destination, reason)| {
            Ok((id, AuditEntry { at: sql::timestamp(at)?, by, action, subject, title, destination, reason }))
        };
        query.all(self).await?.into_iter().map(entry).collect()
    }
}

impl Tx {
    pub async fn append_audit(&mut self, entry: AuditEntry) -> Result<()> {
        let AuditEntry { at, by, action, subject, title, destination, reason } = entry;
        let search = fold(&[&by, &action, &title, destination.as_deref().unwrap_or_default(), &reason].join("\n"));
        let insert = "INSERT INTO audit (at, actor, deed, subject, title, destination, reason, search) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
        sql!(insert, at, by, action, subject, title, destination, reason, search).run(self).await.map(drop)
    }
}
