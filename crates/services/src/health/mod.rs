//! Finds the links that lead nowhere. They go on redirecting: only their owners are told.

mod fetch;
mod schedule;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::AccountId,
    links::{Health, HealthState, Link, MAX_TITLE, edits_between},
    text,
    webhooks::EventType,
};
use linkwren_store::Store;
use tokio::time::{Instant, timeout_at};

use self::fetch::{Fetcher, Finding};
pub use self::schedule::Schedule;
use crate::{
    access::{Action, Resource, authorize, find_link},
    config::Config,
    outbound::Outbound,
    rate_limit::{MINUTE, RateLimit},
};

const CHECKS_PER_MINUTE: u32 = 10;
/// For all of a link's destinations: while someone waits, and otherwise.
const LONGEST_ASKED_CHECK: Duration = Duration::from_secs(20);
const LONGEST_CHECK: Duration = Duration::from_secs(180);
pub const MOST_COUNTED: usize = 1000;
/// In a link's history.
const ACTOR: &str = "destination check";

pub struct HealthChecks {
    store: Store,
    config: Arc<Config>,
    fetcher: Fetcher,
    limit: RateLimit<AccountId>,
}

impl HealthChecks {
    pub(crate) fn new(store: Store, config: Arc<Config>, outbound: Arc<Outbound>) -> Self {
        let limit = RateLimit::new(
            &store,
            CHECKS_PER_MINUTE,
            MINUTE,
            format!("You can check {CHECKS_PER_MINUTE} links a minute."),
        )
        .named("check");
        Self { store, config, fetcher: Fetcher::new(outbound), limit }
    }

    pub async fn check_now(&self, actor: &Actor, code: &str) -> Result<Health> {
        let link = find_link(&mut self.store.read().await?, &self.config, actor, Action::EditLink, code).await?;
        if let Some(why) = link.why_unchecked() {
            let (state, checked_at) = (HealthState::Unknown, Timestamp::now());
            return Ok(Health { state, detail: why.to_owned(), checked_at, failing_since: None });
        }
        self.limit.check_rate(&actor.share()).await?;
        let finding = self.examine(&link, LONGEST_ASKED_CHECK).await;
        let changed = || Error::conflict("The link was changed while it was being checked. Check it again.");
        self.record(&link, finding, true).await?.ok_or_else(changed)
    }

    /// In the actor's workspace, up to [`MOST_COUNTED`].
    pub async fn count_broken(&self, actor: &Actor) -> Result<i64> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        Ok(self.store.read().await?.count_broken(actor.workspace.id, MOST_COUNTED).await?)
    }

    /// The worst that any of its destinations gives, with a whole sentence for its cause.
    async fn examine(&self, link: &Link, longest: Duration) -> Finding {
        let (urls, deadline) = (link.destinations(), Instant::now() + longest);
        // Only once, so that a title which someone has cleared stays so.
        let has_answered = link.health.as_ref().is_some_and(|health| health.state == HealthState::Ok);
        let wants_title = self.config.check_destinations && link.title.is_none() && !has_answered;
        let (mut worst, mut title) =
            (Finding::new(HealthState::Ok, format!("All {} destinations answered.", urls.len())), None);
        for (at, url) in urls.iter().enumerate() {
            let found = timeout_at(deadline, self.fetcher.check(url, wants_title && at == 0)).await;
            let mut found = found.unwrap_or_else(|_| Finding::new(HealthState::Unknown, "it did not answer in time"));
            title = title.or(found.title.take());
            if found.state > worst.state || urls.len() == 1 {
                worst = Finding {
                    cause: format!("{url:.200}: {}.", found.cause),
                    is_postponed: found.is_postponed && at == 0,
                    ..found
                };
            }
            if worst.state == HealthState::Broken || worst.is_postponed || Instant::now() >= deadline {
                break;
            }
        }
        Finding { title, ..worst }
    }

    /// `None` if the link has been given other destinations meanwhile.
    async fn record(&self, checked: &Link, finding: Finding, was_asked_for: bool) -> Result<Option<Health>> {
        let mut tx = self.store.begin_change(false).await?;
        let Some(link) = tx.link_by_id(checked.id).await?.filter(|link| link.checks_like(checked)) else {
            return Ok(None);
        };
        let (now, found) = (Timestamp::now(), (finding.state, finding.cause));
        let health = Health::after(link.health.as_ref(), found, (now, self.config.day_of(now)), was_asked_for);
        if finding.is_postponed {
            return Ok(Some(health));
        }
        tx.save_health(link.id, &health).await?;
        let was_broken = link.health.as_ref().is_some_and(|health| health.state == HealthState::Broken);
        if health.state == HealthState::Broken && !was_broken {
            tx.emit(EventType::Broken, &[&Link { health: Some(health.clone()), ..link.clone() }]).await?;
        }
        let title =
            finding.title.and_then(|title| text::line("title", &format!("{title:.MAX_TITLE$}"), MAX_TITLE).ok()?);
        if link.title.is_none() && title.is_some() {
            let titled = Link { title, ..link.clone() };
            tx.update_link(&link, &titled).await?;
            for edit in edits_between(&link, &titled) {
                tx.record_edit(link.id, ACTOR, now, edit).await?;
            }
        }
        tx.commit().await?;
        Ok(Some(health))
    }
}
