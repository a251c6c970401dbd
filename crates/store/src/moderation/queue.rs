//! Reading cases.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    ids::{AccountId, CaseId},
    links::code,
    moderation::{Case, Exposure, Revision, Subject},
};

use super::reports::APPEAL;
use crate::{
    db::{
        Conn, Result, Row, corrupt,
        sql::{self, Sql, sql},
    },
    links::is_suspended,
};

const RECENT_CLICKS: SignedDuration = SignedDuration::from_hours(1);

/// A place in the queue, just after some case: its exposure, severity, reporters and recent clicks, and its id.
#[derive(Clone, Copy)]
pub struct QueuePosition(pub [i64; 4], pub CaseId);

fn case(row: &Row) -> Result<Case> {
    let exposure =
        Exposure::ALL.get(row.get::<i64>("exposure")? as usize).ok_or_else(|| corrupt("no such exposure"))?;
    Ok(Case {
        id: row.get("id")?,
        subject: row.get("subject")?,
        code: row.get::<Option<String>>("code")?.map(|key| code::split_key(&key).1.to_owned()),
        host: row.get("host")?,
        title: row.get("title")?,
        summary: row.get("summary")?,
        long_url: row.get("long_url")?,
        status: row.get("standing")?,
        exposure: *exposure,
        severity: row.get("severity")?,
        reporters: row.get("reporters")?,
        recent_clicks: row.get("recent_clicks")?,
        opened_at: row.get("opened_at")?,
        is_pending: row.get("is_pending")?,
        is_open: row.get("is_open")?,
        revision: Revision { changes: row.get("revision")?, last_report: row.get("last_report")? },
        is_appealed: row.get("is_appealed")?,
    })
}

/// Callers go on with `WHERE`.
fn select() -> Sql {
    sql!(
        concat!("SELECT * FROM (SELECT *, CAST(CASE
             WHEN subject LIKE 'account:%' OR (standing = 'live' AND NOT is_over) THEN 2
             WHEN link_id IS NULL OR is_appealed OR (standing = 'warned' AND NOT is_over) THEN 1
             ELSE 0 END AS BIGINT) AS exposure
         FROM (
             SELECT c.*, l.code, COALESCE(s.replacement, l.destination) AS long_url,
                 COALESCE((s.expires_at <= $3 OR s.clicks_used >= s.max_clicks) AND NOT s.has_fallback, FALSE) AS is_over,
                 (SELECT d.host FROM listings i JOIN domains d ON d.id = i.domain_id WHERE i.link_id = c.link_id) AS host,
                 (SELECT CASE WHEN ", is_suspended!(), " AND i.standing <> 'deleted' THEN 'taken_down' ELSE i.standing END
                     FROM listings i WHERE i.link_id = c.link_id) AS standing,
                 EXISTS (SELECT 1 FROM reports WHERE case_id = c.id AND category = $2 AND NOT settled) AS is_appealed,
                 (SELECT COALESCE(MAX(id), 0) FROM reports WHERE case_id = c.id) AS last_report,
                 (SELECT CAST(COALESCE(SUM(clicks), 0) AS BIGINT) FROM traffic WHERE link_id = c.link_id AND at > $1) AS recent_clicks
             FROM cases c LEFT JOIN whole_links l ON l.id = c.link_id LEFT JOIN link_state s ON s.link_id = c.link_id
         ) AS facts) AS cases "),
        Timestamp::now() - RECENT_CLICKS,
        APPEAL,
        Timestamp::now(),
    )
}

impl Conn {
    /// The most urgent first. Each of `words` must be in a case's title, reason or status, or in its link.
    pub async fn queue(&mut self, words: &[String], after: Option<QueuePosition>, limit: usize) -> Result<Vec<Case>> {
        let mut query = select();
        query.push("WHERE is_open");
        for word in words {
            query.push(
                " AND (LOWER(title || ' ' || summary || ' ' || COALESCE(long_url, '') || ' ' || COALESCE(standing, '')
                    || CASE WHEN is_appealed THEN ' appeals' ELSE '' END) LIKE LOWER(",
            );
            query.bind(sql::containing(word)).push(") ESCAPE '\\'");
            query.push(" OR (SELECT search FROM listings i WHERE i.link_id = cases.link_id) LIKE ");
            query.bind(sql::containing(&linkwren_domain::text::fold(word))).push(" ESCAPE '\\')");
        }
        if let Some(QueuePosition(urgency, case)) = after {
            query.push(" AND (exposure, severity, reporters, recent_clicks, -id) < ");
            query.list(urgency.into_iter().chain([case.0.saturating_neg()]));
        }
        query.push(" ORDER BY exposure DESC, severity DESC, reporters DESC, recent_clicks DESC, id LIMIT ").bind(limit);
        query.all(self, case).await
    }

    pub async fn case(&mut self, subject: &Subject) -> Result<Option<Case>> {
        let mut query = select();
        query.push("WHERE subject = ").bind(subject.to_string());
        query.optional(self, case).await
    }

    /// The gravest of the pending cases of an account's links.
    pub async fn pending_cases_of(&mut self, owner: AccountId, limit: usize) -> Result<Vec<Case>> {
        let mut query = select();
        query.push("WHERE is_pending AND (SELECT ").bind(owner);
        query.push(" IN (owner_id, maker_id) FROM listings i WHERE i.link_id = cases.link_id)");
        query.push(" ORDER BY severity DESC, reporters DESC, id LIMIT ").bind(limit);
        query.all(self, case).await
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
