//! Checks links by itself: the locked first, then those that are being clicked, then the rest.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use linkwren_domain::{Result, analytics::shift, links::Link};
use linkwren_store::{CheckPosition, CheckTier};

use super::{HealthChecks, LONGEST_CHECK};

const RECENT_DAYS: i64 = 30;
const HOSTS_AT_ONCE: usize = 8;
/// After a walk through a tier, for each second that finding its links took. So that is 1% of a core, however many there are.
const REST_PER_WORK: u32 = 100;

struct Walk {
    position: CheckPosition,
    work: Duration,
    rests_until: Instant,
}

/// It is lost at a restart, which costs only a walk past links that are not due.
pub struct Schedule([Walk; 3]);

impl Default for Schedule {
    fn default() -> Self {
        Self([(); 3].map(|()| Walk {
            position: CheckPosition::START,
            work: Duration::ZERO,
            rests_until: Instant::now(),
        }))
    }
}

impl HealthChecks {
    /// Returns once no tier has anything more for now.
    pub async fn check_due(&self, Schedule(walks): &mut Schedule) -> Result<()> {
        let tiers = [CheckTier::Locked, CheckTier::Clicked(shift(self.config.today(), -RECENT_DAYS)), CheckTier::Any];
        // Until links have been fetched, no tier starts again, so that a small one cannot keep the others waiting.
        let mut now = Instant::now();
        while let Some((tier, walk)) = std::iter::zip(tiers, walks.iter_mut()).find(|(_, walk)| walk.rests_until <= now)
        {
            let (began, mut conn) = (Instant::now(), self.store.read().await?);
            let (due, next) = conn.due_for_check(tier, walk.position, Timestamp::now()).await?;
            let links = conn.links_by_id(&due).await?;
            drop(conn);
            walk.work += began.elapsed();
            if self.check_all(links).await? > 0 {
                now = Instant::now();
            }
            walk.position = next.unwrap_or(CheckPosition::START);
            if next.is_none() {
                walk.rests_until = Instant::now() + std::mem::take(&mut walk.work) * REST_PER_WORK;
            }
        }
        Ok(())
    }

    /// Returns how many were fetched.
    async fn check_all(&self, links: Vec<Link>) -> Result<usize> {
        let mut by_host: HashMap<String, Vec<Link>> = HashMap::new();
        for link in links {
            let url = link.destination().and_then(|url| url::Url::parse(url).ok());
            let is_open = link.why_unchecked().is_none()
                && (link.health.is_some() || link.state.why_gone(Timestamp::now()).is_none());
            if let Some(host) = url.as_ref().and_then(url::Url::host_str).filter(|_| is_open) {
                by_host.entry(host.to_owned()).or_default().push(link);
            }
        }
        let checks: Vec<_> = by_host.into_values().map(|links| self.check_in_turn(links)).collect();
        Ok(stream::iter(checks).buffer_unordered(HOSTS_AT_ONCE).try_collect::<Vec<usize>>().await?.into_iter().sum())
    }

    async fn check_in_turn(&self, links: Vec<Link>) -> Result<usize> {
        let mut fetched = 0;
        for link in links {
            // It may have waited minutes, and been given a password or a limit since.
            let link = self.store.read().await?.link_by_id(link.id).await?.filter(|now| now.checks_like(&link));
            let Some(link) = link else { continue };
            let finding = self.examine(&link, LONGEST_CHECK).await;
            if !finding.is_postponed {
                self.record(&link, finding, false).await?;
                fetched += 1;
            }
        }
        Ok(fetched)
    }
}
