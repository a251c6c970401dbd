//! A decision while it is made or undone: one transaction, which notes how each thing was before.

use std::time::Duration;

use linkwren_domain::{
    Error, Result,
    accounts::{Account, Role},
    ids::DecisionId,
    links::Link,
    moderation::{Rule, Subject},
};
use linkwren_store::{FindingChange, Lock, Previous, Tx};

use super::{
    Moderation,
    causes::{Ruling, ruling_on_link, save_reassessed, suspension},
};
use crate::{audit::AuditContext, screening::rule_keys};

/// How long a request works on what its decision does to many links. A worker does the rest.
const STINT: Duration = Duration::from_secs(5);

pub(super) struct Recording<'a> {
    pub tx: Tx,
    pub id: DecisionId,
    pub audit: AuditContext<'a>,
    newest_change: Option<i64>,
    /// The patterns of the block rules that come into force.
    blocked: Vec<String>,
    has_new_rules: bool,
    has_long_work: bool,
}

impl<'a> Recording<'a> {
    pub async fn begin(mut tx: Tx, summary: &str, audit: AuditContext<'a>) -> Result<Self> {
        let id = tx.add_decision(audit.by, summary, audit.reason).await?;
        Ok(Self::resume(tx, id, AuditContext { decision: Some(id), ..audit }))
    }

    /// In order to undo it.
    pub fn resume(tx: Tx, id: DecisionId, audit: AuditContext<'a>) -> Self {
        Self { tx, id, audit, newest_change: None, blocked: Vec::new(), has_new_rules: false, has_long_work: false }
    }

    async fn remember_case(&mut self, subject: &Subject, ruling: Option<Ruling>, link: Option<&Link>) -> Result<()> {
        let was_pending = self.tx.case(subject).await?.is_some_and(|case| case.is_pending);
        let advisory = link.and_then(|link| link.state.advisory);
        Ok(self
            .tx
            .remember(self.id, &Previous::Case { subject: subject.to_string(), ruling, was_pending, advisory })
            .await?)
    }

    pub async fn change_findings(&mut self, change: FindingChange, name: &str) -> Result<()> {
        self.has_long_work = true;
        Ok(self.tx.add_finding_change(change, name, self.id, self.audit.by, self.audit.reason).await?)
    }

    /// Saves a link whose findings or reports have changed. It must have a case.
    pub async fn save_link(&mut self, old: &Link, link: &mut Link, has_new_ruling: bool) -> Result<()> {
        let change = save_reassessed(&mut self.tx, old, link, has_new_ruling, self.audit).await?;
        self.newest_change = change.or(self.newest_change);
        Ok(())
    }

    /// Also saves it.
    pub async fn rule_on_link(&mut self, old: &Link, link: &mut Link, ruling: Option<Ruling>) -> Result<()> {
        let (subject, before) = (Subject::Link(old.id), ruling_on_link(&mut self.tx, old).await?);
        self.remember_case(&subject, before.clone(), Some(old)).await?;
        self.tx.set_ruling(&subject, ruling.as_ref()).await?;
        link.state.verdict = ruling.as_ref().map(|(verdict, _)| *verdict);
        self.save_link(old, link, ruling != before).await
    }

    pub async fn account_ruling(&mut self, account: &Account) -> Result<Option<Ruling>> {
        Ok(if account.suspended { Some(suspension(&mut self.tx, account.id).await?) } else { None })
    }

    /// With a ruling it is suspended. `is_pending` is for its own case, which `None` leaves as it is. Returns how many
    /// of its links' cases have left the queue, or come back to it.
    pub async fn rule_on_account(
        &mut self,
        account: &Account,
        ruling: Option<Ruling>,
        is_pending: Option<bool>,
    ) -> Result<u64> {
        if ruling.is_some() && account.role != Role::Creator {
            return Err(Error::conflict(format!(
                "{} is not a creator. An admin must change their role first.",
                account.email
            )));
        }
        let (subject, before) = (Subject::Account(account.id), self.account_ruling(account).await?);
        self.remember_case(&subject, before, None).await?;
        self.tx.touch_case(&subject, &account.email).await?;
        self.tx.set_ruling(&subject, ruling.as_ref()).await?;
        if let Some(is_pending) = is_pending {
            self.tx.set_pending(&subject, is_pending).await?;
        }
        if let Some(change) = self.tx.set_suspended(account, ruling.is_some()).await? {
            self.newest_change = Some(change);
            let what = if ruling.is_some() {
                "Your account was suspended, and its links are stopped"
            } else {
                "Your account was reinstated"
            };
            let reason = ruling.as_ref().map_or("", |(_, reason)| reason);
            self.tx.add_untold(&[(account.id.into(), what.to_owned())], reason).await?;
        }
        Ok(self.tx.place_cases_of(account.id).await?)
    }

    pub async fn rule_on_entry(&mut self, name: &str, ruling: Option<Ruling>, is_pending: bool) -> Result<()> {
        let subject = Subject::Entry(name.to_owned());
        let before = self.tx.ruling(&subject).await?;
        self.remember_case(&subject, before.clone(), None).await?;
        self.tx.touch_case(&subject, "").await?;
        self.tx.set_ruling(&subject, ruling.as_ref()).await?;
        self.tx.set_pending(&subject, is_pending).await?;
        if ruling == before { Ok(()) } else { self.change_findings(FindingChange::Reassess, name).await }
    }

    pub async fn set_rule(&mut self, pattern: &str, rule: Option<Rule>) -> Result<()> {
        let before = self.tx.rule(pattern).await?;
        self.tx.remember(self.id, &Previous::Rule { pattern: pattern.to_owned(), rule: before.clone() }).await?;
        if before.as_ref().map(Rule::finding_name) == rule.as_ref().map(Rule::finding_name) {
            return Ok(());
        }
        // A new one that overrides nothing earlier changes no finding.
        let older = rule.as_ref().filter(|rule| rule.overrides_from != self.id);
        for rule in before.iter().chain(older) {
            let change = FindingChange::for_rule(rule.allows);
            self.change_findings(change, &rule.finding_name()).await?;
        }
        self.has_new_rules = true;
        self.blocked.extend(rule.iter().filter(|rule| !rule.allows).map(|rule| rule.pattern.clone()));
        Ok(self.tx.set_rule(pattern, rule).await?)
    }
}

impl Moderation {
    pub(super) async fn begin_deciding(&self, on_many_links: bool) -> Result<Tx> {
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        tx.lock(Lock::Changes).await?;
        if on_many_links {
            tx.lock(Lock::Rollups).await?;
        }
        Ok(tx)
    }

    /// Commits it, and waits for the nodes. Returns whether it has reached all its links; if not, a worker goes on.
    pub(super) async fn conclude(&self, recording: Recording<'_>) -> Result<bool> {
        let Recording { tx, newest_change, blocked, has_new_rules, has_long_work, .. } = recording;
        tx.commit().await?;
        if has_new_rules {
            self.screening.lists.forget().await;
        }
        self.store.enforce(newest_change).await;
        let rest = async {
            for pattern in blocked {
                self.sweep(&rule_keys(&pattern)).await?;
            }
            if has_new_rules {
                self.domains.rescreen().await?;
            }
            if has_long_work { self.work_on_finding_changes(STINT).await } else { Ok(true) }
        };
        Ok(rest.await.inspect_err(|error| tracing::warn!(%error, "a worker will finish a decision")).unwrap_or(false))
    }
}
