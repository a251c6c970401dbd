//! How this node is doing, told three ways: `/health`, Prometheus metrics, and the System page.

mod metrics;
mod status_items;

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use linkwren_clicks::Pipeline;
use linkwren_redirect::Resolver;
use linkwren_services::Services;
use linkwren_store::{Disk, Space, Store};
use parking_lot::Mutex;
use serde_json::json;

use crate::jobs::backups;

const LONGEST_READ: Duration = Duration::from_secs(1);
/// `/health` is public, so however often it is asked, the database is asked no more often than this.
const READ_LASTS: Duration = Duration::from_millis(500);
const WRITES_LATE: Duration = Duration::from_secs(20);
const FEED_LATE: Duration = Duration::from_secs(3);

/// The parts of a node that has the `redirect` role.
pub struct Redirecting {
    pub resolver: Arc<Resolver>,
    pub clicks: Arc<Pipeline>,
}

/// How many cases are open, and since when the oldest has been. `None` if the database did not answer.
type Cases = Option<(i64, Option<Timestamp>)>;

pub struct Monitor {
    pub store: Store,
    pub services: Arc<Services>,
    pub disk: Arc<Disk>,
    pub redirecting: Option<Redirecting>,
    pub log: Option<linkwren_clicks::ClickLog>,
    /// Where scheduled backups go and how often, if there are any.
    pub backups: Option<(PathBuf, Duration)>,
    pub observed: Observations,
}

pub struct Observations {
    started: Instant,
    written_at: Mutex<Instant>,
    /// From creation to first redirect. `None` if the last probe failed, or there has been none.
    probe: Mutex<Option<Duration>>,
    cases: tokio::sync::Mutex<Option<(Instant, Cases)>>,
}

impl Default for Observations {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            written_at: Mutex::new(Instant::now()),
            probe: Mutex::default(),
            cases: Default::default(),
        }
    }
}

impl Monitor {
    /// The counter's heartbeat, which is also how this node knows that it can write.
    pub async fn heartbeat(self: Arc<Self>) -> linkwren_domain::Result<()> {
        self.services.links.heartbeat().await?;
        *self.observed.written_at.lock() = Instant::now();
        Ok(())
    }

    pub async fn probe(self: Arc<Self>) -> linkwren_store::Result<()> {
        let Some(redirecting) = self.redirecting.as_ref().filter(|_| self.store.database_space() == Space::Ample)
        else {
            return Ok(());
        };
        let took = redirecting.resolver.probe().await;
        *self.observed.probe.lock() = took.clone().ok().flatten();
        took.map(drop)
    }

    async fn cases(&self) -> Cases {
        let mut last = self.observed.cases.lock().await;
        if let Some((_, cases)) = last.filter(|(at, _)| at.elapsed() < READ_LASTS) {
            return cases;
        }
        let read = tokio::time::timeout(LONGEST_READ, async { self.store.read().await?.open_cases().await }).await;
        last.insert((Instant::now(), read.ok().and_then(Result::ok))).1
    }

    /// What is wrong, gravest first, each with whether it keeps the dashboard and the API from working.
    async fn problems(&self) -> Vec<(&'static str, bool)> {
        let feed_is_lost = self.redirecting.as_ref().is_some_and(|node| node.resolver.feed_lag() > FEED_LATE);
        let known = [
            (self.cases().await.is_none(), "the database is unreachable", true),
            (self.observed.written_at.lock().elapsed() > WRITES_LATE, "the database takes no writes", true),
            (feed_is_lost, "the change feed is lost, so takedowns do not arrive", false),
            (self.disk.space() > Space::Ample, "the disk is nearly full", false),
        ];
        known.into_iter().filter(|(present, ..)| *present).map(|(_, cause, grave)| (cause, grave)).collect()
    }

    pub async fn health(&self) -> Response {
        let problems = self.problems().await;
        let cause = problems.iter().map(|(cause, _)| *cause).collect::<Vec<&str>>().join("; ");
        // Cached links redirect through anything, so a balancer should keep a node that has them.
        let (status, mut body) = match problems.first() {
            None => (StatusCode::OK, json!({"status": "ok"})),
            Some((_, true)) if self.redirecting.is_none() => {
                (StatusCode::SERVICE_UNAVAILABLE, json!({"status": "down", "cause": cause}))
            }
            Some(_) => (StatusCode::OK, json!({"status": "degraded", "cause": cause})),
        };
        if let Some(node) = &self.redirecting {
            body["clicks_dropped"] =
                node.clicks.drops.counts().map(|(reason, count)| (reason.as_str(), count)).collect();
        }
        (status, [(header::CACHE_CONTROL, "no-store")], Json(body)).into_response()
    }

    /// `None` if there is none.
    fn backup_age(&self) -> Option<Duration> {
        backups::age_of_newest(&self.backups.as_ref()?.0)
    }

    /// Since the feed's source last answered, or since the start if it never has.
    fn feed_age(&self, refreshed_at: Option<Timestamp>) -> Duration {
        refreshed_at.map_or(self.observed.started.elapsed(), since)
    }
}

fn since(at: Timestamp) -> Duration {
    at.duration_until(Timestamp::now()).try_into().unwrap_or_default()
}
