//! The queue. Cases are written under [`crate::Lock::Changes`].

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::moderation::{Case, Severity, Subject};
use sqlx::FromRow;

use crate::db::{
    Conn, Result, StoreError, Tx,
    sql::{
        Sql, sql, {self},
    },
};

/// Why a case is being opened.
pub struct NewCase<'a> {
    pub subject: Subject,
    pub title: &'a str,
    pub summary: &'a str,
    pub severity: Severity,
}

#[derive(FromRow)]
struct CaseRow {
    id: i64,
    subject: String,
    code: Option<String>,
    title: String,
    summary: String,
    long_url: Option<String>,
    standing: Option<String>,
    severity: i64,
    reporters: i64,
    recent_clicks: i64,
    opened_at: i64,
    is_open: bool,
    revision: i64,
    is_appealed: bool,
}

impl TryFrom<CaseRow> for Case {
    type Error = StoreError;

    fn try_from(row: CaseRow) -> Result<Self> {
        let CaseRow {
            id, subject, code, title, summary, long_url, reporters, recent_clicks, is_open, revision, ..
        } = row;
        let severity = Severity::ALL.get(row.severity as usize).copied().unwrap_or(Severity::High);
        let (opened_at, status) =
            (sql::timestamp(row.opened_at)?, row.standing.as_deref().map(sql::named).transpose()?);
        Ok(Self {
            id,
            subject,
            code,
            title,
            summary,
            long_url,
            status,
            severity,
            reporters,
            recent_clicks,
            opened_at,
            is_open,
            revision,
            is_appealed: row.is_appealed,
        })
    }
}

/// Callers go on with `WHERE`.
fn select() -> Sql {
    sql!(
        "SELECT * FROM (
             SELECT c.*, l.code, COALESCE(s.replacement, l.destination) AS long_url,
                 CASE WHEN s.suspended AND NOT s.deleted THEN 'taken_down'
                     ELSE (SELECT standing FROM listings WHERE link_id = c.link_id) END AS standing,
                 EXISTS (SELECT 1 FROM reports WHERE case_id = c.id AND category = $2 AND NOT settled) AS is_appealed,
                 (SELECT CAST(COALESCE(SUM(clicks), 0) AS BIGINT) FROM traffic WHERE link_id = c.link_id AND at > $1) AS recent_clicks
             FROM cases c LEFT JOIN links l ON l.id = c.link_id LEFT JOIN link_state s ON s.link_id = c.link_id
         ) AS cases ",
        Timestamp::now() - SignedDuration::from_hours(1),
        super::evidence::APPEAL,
    )
}

fn link_of(subject: &Subject) -> Option<i64> {
    if let Subject::Link(link) = subject { Some(*link) } else { None }
}

impl Conn {
    /// The most urgent first. `after` is the severity, reporters, recent clicks and id of the last case on the page before.
    /// Each of `words` must be in a case's title, destination, reason or status.
    pub async fn queue(&mut self, words: &[String], after: Option<[i64; 4]>, limit: usize) -> Result<Vec<Case>> {
        let mut query = select();
        query.push("WHERE is_open");
        for word in words {
            query.push(
                " AND LOWER(title || ' ' || summary || ' ' || COALESCE(long_url, '') || ' ' || COALESCE(standing, '')
                    || CASE WHEN is_appealed THEN ' appeals' ELSE '' END) LIKE LOWER(",
            );
            query.bind(sql::containing(word)).push(") ESCAPE '\\'");
        }
        if let Some([severity, reporters, clicks, id]) = after {
            query.push(" AND (severity, reporters, recent_clicks, -id) < ").list([
                severity,
                reporters,
                clicks,
                id.saturating_neg(),
            ]);
        }
        query.push(" ORDER BY severity DESC, reporters DESC, recent_clicks DESC, id LIMIT ").bind(limit);
        query.all_as::<CaseRow, _>(self).await
    }

    pub async fn case(&mut self, subject: &Subject) -> Result<Option<Case>> {
        let mut query = select();
        query.push("WHERE subject = ").bind(subject.to_string());
        Ok(query.all_as::<CaseRow, _>(self).await?.pop())
    }

    /// How many cases are open, and since when the oldest has been.
    pub async fn open_cases(&mut self) -> Result<(i64, Option<Timestamp>)> {
        let (count, oldest): (i64, Option<i64>) =
            sql!("SELECT COUNT(*), MIN(opened_at) FROM cases WHERE is_open").one(self).await?;
        Ok((count, oldest.map(sql::timestamp).transpose()?))
    }

    pub async fn unannounced_cases(&mut self, limit: usize) -> Result<Vec<Case>> {
        let mut query = select();
        query.push("WHERE is_open AND NOT announced ORDER BY id LIMIT ").bind(limit);
        query.all_as::<CaseRow, _>(self).await
    }
}

impl Tx {
    /// Opens the subject's case, or adds to the one that is open, which keeps its gravest reason. Returns its id.
    pub async fn open_case(&mut self, opening: NewCase<'_>) -> Result<i64> {
        sql!(
            "INSERT INTO cases (subject, link_id, title, summary, is_open, severity, opened_at) VALUES ($1, $2, $3, $4, TRUE, $5, $6)
             ON CONFLICT (subject) DO UPDATE SET
                 summary = CASE WHEN cases.is_open AND cases.severity >= $5 THEN cases.summary ELSE $4 END,
                 severity = CASE WHEN cases.is_open AND cases.severity >= $5 THEN cases.severity ELSE $5 END,
                 opened_at = CASE WHEN cases.is_open THEN cases.opened_at ELSE $6 END,
                 announced = cases.is_open AND cases.announced,
                 is_open = TRUE
             RETURNING id",
            opening.subject.to_string(),
            link_of(&opening.subject),
            opening.title,
            opening.summary,
            opening.severity as i64,
            Timestamp::now(),
        )
        .number(self)
        .await
    }

    /// Records a decision, making the case if there was none. Returns its id.
    pub async fn close_case(&mut self, subject: &Subject, title: &str) -> Result<i64> {
        let id = sql!(
            "INSERT INTO cases (subject, link_id, title, summary, is_open, severity, opened_at, revision)
             VALUES ($1, $2, $3, '', FALSE, 0, $4, 1)
             ON CONFLICT (subject) DO UPDATE SET is_open = FALSE, reporters = 0, revision = cases.revision + 1 RETURNING id",
            subject.to_string(),
            link_of(subject),
            title,
            Timestamp::now(),
        );
        let id = id.number(self).await?;
        sql!("UPDATE reports SET settled = TRUE WHERE case_id = $1 AND NOT settled", id).run(self).await?;
        Ok(id)
    }

    /// After news that a moderator must see before deciding: a finding, or another destination.
    pub async fn outdate_case(&mut self, link: i64) -> Result<()> {
        sql!("UPDATE cases SET revision = revision + 1 WHERE subject = $1", Subject::Link(link).to_string())
            .run(self)
            .await
            .map(drop)
    }

    /// Replaces the reason for a case, even with a less grave one.
    pub async fn restate_case(&mut self, case: i64, summary: &str, severity: Severity) -> Result<()> {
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

    pub async fn mark_announced(&mut self, case: i64) -> Result<()> {
        sql!("UPDATE cases SET announced = TRUE WHERE id = $1", case).run(self).await.map(drop)
    }
}
