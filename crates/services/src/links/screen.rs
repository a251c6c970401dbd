//! Screening, as creation, edits and imports use it.

use std::time::Instant;

use futures_util::future::join_all;
use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    domains::DomainTable,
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

/// What is left to record about destinations that were not refused.
#[derive(Default)]
pub(crate) struct ScreeningResult {
    /// Those that it was screened against.
    pub lists: ListVersions,
    /// Each with the URL that it is about.
    findings: Vec<(String, Finding)>,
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
        for (url, finding) in &self.findings {
            tx.lock(Lock::Changes).await?;
            file_finding(tx, link, url, finding).await?;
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

/// Refuses a URL on a short host that was added to the installation.
pub(super) fn parse_elsewhere(domains: &DomainTable, url: &str) -> Result<Destination> {
    let destination = Destination::parse(url)?;
    if domains.has_other_host_of(destination.url()) { Err(leads_back_here()) } else { Ok(destination) }
}

pub(super) fn unusable(finding: &Finding) -> Error {
    Error::invalid("long_url", format!("This destination cannot be used. {}", Finding::for_owner(&finding.detail)))
}

/// Those that `new` has and `old` has not. One that is sent back unchanged is not judged again.
pub(super) fn new_destinations<'a>(old: &Link, new: &'a Link) -> Vec<&'a str> {
    new.destinations().into_iter().filter(|url| old.urls().all(|known| known != *url)).collect()
}

impl Links {
    /// These of the link's destinations. A refusal of any refuses them all, and names its place.
    pub(crate) async fn screen(
        &self,
        actor: &Actor,
        link: &Link,
        urls: &[&str],
        mode: ScreeningMode,
    ) -> Result<ScreeningResult> {
        let blame = |url: &str, error: Error| match link.destination() {
            Some(own) if own == url => error,
            _ => link.state.routing().blame(url, error),
        };
        let (table, mut destinations) = (self.domains.current().await?, Vec::new());
        for url in urls {
            destinations.push(parse_elsewhere(&table, url).map_err(|error| blame(url, error))?);
        }
        // First, so that it is never newer than what the destinations are then compared with.
        let mut result = ScreeningResult { lists: self.screening.list_versions().await?, ..ScreeningResult::default() };
        let verdicts = join_all(destinations.iter().map(|url| self.screening.destination(actor, url))).await;
        // Or an edit of one rule would put off the next check of all the others.
        let mut all_checked = urls.len() == link.destinations().len();
        for (destination, verdict) in std::iter::zip(&destinations, verdicts) {
            match verdict? {
                Screened::Accepted { findings, checked } => {
                    result.findings.extend(findings.into_iter().map(|found| (destination.as_str().to_owned(), found)));
                    all_checked &= checked;
                }
                Screened::Refused(finding) => {
                    if mode != ScreeningMode::DryRun {
                        Box::pin(self.log_refusal(actor, destination, &finding)).await?;
                    }
                    return Err(blame(destination.as_str(), unusable(&finding)));
                }
            }
        }
        let is_counted = mode == ScreeningMode::Full && self.config.create_per_minute > 0;
        for destination in destinations.iter().filter(|_| is_counted) {
            let alarm = self.screening.volume.observe(actor.id, hostname(destination.url()), Instant::now());
            result.volume_alarm = alarm.map(|summary| (actor.clone(), summary)).or(result.volume_alarm);
        }
        Ok(ScreeningResult { schedule: self.schedule(all_checked), ..result })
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
