//! Reports and appeals.

use linkwren_domain::{
    ids::{CaseId, DecisionId, ReportId},
    moderation::{Category, Report},
};

use crate::db::{Conn, Result, Row, Tx, corrupt, sql::sql};

pub(super) const APPEAL: &str = "appeal";
/// Of each category on one case, so that no flood of one keeps another out.
const MAX_PENDING: i64 = 1000;

/// `None` is an appeal.
fn category(row: &Row) -> Result<Option<Category>> {
    let name = Some(row.get::<String>("category")?).filter(|category| category != APPEAL);
    name.map(|name| name.parse()).transpose().map_err(corrupt)
}

fn report(row: &Row) -> Result<Report> {
    Ok(Report {
        category: category(row)?,
        details: row.get("details")?,
        destination: row.get("destination")?,
        at: row.get("at")?,
        settled: row.get("settled")?,
    })
}

impl Conn {
    /// Those up to `last` that are pending come first: appeals, then the gravest, then the newest.
    pub async fn reports(&mut self, case: CaseId, last: ReportId, skip: usize, limit: usize) -> Result<Vec<Report>> {
        let query = "SELECT category, details, destination, at, settled FROM reports WHERE case_id = $1 AND id <= $2
            ORDER BY settled, CASE WHEN category = $3 THEN 0 WHEN category IN ('malware', 'phishing') THEN 1 ELSE 2 END, id DESC
            LIMIT $4 OFFSET $5";
        sql!(query, case, last, APPEAL, limit, skip).all(self, report).await
    }

    /// Where the link led when its pending reports were made.
    pub async fn reported_destinations(&mut self, case: CaseId) -> Result<Vec<String>> {
        let query = "SELECT DISTINCT destination FROM reports
            WHERE case_id = $1 AND NOT settled AND category <> $2 AND destination IS NOT NULL";
        sql!(query, case, APPEAL).scalars(self).await
    }

    pub async fn count_reports(&mut self, case: CaseId) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM reports WHERE case_id = $1", case).number(self).await
    }

    /// How many are pending of each category, where `None` is an appeal, of those after `after`. The latest come first.
    pub async fn pending_reports(&mut self, case: CaseId, after: ReportId) -> Result<Vec<(Option<Category>, i64)>> {
        let query = "SELECT category, COUNT(*) AS reports FROM reports WHERE case_id = $1 AND id > $2 AND NOT settled
            GROUP BY category ORDER BY MAX(id) DESC";
        sql!(query, case, after).all(self, |row| Ok((category(row)?, row.get("reports")?))).await
    }
}

impl Tx {
    /// Keeps a report unless the case has very many like it, or the same one from the same reporter.
    pub async fn add_report(&mut self, case: CaseId, reporter: &[u8], report: Report) -> Result<()> {
        sql!(
            "INSERT INTO reports (case_id, reporter, category, details, destination, at) SELECT $1, $2, $3, $4, $5, $6
             WHERE (SELECT COUNT(*) FROM reports WHERE case_id = $1 AND category = $3 AND NOT settled) < $7 AND NOT EXISTS (
                 SELECT 1 FROM reports WHERE case_id = $1 AND NOT settled AND reporter = $2 AND category = $3
                 AND COALESCE(details, '') = COALESCE($4, '')
             )",
            case,
            reporter,
            report.category.map_or(APPEAL, |category| category.as_str()),
            report.details,
            report.destination,
            report.at,
            MAX_PENDING,
        )
        .run(self)
        .await
        .map(drop)
    }

    /// The pending ones up to `last`, or only the appeals among them. Returns whether there was an appeal.
    pub async fn settle_reports(
        &mut self,
        case: CaseId,
        last: ReportId,
        only_appeals: bool,
        by: DecisionId,
    ) -> Result<bool> {
        let update = "UPDATE reports SET settled = TRUE, settled_by = $3
            WHERE case_id = $1 AND id <= $2 AND NOT settled AND (category = $5 OR NOT $4) RETURNING category";
        Ok(sql!(update, case, last, by, only_appeals, APPEAL).all(self, category).await?.contains(&None))
    }

    /// Returns whether there was an appeal among them.
    pub async fn unsettle_reports(&mut self, case: CaseId, by: DecisionId) -> Result<bool> {
        let update = "UPDATE reports SET settled = FALSE, settled_by = NULL WHERE case_id = $1 AND settled_by = $2 RETURNING category";
        Ok(sql!(update, case, by).all(self, category).await?.contains(&None))
    }
}
