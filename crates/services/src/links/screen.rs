//! Screening, as creation, edits and imports use it.

use std::time::Instant;

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    links::{Destination, Link},
    moderation::{Finding, Severity, Subject},
};
use linkwren_store::{Lock, NewCase, Tx};

use crate::{
    Services,
    moderation::{AuditContext, SCREENING, file},
    screening::Screened,
};

/// What is left to record about a destination that was not refused.
#[derive(Default)]
pub(crate) struct ScreeningResult {
    findings: Vec<Finding>,
    /// When outside services were asked, and when they are to be, if the installation has any.
    check: Option<(Option<Timestamp>, Option<Timestamp>)>,
    /// The account, if this takes it to very many hosts, and what to tell moderators.
    volume: Option<(Actor, String)>,
}

impl ScreeningResult {
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty() && self.check.is_none() && self.volume.is_none()
    }

    /// In the transaction that saves the link, which the caller does afterwards.
    pub async fn record(&self, tx: &mut Tx, link: &mut Link) -> Result<()> {
        for finding in &self.findings {
            tx.lock(Lock::Changes).await?;
            file(tx, link, finding).await?;
        }
        if let Some((checked_at, due_at)) = self.check {
            tx.record_check(link.id, checked_at, due_at.or(link.state.advisory.map(|_| Timestamp::now()))).await?;
        }
        if let Some((actor, summary)) = &self.volume {
            let subject = Subject::Account(actor.id);
            tx.lock(Lock::Changes).await?;
            AuditContext { by: SCREENING, reason: summary }
                .log(tx, "queued", Some(&subject), &actor.name, None)
                .await?;
            tx.open_case(NewCase { subject, title: &actor.name, summary, severity: Severity::Medium }).await?;
        }
        Ok(())
    }
}

fn refusal(finding: &Finding) -> Error {
    Error::invalid("long_url", format!("This destination cannot be used. {}", finding.detail))
}

impl Services {
    pub(crate) async fn screen(&self, actor: &Actor, destination: &Destination) -> Result<ScreeningResult> {
        let mut screened = self.screen_unwatched(actor, destination).await?;
        if self.policy.create_per_minute > 0 {
            let host = linkwren_domain::urls::hostname(destination.url());
            screened.volume =
                self.screening.volume.observe(actor.id, host, Instant::now()).map(|why| (actor.clone(), why));
        }
        Ok(screened)
    }

    /// Without counting towards the number of hosts that the account links to.
    pub(crate) async fn screen_unwatched(&self, actor: &Actor, destination: &Destination) -> Result<ScreeningResult> {
        match self.screening.destination(actor, destination).await? {
            Screened::Accepted { findings, checked } => {
                let (policy, now) = (&self.policy.screening, Timestamp::now());
                let check = (checked.then_some(now), (!checked || policy.follow_redirects).then_some(now));
                let check = (policy.follow_redirects || !policy.google.is_empty()).then_some(check);
                Ok(ScreeningResult { findings, check, volume: None })
            }
            Screened::Refused(finding) => {
                // Bounded, so that nobody can fill the log by trying again and again.
                if self.limits.refusals_logged.check_rate(&actor.id).is_ok() {
                    let (mut tx, subject) = (self.store.begin().await?, Subject::Account(actor.id));
                    let (audit, url) =
                        (AuditContext { by: SCREENING, reason: &finding.detail }, Some(destination.as_str()));
                    audit.log(&mut tx, "refused a destination from", Some(&subject), &actor.name, url).await?;
                    tx.commit().await?;
                }
                Err(refusal(&finding))
            }
        }
    }

    /// For a dry run: the same verdict, and nothing written.
    pub(crate) async fn screen_dry_run(&self, actor: &Actor, destination: &Destination) -> Result<ScreeningResult> {
        match self.screening.destination(actor, destination).await? {
            Screened::Accepted { .. } => Ok(ScreeningResult::default()),
            Screened::Refused(finding) => Err(refusal(&finding)),
        }
    }
}
