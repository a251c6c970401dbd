//! Decisions, each with what it takes to undo it. They are written under [`crate::Lock::Changes`].

use jiff::Timestamp;
use linkwren_domain::{
    ids::DecisionId,
    links::{Advisory, Verdict},
    moderation::{DecisionRecord, Rule},
};
use serde::{Deserialize, Serialize};

use crate::db::{Conn, Result, Row, Tx, corrupt, sql::sql};

/// How something was before a decision. This is a stored format.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Previous {
    /// An account's ruling is a takedown while it is suspended.
    Case {
        subject: String,
        ruling: Option<(Verdict, String)>,
        was_pending: bool,
        advisory: Option<Advisory>,
    },
    Rule {
        pattern: String,
        rule: Option<Rule>,
    },
}

impl Previous {
    fn key(&self) -> String {
        match self {
            Self::Case { subject, .. } => subject.clone(),
            Self::Rule { pattern, .. } => format!("rule:{pattern}"),
        }
    }
}

fn decision(row: &Row) -> Result<DecisionRecord> {
    Ok(DecisionRecord {
        id: row.get("id")?,
        at: row.get("at")?,
        by: row.get("actor")?,
        summary: row.get("summary")?,
        reason: row.get("reason")?,
        undone_by: row.get("undone_by")?,
    })
}

impl Conn {
    pub async fn decision(&mut self, id: DecisionId) -> Result<Option<DecisionRecord>> {
        sql!("SELECT * FROM decisions WHERE id = $1", id).optional(self, decision).await
    }

    /// Newest first.
    pub async fn decisions(&mut self, before: Option<DecisionId>, limit: usize) -> Result<Vec<DecisionRecord>> {
        let before = before.unwrap_or(DecisionId(i64::MAX));
        sql!("SELECT * FROM decisions WHERE id < $1 ORDER BY id DESC LIMIT $2", before, limit).all(self, decision).await
    }

    /// The latest that stands and has changed something which this one had. An entry overlaps each of its links.
    pub async fn decision_built_on(&mut self, id: DecisionId) -> Result<Option<DecisionRecord>> {
        let query = "WITH own AS (SELECT subject FROM decision_subjects WHERE decision_id = $1)
            SELECT d.* FROM decisions d JOIN decision_subjects later ON later.decision_id = d.id
            WHERE d.id > $1 AND d.undone_by IS NULL AND (later.subject IN (SELECT subject FROM own)
                OR later.subject IN (SELECT 'entry:' || f.name FROM own
                    JOIN cases c ON c.subject = own.subject JOIN findings f ON f.link_id = c.link_id)
                OR (EXISTS (SELECT 1 FROM own WHERE subject LIKE 'entry:%') AND EXISTS (
                    SELECT 1 FROM cases c JOIN findings f ON f.link_id = c.link_id
                    WHERE c.subject = later.subject AND 'entry:' || f.name IN (SELECT subject FROM own))))
            ORDER BY d.id DESC LIMIT 1";
        sql!(query, id).optional(self, decision).await
    }

    pub async fn before_decision(&mut self, id: DecisionId) -> Result<Vec<Previous>> {
        let query = sql!("SELECT previous FROM decision_subjects WHERE decision_id = $1 ORDER BY subject", id);
        query.all(self, |row| serde_json::from_str(&row.get::<String>("previous")?).map_err(corrupt)).await
    }
}

impl Tx {
    pub async fn add_decision(&mut self, by: &str, summary: &str, reason: &str) -> Result<DecisionId> {
        let insert = "INSERT INTO decisions (at, actor, summary, reason) VALUES ($1, $2, $3, $4) RETURNING id";
        sql!(insert, Timestamp::now(), by, summary, reason).scalar(self).await
    }

    /// Only the first for each thing counts.
    pub async fn remember(&mut self, id: DecisionId, previous: &Previous) -> Result<()> {
        let insert =
            "INSERT INTO decision_subjects (decision_id, subject, previous) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        sql!(insert, id, previous.key(), serde_json::to_string(previous).map_err(corrupt)?).run(self).await.map(drop)
    }

    pub async fn mark_undone(&mut self, id: DecisionId, by: &str) -> Result<()> {
        sql!("UPDATE decisions SET undone_by = $2 WHERE id = $1", id, by).run(self).await.map(drop)
    }
}
