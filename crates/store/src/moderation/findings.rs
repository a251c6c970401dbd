//! What screening has found against each link.

use std::collections::HashMap;

use jiff::Timestamp;
use linkwren_domain::{
    ids::{CaseId, DecisionId, LinkId},
    moderation::{FiledFinding, Finding},
};

use crate::db::{
    Conn, Result, Row, Tx,
    sql::{MOST_ROWS, sql},
};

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
        Ok(self.findings_of(&[link]).await?.remove(&link).unwrap_or_default())
    }

    /// The same for several. A link that has none is left out.
    pub async fn findings_of(&mut self, links: &[LinkId]) -> Result<HashMap<LinkId, Vec<FiledFinding>>> {
        let select = "SELECT link_id, name, destination, at, filed_after, cleared, lapsed,
                COALESCE((SELECT ruling_reason || ' · ' FROM cases WHERE subject = 'entry:' || f.name), '') || detail AS detail,
                COALESCE((SELECT CASE ruling WHEN 'warned' THEN 'warn' WHEN 'taken_down' THEN 'stop' END
                    FROM cases WHERE subject = 'entry:' || f.name), effect) AS effect,
                NOT cleared AND NOT lapsed AND settled_by IS NULL
                    AND EXISTS (SELECT 1 FROM cases c WHERE c.id = f.case_id AND c.link_id IS NOT NULL) AS is_pending
            FROM findings f WHERE link_id IN ";
        let mut by_link: HashMap<LinkId, Vec<FiledFinding>> = HashMap::new();
        for links in links.chunks(MOST_ROWS) {
            let mut query = sql!(select);
            query.list(links.iter().copied()).push(" ORDER BY at DESC, name");
            for (link, filed) in query.all(self, |row| Ok((row.get("link_id")?, filed_finding(row)?))).await? {
                by_link.entry(link).or_default().push(filed);
            }
        }
        Ok(by_link)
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
    /// Files it on each link, at the destination given.
    pub async fn add_findings(&mut self, links: &[(LinkId, &str)], case: CaseId, finding: &Finding) -> Result<()> {
        for links in links.chunks(MOST_ROWS) {
            let mut insert = sql!(
                "INSERT INTO findings (link_id, destination, name, case_id, effect, detail, at, filed_after)
                 SELECT column1, column2, $1, $2, $3, $4, $5, (SELECT COALESCE(MAX(id), 0) FROM decisions) FROM (VALUES ",
                finding.name.as_str(),
                case,
                finding.effect.as_str(),
                finding.detail.as_str(),
                Timestamp::now(),
            );
            insert.rows(links.iter().map(|(link, url)| [(*link).into(), (*url).into()])).push(") AS found");
            insert.run(self).await?;
        }
        Ok(())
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
