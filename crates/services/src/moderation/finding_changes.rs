//! Carrying a decision to every link that it concerns: a stored job, done a page at a time.

use std::time::{Duration, Instant};

use linkwren_domain::{Result, ids::LinkId, moderation::Rule};
use linkwren_store::{FindingChange, PendingFindingChange, Tx};

use super::{Moderation, causes::save_reassessed, findings::file_finding};
use crate::{
    audit::AuditContext,
    screening::{ListsSnapshot, Screening, rule_keys},
};

const PAGE: usize = 50;

impl Moderation {
    /// Those that their own requests did not finish.
    pub async fn finish_finding_changes(&self) -> Result<()> {
        self.work_on_finding_changes(Duration::MAX).await.map(drop)
    }

    /// Returns whether none is left. Several callers may work at once.
    pub(super) async fn work_on_finding_changes(&self, longest: Duration) -> Result<bool> {
        let (began, mut newest) = (Instant::now(), None);
        loop {
            let next = self.store.read().await?.next_finding_change().await?;
            match next {
                Some(pending) if began.elapsed() < longest => newest = self.change_page(pending).await?.or(newest),
                left => {
                    self.store.enforce(newest).await;
                    return Ok(left.is_none());
                }
            }
        }
    }

    async fn change_page(&self, pending: PendingFindingChange) -> Result<Option<i64>> {
        let lists = self.screening.lists.revalidate().await?;
        // First, so that a link which a feed or another rule lists is never open once this rule is gone.
        if let Some(pattern) = Rule::pattern_in(&pending.name)
            && pending.after == LinkId::NONE
            && !lists.has_rule(&pending.name)
        {
            self.screening.feeds.wait_until_loaded().await?;
            self.sweep(&rule_keys(pattern)).await?;
        }
        let page =
            self.store.read().await?.links_for_change(pending.change, &pending.name, pending.after, PAGE).await?;
        let (mut tx, mut newest) = (self.store.begin_change(true).await?, None);
        let reached = page.last().copied().filter(|_| page.len() == PAGE);
        if tx.advance_finding_change(&pending, reached).await? {
            for link in page {
                newest = change_link(&mut tx, link, &pending, (&self.screening, &lists)).await?.or(newest);
            }
            if reached.is_none() {
                tx.place_entry_cases().await?;
            }
        }
        tx.commit().await?;
        Ok(newest)
    }
}

async fn change_link(
    tx: &mut Tx,
    id: LinkId,
    pending: &PendingFindingChange,
    (screening, lists): (&Screening, &ListsSnapshot),
) -> Result<Option<i64>> {
    let before = tx.findings(id).await?;
    match pending.change {
        FindingChange::Clear => tx.clear_finding(id, &pending.name, pending.decision).await?,
        FindingChange::Restore => tx.restore_findings(id, pending.decision).await?,
        FindingChange::Reassess | FindingChange::ReassessAllowed => {
            // A rule that is newer than the lists is not gone.
            let is_judged =
                |name: &str| name == pending.name || Rule::pattern_in(name).is_none() || lists.has_rule(name);
            for filed in
                before.iter().filter(|filed| is_judged(&filed.finding.name) && filed.lapsed != lists.has_lapsed(filed))
            {
                tx.set_lapsed(id, &filed.finding.name, !filed.lapsed).await?;
            }
        }
    }
    if tx.findings(id).await? != before {
        tx.outdate_cases(&[id]).await?;
    }
    let Some(old) = tx.link_by_id(id).await? else { return Ok(None) };
    let mut link = old.clone();
    // A finding is filed at one destination, and what has lapsed there may still hold for another.
    if pending.change == FindingChange::ReassessAllowed && old.destinations().len() > 1 {
        for (url, finding) in screening.listings(lists, &old) {
            file_finding(tx, &mut link, url, &finding).await?;
        }
    }
    save_reassessed(tx, &old, &mut link, false, AuditContext::new(&pending.by, &pending.reason)).await
}
