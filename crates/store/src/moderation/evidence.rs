//! Reports, appeals and findings.

use jiff::Timestamp;
use linkwren_domain::{
    ids::{CaseId, LinkId},
    moderation::{Effect, FiledFinding, Finding, Report, Subject},
};

use crate::db::{
    Conn, Result, Row, Tx, corrupt,
    sql::{Sql, sql},
};

pub(super) const APPEAL: &str = "appeal";
/// On one case. An appeal is kept even beyond it.
const MAX_OPEN_REPORTS: i64 = 1000;

/// Which of a link's findings are meant.
#[derive(Clone, Copy)]
pub enum FindingsOf<'a> {
    Any,
    Case(CaseId),
    Name(&'a str),
}

impl FindingsOf<'_> {
    fn narrow(self, mut query: Sql) -> Sql {
        match self {
            Self::Any => &mut query,
            Self::Case(case) => query.push(" AND case_id = ").bind(case),
            Self::Name(name) => query.push(" AND name = ").bind(name),
        };
        query
    }
}

fn report(row: &Row) -> Result<Report> {
    let category = Some(row.get::<String>("category")?).filter(|category| category != APPEAL);
    Ok(Report {
        category: category.map(|name| name.parse()).transpose().map_err(corrupt)?,
        details: row.get("details")?,
        destination: row.get("destination")?,
        at: row.get("at")?,
        settled: row.get("settled")?,
    })
}

fn filed_finding(row: &Row) -> Result<FiledFinding> {
    Ok(FiledFinding {
        finding: Finding { name: row.get("name")?, effect: row.get("effect")?, detail: row.get("detail")? },
        destination: row.get("destination")?,
        at: row.get("at")?,
        cleared: row.get("cleared")?,
    })
}

impl Conn {
    /// Newest first.
    pub async fn reports(&mut self, case: CaseId, limit: usize) -> Result<Vec<Report>> {
        let query = sql!(
            "SELECT category, details, destination, at, settled FROM reports WHERE case_id = $1 ORDER BY id DESC LIMIT $2",
            case,
            limit
        );
        query.all(self, report).await
    }

    pub async fn has_open_appeal(&mut self, link: LinkId) -> Result<bool> {
        let query = "SELECT COUNT(*) FROM reports r JOIN cases c ON c.id = r.case_id WHERE c.subject = $1 AND r.category = $2 AND NOT r.settled";
        Ok(sql!(query, Subject::Link(link).to_string(), APPEAL).number(self).await? > 0)
    }

    /// Of the findings that stand against the link and are not in its own case.
    pub async fn effects_of_wide_entries(&mut self, link: LinkId) -> Result<Vec<Effect>> {
        let query = "SELECT f.effect FROM findings f JOIN cases c ON c.id = f.case_id
            WHERE f.link_id = $1 AND c.link_id IS NULL AND NOT f.cleared";
        sql!(query, link).scalars(self).await
    }

    /// Newest first.
    pub async fn findings(&mut self, link: LinkId) -> Result<Vec<FiledFinding>> {
        let query = sql!(
            "SELECT name, effect, detail, destination, at, cleared FROM findings WHERE link_id = $1 ORDER BY at DESC",
            link
        );
        query.all(self, filed_finding).await
    }

    /// The links, in order, on which such a finding stands.
    pub async fn links_with_finding(&mut self, name: &str, after: LinkId, limit: usize) -> Result<Vec<LinkId>> {
        let query =
            "SELECT link_id FROM findings WHERE name = $1 AND link_id > $2 AND NOT cleared ORDER BY link_id LIMIT $3";
        sql!(query, name, after, limit).scalars(self).await
    }

    pub async fn count_findings(&mut self, name: &str) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM findings WHERE name = $1 AND NOT cleared", name).number(self).await
    }
}

impl Tx {
    /// Keeps a report unless the case has very many, or the same one from the same reporter, and counts the reporters.
    pub async fn add_report(&mut self, case: CaseId, reporter: &[u8], report: Report) -> Result<()> {
        sql!(
            "INSERT INTO reports (case_id, reporter, category, details, destination, at) SELECT $1, $2, $3, $4, $5, $6
             WHERE ($3 = $7 OR (SELECT COUNT(*) FROM reports WHERE case_id = $1 AND NOT settled) < $8) AND NOT EXISTS (
                 SELECT 1 FROM reports WHERE case_id = $1 AND NOT settled AND reporter = $2 AND category = $3
                 AND COALESCE(details, '') = COALESCE($4, '')
             )",
            case,
            reporter,
            report.category.map_or(APPEAL, |category| category.as_str()),
            report.details,
            report.destination,
            report.at,
            APPEAL,
            MAX_OPEN_REPORTS,
        )
        .run(self)
        .await?;
        let count = "UPDATE cases SET reporters = (
            SELECT COUNT(DISTINCT reporter) FROM reports WHERE case_id = $1 AND NOT settled AND category <> $2) WHERE id = $1";
        sql!(count, case, APPEAL).run(self).await.map(drop)
    }

    pub async fn add_finding(
        &mut self,
        link: LinkId,
        case: CaseId,
        finding: &Finding,
        destination: &str,
    ) -> Result<()> {
        sql!(
            "INSERT INTO findings (link_id, name, case_id, effect, detail, destination, at) VALUES ($1, $2, $3, $4, $5, $6, $7)",
            link,
            finding.name.as_str(),
            case,
            finding.effect.as_str(),
            finding.detail.as_str(),
            destination,
            Timestamp::now(),
        )
        .run(self)
        .await
        .map(drop)
    }

    pub async fn clear_findings(&mut self, link: LinkId, which: FindingsOf<'_>) -> Result<()> {
        which.narrow(sql!("UPDATE findings SET cleared = TRUE WHERE link_id = $1", link)).run(self).await.map(drop)
    }

    pub async fn set_finding_effect(&mut self, link: LinkId, name: &str, effect: Effect) -> Result<()> {
        sql!("UPDATE findings SET effect = $3 WHERE link_id = $1 AND name = $2", link, name, effect.as_str())
            .run(self)
            .await
            .map(drop)
    }

    /// Unlike one that is cleared, it can be found again.
    pub async fn forget_finding(&mut self, link: LinkId, name: &str) -> Result<()> {
        sql!("DELETE FROM findings WHERE link_id = $1 AND name = $2", link, name).run(self).await.map(drop)
    }
}
