//! What screening has found against each link.

use jiff::Timestamp;
use linkwren_domain::{
    ids::{CaseId, DecisionId, LinkId},
    moderation::{FiledFinding, Finding},
};

use crate::db::{Conn, Result, Row, Tx, sql::sql};

fn filed_finding(row: &Row) -> Result<FiledFinding> {
    Ok(FiledFinding {
        finding: Finding { name: row.get("name")?, effect: row.get("effect")?, detail: row.get("detail")? },
        destination: row.get("destination")?,
        at: row.get("at")?,
        filed_after: row.get("filed_after")?,
        is_pending: row.get("is_pending")?,
        cleared: row.get("cleared")?,
        lapsed: row.get("lapsed")?,
    })
}

impl Conn {
    /// Newest first, each with the effect and the reason that moderators have ruled for its entry, if they have.
    pub async fn findings(&mut self, link: LinkId) -> Result<Vec<FiledFinding>> {
        let query = "SELECT name, destination, at, filed_after, cleared, lapsed,
                COALESCE((SELECT ruling_reason || ' · ' FROM cases WHERE subject = 'entry:' || f.name), '') || detail AS detail,
                COALESCE((SELECT CASE ruling WHEN 'warned' THEN 'warn' WHEN 'taken_down' THEN 'stop' END
                    FROM cases WHERE subject = 'entry:' || f.name), effect) AS effect,
                NOT cleared AND NOT lapsed AND settled_by IS NULL
                    AND EXISTS (SELECT 1 FROM cases c WHERE c.id = f.case_id AND c.link_id IS NOT NULL) AS is_pending
            FROM findings f WHERE link_id = $1 ORDER BY at DESC, name";
        sql!(query, link).all(self, filed_finding).await
    }

    /// The first links on which such a finding stands.
    pub async fn links_held_by(&mut self, name: &str, limit: usize) -> Result<Vec<LinkId>> {
        let query =
            "SELECT link_id FROM findings WHERE name = $1 AND NOT cleared AND NOT lapsed ORDER BY link_id LIMIT $2";
        sql!(query, name, limit).scalars(self).await
    }

    pub async fn count_held_by(&mut self, name: &str) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM findings WHERE name = $1 AND NOT cleared AND NOT lapsed", name).number(self).await
    }
}

impl Tx {
    pub async fn add_finding(
        &mut self,
        link: LinkId,
        case: CaseId,
        finding: &Finding,
        destination: &str,
    ) -> Result<()> {
        sql!(
            "INSERT INTO findings (link_id, name, case_id, effect, detail, destination, at, filed_after)
             VALUES ($1, $2, $3, $4, $5, $6, $7, (SELECT COALESCE(MAX(id), 0) FROM decisions))",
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

    /// Unless it was filed after that decision.
    pub async fn clear_finding(&mut self, link: LinkId, name: &str, by: DecisionId) -> Result<()> {
        let update = "UPDATE findings SET cleared = TRUE, cleared_by = $3
            WHERE link_id = $1 AND name = $2 AND NOT cleared AND filed_after < $3";
        sql!(update, link, name, by).run(self).await.map(drop)
    }

    /// They still stand, but no longer wait for anyone.
    pub async fn settle_findings(&mut self, case: CaseId, by: DecisionId) -> Result<()> {
        let update = "UPDATE findings SET settled_by = $2 WHERE case_id = $1 AND settled_by IS NULL AND NOT cleared AND NOT lapsed";
        sql!(update, case, by).run(self).await.map(drop)
    }

    /// Takes back what a decision did to the link's findings.
    pub async fn restore_findings(&mut self, link: LinkId, by: DecisionId) -> Result<()> {
        for update in [
            "UPDATE findings SET cleared = FALSE, cleared_by = NULL WHERE link_id = $1 AND cleared_by = $2",
            "UPDATE findings SET settled_by = NULL WHERE link_id = $1 AND settled_by = $2",
        ] {
            sql!(update, link, by).run(self).await?;
        }
        Ok(())
    }

    pub async fn set_lapsed(&mut self, link: LinkId, name: &str, lapsed: bool) -> Result<()> {
        sql!("UPDATE findings SET lapsed = $3 WHERE link_id = $1 AND name = $2", link, name, lapsed)
            .run(self)
            .await
            .map(drop)
    }

    /// Unlike one that is cleared, it can be found again.
    pub async fn forget_finding(&mut self, link: LinkId, name: &str) -> Result<()> {
        sql!("DELETE FROM findings WHERE link_id = $1 AND name = $2", link, name).run(self).await.map(drop)
    }
}
