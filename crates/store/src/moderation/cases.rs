//! Writing cases, under [`crate::Lock::Changes`], and the rule for which of them are in the queue.

use jiff::Timestamp;
use linkwren_domain::{
    ids::{AccountId, CaseId, LinkId, WorkspaceId},
    links::Verdict,
    moderation::{Severity, Subject},
};

use crate::{
    db::{
        Conn, Result, Tx,
        sql::{MOST_ROWS, Sql, sql},
    },
    links::is_suspended,
};

/// While moderators have stopped a link, by a verdict, a rule or a suspension, only an appeal puts its case in the queue.
const LINK_CASE_IS_DUE: &str = concat!("(EXISTS (SELECT 1 FROM reports WHERE case_id = cases.id AND category = 'appeal' AND NOT settled)
    OR NOT (EXISTS (SELECT 1 FROM link_state s WHERE s.link_id = cases.link_id AND s.verdict = 'taken_down')
        OR EXISTS (SELECT 1 FROM findings f WHERE f.link_id = cases.link_id AND f.name LIKE 'rule%' AND NOT cleared AND NOT lapsed)
        OR EXISTS (SELECT 1 FROM listings i WHERE i.link_id = cases.link_id AND ",
    is_suspended!(),
    ")))"
);
const ENTRY_CASE_IS_DUE: &str =
    "EXISTS (SELECT 1 FROM findings WHERE case_id = cases.id AND NOT cleared AND NOT lapsed)";

/// Why a case is being opened.
pub struct NewCase<'a> {
    pub subject: Subject,
    pub title: &'a str,
    pub summary: &'a str,
    pub severity: Severity,
}

fn link_of(subject: &Subject) -> Option<LinkId> {
    if let Subject::Link(link) = subject { Some(*link) } else { None }
}

/// Moves pending cases into the queue or out of it. Callers go on with `AND`.
fn place(is_due: &'static str) -> Sql {
    let mut update = sql!(
        "UPDATE cases SET is_open = NOT is_open, revision = revision + CASE WHEN is_open THEN 1 ELSE 0 END
        WHERE is_pending AND is_open <> "
    );
    update.push(is_due);
    update
}

impl Conn {
    /// What moderators have ruled on a subject, and why.
    pub async fn ruling(&mut self, subject: &Subject) -> Result<Option<(Verdict, String)>> {
        let query = "SELECT ruling, ruling_reason FROM cases WHERE subject = $1 AND ruling IS NOT NULL";
        sql!(query, subject.to_string()).optional(self, |row| Ok((row.get("ruling")?, row.get("ruling_reason")?))).await
    }

    /// The links, of these, whose cases are in the queue for something other than an appeal.
    pub async fn queued_among(&mut self, links: &[LinkId]) -> Result<Vec<LinkId>> {
        if links.is_empty() {
            return Ok(Vec::new());
        }
        let mut query = sql!(
            "SELECT link_id FROM cases WHERE is_pending AND is_open AND NOT EXISTS
             (SELECT 1 FROM reports WHERE case_id = cases.id AND category = 'appeal' AND NOT settled) AND link_id IN "
        );
        query.list(links.iter().copied());
        query.scalars(self).await
    }
}

impl Tx {
    /// Opens the subject's case, or adds to the one that is pending, which keeps its gravest reason. Returns its id.
    /// A link's case must then be placed.
    pub async fn open_case(&mut self, new: NewCase<'_>) -> Result<CaseId> {
        sql!(
            "INSERT INTO cases (subject, link_id, title, summary, is_pending, is_open, severity, opened_at)
             VALUES ($1, $2, $3, $4, TRUE, TRUE, $5, $6)
             ON CONFLICT (subject) DO UPDATE SET
                 summary = CASE WHEN cases.is_pending AND cases.severity >= $5 THEN cases.summary ELSE $4 END,
                 severity = CASE WHEN cases.is_pending AND cases.severity >= $5 THEN cases.severity ELSE $5 END,
                 opened_at = CASE WHEN cases.is_pending THEN cases.opened_at ELSE $6 END,
                 announced = cases.is_open AND cases.announced, is_told = cases.is_open AND cases.is_told,
                 is_pending = TRUE,
                 is_open = cases.is_open OR cases.link_id IS NULL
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

    /// Notes that the subject has changed, making it a closed case if it has none. Returns the case's id.
    pub async fn touch_case(&mut self, subject: &Subject, title: &str) -> Result<CaseId> {
        let touch = "INSERT INTO cases (subject, link_id, title, summary, is_open, severity, opened_at, revision)
            VALUES ($1, $2, $3, '', FALSE, 0, $4, 1)
            ON CONFLICT (subject) DO UPDATE SET revision = cases.revision + 1 RETURNING id";
        sql!(touch, subject.to_string(), link_of(subject), title, Timestamp::now()).scalar(self).await
    }

    /// After news that a moderator must see before deciding: a finding, or another destination.
    pub async fn outdate_cases(&mut self, links: &[LinkId]) -> Result<()> {
        for links in links.chunks(MOST_ROWS) {
            let mut update = sql!("UPDATE cases SET revision = revision + 1 WHERE subject IN ");
            update.list(links.iter().map(|link| Subject::Link(*link).to_string()));
            update.run(self).await?;
        }
        Ok(())
    }

    /// Only for a subject that has a case.
    pub async fn set_ruling(&mut self, subject: &Subject, ruling: Option<&(Verdict, String)>) -> Result<()> {
        let (verdict, reason) = ruling.map(|(verdict, reason)| (verdict.as_str(), reason.as_str())).unzip();
        let update = "UPDATE cases SET ruling = $2, ruling_reason = $3 WHERE subject = $1";
        sql!(update, subject.to_string(), verdict, reason).run(self).await.map(drop)
    }

    /// For an account or an entry. A link's case goes by its evidence.
    pub async fn set_pending(&mut self, subject: &Subject, is_pending: bool) -> Result<()> {
        let update = "UPDATE cases SET is_pending = $2, is_open = $2 WHERE subject = $1";
        sql!(update, subject.to_string(), is_pending).run(self).await.map(drop)
    }

    /// `grounds` is the gravest of the evidence on which nobody has decided.
    pub async fn restate_case(&mut self, case: CaseId, grounds: Option<(Severity, String)>) -> Result<()> {
        let (severity, summary) = grounds.map(|(severity, summary)| (severity as i64, summary)).unzip();
        let update = "UPDATE cases SET is_pending = $2, is_open = is_open AND $2,
                severity = COALESCE($3, severity), summary = COALESCE($4, summary),
                reporters = (SELECT COUNT(DISTINCT reporter) FROM reports WHERE case_id = $1 AND NOT settled AND category <> 'appeal')
            WHERE id = $1";
        sql!(update, case, severity.is_some(), severity, summary).run(self).await.map(drop)
    }

    /// Puts each link's case into the queue, or sets it aside. Their state must have been saved.
    pub async fn place_cases(&mut self, links: &[LinkId]) -> Result<()> {
        for links in links.chunks(MOST_ROWS) {
            let mut update = place(LINK_CASE_IS_DUE);
            update.push(" AND link_id IN ").list(links.iter().copied());
            update.run(self).await?;
        }
        Ok(())
    }

    /// The account's own, and its links'. Returns how many of the latter moved.
    pub async fn place_cases_of(&mut self, owner: AccountId) -> Result<u64> {
        let own = "UPDATE cases SET is_open = is_pending AND NOT (SELECT suspended FROM accounts WHERE id = $1) WHERE subject = $2";
        sql!(own, owner, Subject::Account(owner).to_string()).run(self).await?;
        self.place_cases_in(owner.into()).await
    }

    /// Those of a workspace's links and, if it is a personal one, of the links that its account made elsewhere.
    pub async fn place_cases_in(&mut self, workspace: WorkspaceId) -> Result<u64> {
        let mut update = place(LINK_CASE_IS_DUE);
        update.push(" AND (SELECT ").bind(workspace);
        update.push(" IN (owner_id, maker_id) FROM listings i WHERE i.link_id = cases.link_id)");
        update.run(self).await
    }

    /// An entry's case is in the queue only while it holds a link.
    pub async fn place_entry_cases(&mut self) -> Result<()> {
        let mut update = place(ENTRY_CASE_IS_DUE);
        update.push(" AND link_id IS NULL AND subject LIKE 'entry:%'");
        update.run(self).await.map(drop)
    }

    pub async fn mark_announced(&mut self, case: CaseId) -> Result<()> {
        sql!("UPDATE cases SET announced = TRUE WHERE id = $1", case).run(self).await.map(drop)
    }
}
