//! Writing down who did what, and why.

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    ids::DecisionId,
    links::{Edit, EditKind, Link},
    moderation::{AuditEntry, Subject},
};
use linkwren_store::Tx;

/// Who automatic decisions are by.
pub(crate) const SCREENING: &str = "Screening";

/// Who is deciding, and why.
#[derive(Clone, Copy)]
pub(crate) struct AuditContext<'a> {
    pub by: &'a str,
    pub reason: &'a str,
    /// The one that this is part of.
    pub decision: Option<DecisionId>,
}

impl<'a> AuditContext<'a> {
    pub fn new(by: &'a str, reason: &'a str) -> Self {
        Self { by, reason, decision: None }
    }

    pub async fn log(
        self,
        tx: &mut Tx,
        action: &str,
        subject: Option<&Subject>,
        title: &str,
        destination: Option<&str>,
    ) -> Result<()> {
        let entry = AuditEntry {
            at: Timestamp::now(),
            by: self.by.to_owned(),
            action: action.to_owned(),
            subject: subject.map(Subject::to_string),
            title: title.to_owned(),
            destination: destination.map(str::to_owned),
            reason: self.reason.to_owned(),
            decision: self.decision,
            is_undone: false,
        };
        Ok(tx.append_audit(entry).await?)
    }

    pub async fn log_link(self, tx: &mut Tx, action: &str, link: &Link) -> Result<()> {
        self.log(tx, action, Some(&Subject::Link(link.id)), &link.label(), link.destination()).await
    }

    /// Into the link's history, which is what its owner reads.
    pub async fn add_to_history(self, tx: &mut Tx, link: &Link, what: EditKind) -> Result<()> {
        Ok(tx
            .record_edit(
                link.id,
                self.by,
                Timestamp::now(),
                Edit { what, before: None, after: Some(self.reason.to_owned()) },
            )
            .await?)
    }
}
