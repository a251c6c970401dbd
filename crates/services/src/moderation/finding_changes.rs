//! Carrying a decision about a finding to every link that has it: a stored job, done a page at a time.

use linkwren_domain::{
    Result,
    ids::LinkId,
    moderation::{Effect, FindingChange, Subject},
};
use linkwren_store::{FindingsOf, PendingFindingChange, Tx};

use super::{
    Moderation,
    audit::AuditContext,
    findings::{review_case, save_reassessed},
};
use crate::screening::rule_keys;

const PAGE: usize = 50;

/// In the transaction that makes the decision, so that a kill cannot come between the two.
pub(super) async fn begin_finding_change(
    tx: &mut Tx,
    name: &str,
    change: FindingChange,
    audit: AuditContext<'_>,
) -> Result<()> {
    let (by, reason) = (audit.by.to_owned(), audit.reason.to_owned());
    Ok(tx.save_finding_change(name, PendingFindingChange { change, by, reason, after: LinkId::NONE }).await?)
}

impl Moderation {
    /// Those whose own requests did not live to finish them.
    pub async fn finish_finding_changes(&self) -> Result<()> {
        let names = self.store.read().await?.findings_being_changed().await?;
        for name in names {
            self.finish_finding_change(&name).await?;
        }
        Ok(())
    }

    /// Several callers may work on the same one. Each returns once it is done.
    pub(super) async fn finish_finding_change(&self, name: &str) -> Result<()> {
        // First, so that a link which a feed or a wider rule lists is never open in between.
        if let Some(pattern) = name.strip_prefix("rule:") {
            self.screening.feeds.wait_until_loaded().await?;
            self.screening.lists.forget().await;
            self.sweep(&rule_keys(pattern)).await?;
        }
        let mut newest = None;
        loop {
            let mut tx = self.store.begin_change(true).await?;
            let Some(pending) = tx.finding_change(name).await? else {
                tx.commit().await?;
                break;
            };
            newest = change_page(&mut tx, name, pending).await?.or(newest);
            tx.commit().await?;
        }
        self.store.enforce(newest).await;
        Ok(())
    }
}

async fn change_page(tx: &mut Tx, name: &str, pending: PendingFindingChange) -> Result<Option<i64>> {
    let (page, mut newest) = (tx.links_with_finding(name, pending.after, PAGE).await?, None);
    for id in &page {
        match pending.change {
            FindingChange::Clear => tx.clear_findings(*id, FindingsOf::Name(name)).await?,
            FindingChange::Forget => tx.forget_finding(*id, name).await?,
            FindingChange::SoftenToWarning => tx.set_finding_effect(*id, name, Effect::Warn).await?,
            FindingChange::HardenToStop => tx.set_finding_effect(*id, name, Effect::Stop).await?,
        }
        review_case(tx, *id).await?;
        if let Some(link) = tx.link_by_id(*id).await? {
            newest =
                save_reassessed(tx, &link, AuditContext { by: &pending.by, reason: &pending.reason }).await?.or(newest);
        }
    }
    tx.close_case_if_groundless(&Subject::Entry(name.to_owned())).await?;
    match page.last() {
        Some(last) => tx.save_finding_change(name, PendingFindingChange { after: *last, ..pending }).await?,
        None => tx.delete_finding_change(name).await?,
    }
    Ok(newest)
}
