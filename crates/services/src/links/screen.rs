//! Screening, as creation, edits and imports use it.

use std::time::Instant;

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    links::{Destination, Link, leads_back_here},
    moderation::{Finding, Severity, Subject},
    urls::hostname,
};
use linkwren_store::{ListVersions, Lock, NewCase, Tx};

use super::Links;
use crate::{
    audit::{AuditContext, SCREENING},
    moderation::file_finding,
    screening::Screened,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScreeningMode {
    Full,
    /// The destination does not count towards the number of hosts that the account links to.
    Trusted,
    /// The same verdict, and nothing is counted or written.
    DryRun,
}

/// When outside services were asked about a destination, and when they are to be.
#[derive(Clone, Copy)]
struct CheckSchedule {
    checked_at: Option<Timestamp>,
    due_at: Option<Timestamp>,
}

/// What is left to record about a destination that was not refused.
#[derive(Default)]
pub(crate) struct ScreeningResult {
    /// Those that it was screened against.
    pub lists: ListVersions,
    findings: Vec<Finding>,
    /// `None` if the installation asks no outside service.
    schedule: Option<CheckSchedule>,
    /// The account, if this takes it to very many hosts, and what to tell moderators.
    volume_alarm: Option<(Actor, String)>,
}

impl ScreeningResult {
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty() && self.schedule.is_none() && self.volume_alarm.is_none()
    }

    /// About how many it takes to record.
    pub fn statements(&self) -> usize {
        const PER_CASE: usize = 9;
        PER_CASE * (self.findings.len() + usize::from(self.volume_alarm.is_some()))
            + usize::from(self.schedule.is_some())
    }

    /// In the transaction that saves the link, which the caller does afterwards.
    pub async fn record(&self, tx: &mut Tx, link: &mut Link) -> Result<()> {
        for finding in &self.findings {
            tx.lock(Lock::Changes).await?;
            file_finding(tx, link, finding).await?;
        }
        if let Some(CheckSchedule { checked_at, due_at }) = self.schedule {
            tx.record_check(link.id, checked_at, due_at.or(link.state.advisory.map(|_| Timestamp::now()))).await?;
        }
        if let Some((actor, summary)) = &self.volume_alarm {
            let subject = Subject::Account(actor.id);
            tx.lock(Lock::Changes).await?;
            AuditContext::new(SCREENING, summary).log(tx, "queued", Some(&subject), &actor.name, None).await?;
            tx.touch_case(&subject, &actor.name).await?;
            tx.open_case(NewCase { subject, title: &actor.name, summary, severity: Severity::Medium }).await?;
        }
        Ok(())
    }
}

impl Links {
    pub(crate) async fn screen(
        &self,
        actor: &Actor,
        destination: &Destination,
        mode: ScreeningMode,
    ) -> Result<ScreeningResult> {
        if self.domains.current().await?.has_other_host_of(destination.url()) {
            return Err(leads_back_here());
        }
        // First, so that it is never newer than what the destination is then compared with.
        let lists = self.screening.list_versions().await?;
        let (findings, checked) = match self.screening.destination(actor, destination).await? {
            Screened::Accepted { findings, checked } => (findings, checked),
            Screened::Refused(finding) => {
                if mode != ScreeningMode::DryRun {
                    self.log_refusal(actor, destination, &finding).await?;
                }
                let cause = Finding::for_owner(&finding.detail);
                return Err(Error::invalid("long_url", format!("This destination cannot be used. {cause}")));
            }
        };
        let mut volume_alarm = None;
        if mode == ScreeningMode::Full && self.config.create_per_minute > 0 {
            let alarm = self.screening.volume.observe(actor.id, hostname(destination.url()), Instant::now());
            volume_alarm = alarm.map(|summary| (actor.clone(), summary));
        }
        Ok(ScreeningResult { lists, findings, schedule: self.schedule(checked), volume_alarm })
    }

    fn schedule(&self, checked: bool) -> Option<CheckSchedule> {
        let (config, now) = (&self.screening.config, Timestamp::now());
        let is_due = !checked || config.follow_redirects;
        config
            .asks_outside()
            .then(|| CheckSchedule { checked_at: checked.then_some(now), due_at: is_due.then_some(now) })
    }

    async fn log_refusal(&self, actor: &Actor, destination: &Destination, finding: &Finding) -> Result<()> {
        if self.refusals_logged.check_rate(&actor.share()).is_err() {
            return Ok(());
        }
        let (audit, subject) = (AuditContext::new(SCREENING, &finding.detail), Subject::Account(actor.id));
        let mut tx = self.store.begin().await?;
        audit
            .log(&mut tx, "refused a destination from", Some(&subject), &actor.name, Some(destination.as_str()))
            .await?;
        Ok(tx.commit().await?)
    }
}
