//! The queue. Cases are written under [`crate::Lock::Changes`].

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    ids::{CaseId, LinkId},
    moderation::{Case, Severity, Subject},
};

use crate::db::{
    Conn, Result, Row, Tx,
    sql::{self, Sql, sql},
};

const RECENT_CLICKS: SignedDuration = SignedDuration::from_hours(1);

/// Why a case is being opened.
pub struct NewCase<'a> {
    pub subject: Subject,
    pub title: &'a str,
    pub summary: &'a str,
    pub severity: Severity,
}

/// A place in the queue, just after some case.
#[derive(Clone, Copy)]
pub struct QueuePosition {
    pub severity: i64,
    pub reporters: i64,
    pub recent_clicks: i64,
    pub case: CaseId,
}

fn case(row: &Row) -> Result<Case> {
    Ok(Case {
        id: row.get("id")?,
        subject: row.get("subject")?,
        code: row.get("code")?,
        title: row.get("title")?,
        summary: row.get("summary")?,
        long_url: row.get("long_url")?,
        status: row.get("standing")?,
        severity: row.get("severity")?,
        reporters: row.get("reporters")?,
        recent_clicks: row.get("recent_clicks")?,
        opened_at: row.get("opened_at")?,
        is_open: row.get("is_open")?,
        revision: row.get("revision")?,
        is_appealed: row.get("is_appealed")?,
    })
}

/// Callers go on with `WHERE`.
fn select() -> Sql {
    sql!(
        "SELECT * FROM (
             SELECT c.*, l.code, COALESCE(s.replacement, l.destination) AS long_url,
                 (SELECT CASE WHEN a.suspended AND i.standing <> 'deleted' THEN 'taken_down' ELSE i.standing END
                     FROM listings i JOIN accounts a ON a.id = i.owner_id WHERE i.link_id = c.link_id) AS standing,
                 EXISTS (SELECT 1 FROM reports WHERE case_id = c.id AND category = $2 AND NOT settled) AS is_appealed,
                 (SELECT CAST(COALESCE(SUM(clicks), 0) AS BIGINT) FROM traffic WHERE link_id = c.link_id AND at > $1) AS recent_clicks
             FROM cases c LEFT JOIN links l ON l.id = c.link_id LEFT JOIN link_state s ON s.link_id = c.link_id
         ) AS cases ",
        Timestamp::now() - RECENT_CLICKS,
        super::evidence::APPEAL,
    )
}

fn link_of(subject: &Subject) -> Option<LinkId> {
    if let Subject::Link(link) = subject { Some(*link) } else { None }
}

impl Conn {
    /// The most urgent first. Each of `words` must be in a case's title, destination, reason or status.
    pub async fn queue(&mut self, words: &[String], after: Option<QueuePosition>, limit: usize) -> Result<Vec<Case>> {
        let mut query = select();
        query.push("WHERE is_open");
        for word in words {
            query.push(
                " AND LOWER(title || ' ' || summary || ' ' || COALESCE(long_url, '') || ' ' || COALESCE(standing, '')
                    || CASE WHEN is_appealed THEN ' appeals' ELSE '' END) LIKE LOWER(",
            );
            query.bind(sql::containing(word)).push(") ESCAPE '\\'");
        }
        if let Some(QueuePosition { severity, reporters, recent_clicks, case }) = after {
            query.push(" AND (severity, reporters, recent_clicks, -id) < ").list([
                severity,
                reporters,
                recent_clicks,
                case.0.saturating_neg(),
            ]);
        }
        query.push(" ORDER BY severity DESC, reporters DESC, recent_clicks DESC, id LIMIT ").bind(limit);
        query.all(self, case).await
    }

    pub async fn case(&mut self, subject: &Subject) -> Result<Option<Case>> {
        let mut query = select();
        query.push("WHERE subject = ").bind(subject.to_string());
        query.optional(self, case).await
    }

    /// How many cases are open, and since when the oldest has been.
    pub async fn open_cases(&mut self) -> Result<(i64, Option<Timestamp>)> {
        sql!("SELECT COUNT(*) AS cases, MIN(opened_at) AS oldest FROM cases WHERE is_open")
            .one(self, |row| Ok((row.get("cases")?, row.get("oldest")?)))
            .await
    }

    pub async fn unannounced_cases(&mut self, limit: usize) -> Result<Vec<Case>> {
        let mut query = select();
        query.push("WHERE is_open AND NOT announced ORDER BY id LIMIT ").bind(limit);
        query.all(self, case).await
    }
}

impl Tx {
    /// Opens the subject's case, or adds to the one that is open, which keeps its gravest reason. Returns its id.
    pub async fn open_case(&mut self, new: NewCase<'_>) -> Result<CaseId> {
        sql!(
            "INSERT INTO cases (subject, link_id, title, summary, is_open, severity, opened_at) VALUES ($1, $2, $3, $4, TRUE, $5, $6)
             ON CONFLICT (subject) DO UPDATE SET
                 summary = CASE WHEN cases.is_open AND cases.severity >= $5 THEN cases.summary ELSE $4 END,
                 severity = CASE WHEN cases.is_open AND cases.severity >= $5 THEN cases.severity ELSE $5 END,
                 opened_at = CASE WHEN cases.is_open THEN cases.opened_at ELSE $6 END,
                 announced = cases.is_open AND cases.announced,
                 is_open = TRUE
             RETURNING id",
            new.subject.to_string(),
            link_of(&new.subject),
            new.title,
            new.summary,
            new.severity as i64,
            Timestamp::now(),
        )
        .scalar(self)
        .await
    }

    /// Records a decision, making the case if there was none. Returns its id.
    pub async fn close_case(&mut self, subject: &Subject, title: &str) -> Result<CaseId> {
        let close = sql!(
            "INSERT INTO cases (subject, link_id, title, summary, is_open, severity, opened_at, revision)
             VALUES ($1, $2, $3, '', FALSE, 0, $4, 1)
             ON CONFLICT (subject) DO UPDATE SET is_open = FALSE, reporters = 0, revision = cases.revision + 1 RETURNING id",
            subject.to_string(),
            link_of(subject),
            title,
            Timestamp::now(),
        );
        let id: CaseId = close.scalar(self).await?;
        sql!("UPDATE reports SET settled = TRUE WHERE case_id = $1 AND NOT settled", id).run(self).await?;
        Ok(id)
    }

    /// After news that a moderator must see before deciding: a finding, or another destination.
    pub async fn outdate_case(&mut self, link: LinkId) -> Result<()> {
        sql!("UPDATE cases SET revision = revision + 1 WHERE subject = $1", Subject::Link(link).to_string())
            .run(self)
            .await
            .map(drop)
    }

    /// Replaces the reason for a case, even with a less grave one.
    pub async fn restate_case(&mut self, case: CaseId, summary: &str, severity: Severity) -> Result<()> {
        sql!("UPDATE cases SET summary = $2, severity = $3 WHERE id = $1", case, summary, severity as i64)
            .run(self)
            .await
            .map(drop)
    }

    /// Closes a case that has no evidence left.
    pub async fn close_case_if_groundless(&mut self, subject: &Subject) -> Result<()> {
        sql!(
            "UPDATE cases SET is_open = FALSE, revision = revision + 1 WHERE subject = $1 AND is_open
             AND NOT EXISTS (SELECT 1 FROM findings WHERE case_id = cases.id AND NOT cleared)
             AND NOT EXISTS (SELECT 1 FROM reports WHERE case_id = cases.id AND NOT settled)",
            subject.to_string(),
        )
        .run(self)
        .await
        .map(drop)
    }

    pub async fn mark_announced(&mut self, case: CaseId) -> Result<()> {
        sql!("UPDATE cases SET announced = TRUE WHERE id = $1", case).run(self).await.map(drop)
    }
}
