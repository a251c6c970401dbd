//! Screening, as creation and edits use it.

use std::time::Instant;

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    account::Actor,
    canonical::Canonical,
    destination::Destination,
    link::Link,
    moderation::{Finding, Severity, Subject},
};
use linkwren_store::{Lock, Opening, Tx};

use crate::{
    Services,
    moderation::{Ruling, SCREENING, file},
    screening::Screened,
};

/// What is left to record about a destination that was not refused.
pub(super) struct Passed {
    pub findings: Vec<Finding>,
    /// When outside services were asked, and when they are to be, if the installation has any.
    check: Option<(Option<Timestamp>, Option<Timestamp>)>,
}

impl Passed {
    /// In the transaction that saves the link, which the caller does afterwards.
    pub async fn record(&self, tx: &mut Tx, link: &mut Link) -> Result<()> {
        for finding in &self.findings {
            tx.lock(Lock::Changes).await?;
            file(tx, link, finding).await?;
        }
        if let Some((checked_at, due_at)) = self.check {
            tx.record_check(link.id, checked_at, due_at.or(link.state.advisory.map(|_| Timestamp::now()))).await?;
        }
        Ok(())
    }
}

impl Services {
    pub(super) async fn screen(&self, actor: &Actor, destination: &Destination) -> Result<Passed> {
        match self.screening.destination(actor, destination).await? {
            Screened::Accepted { findings, checked } => {
                let (policy, now) = (&self.policy.screening, Timestamp::now());
                let check = (checked.then_some(now), (!checked || policy.follow_redirects).then_some(now));
                Ok(Passed { findings, check: (policy.follow_redirects || !policy.google.is_empty()).then_some(check) })
            }
            Screened::Refused(finding) => {
                // Bounded, so that nobody can fill the log by trying again and again.
                if self.limits.refusals_logged.spend(&actor.id).is_ok() {
                    let (mut tx, subject) = (self.store.begin().await?, Subject::Account(actor.id));
                    let ruling = Ruling { by: SCREENING, reason: &finding.detail };
                    ruling
                        .log(
                            &mut tx,
                            "refused a destination from",
                            Some(&subject),
                            &actor.name,
                            Some(destination.as_str()),
                        )
                        .await?;
                    tx.commit().await?;
                }
                Err(Error::invalid("long_url", format!("This destination cannot be used. {}", finding.detail)))
            }
        }
    }

    /// Queues the account if it is making links to very many hosts.
    pub(super) async fn watch_volume(&self, tx: &mut Tx, actor: &Actor, link: &Link) -> Result<()> {
        if self.policy.create_per_minute > 0
            && let Some(summary) = self.screening.volume.observe(
                actor.id,
                &Canonical::of(link.destination().unwrap_or_default()).host,
                Instant::now(),
            )
        {
            let subject = Subject::Account(actor.id);
            tx.lock(Lock::Changes).await?;
            Ruling { by: SCREENING, reason: &summary }.log(tx, "queued", Some(&subject), &actor.name, None).await?;
            tx.open_case(Opening { subject, title: &actor.name, summary: &summary, severity: Severity::Medium })
                .await?;
        }
        Ok(())
    }
}
