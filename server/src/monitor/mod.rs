//! How this node is doing, told three ways: `/health`, Prometheus metrics, and the System page.

mod certificates;
mod dependencies;
mod metrics;
mod status_items;

use std::{
    collections::BTreeSet,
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
use linkwren_domain::clock::TOLERANCE;
use linkwren_redirect::Resolver;
use linkwren_services::Services;
use linkwren_store::{DependencyStatus, Disk, Space, Store};
use parking_lot::Mutex;
use serde_json::json;

pub use self::certificates::{CertificateWatch, wildcard_of};
use self::dependencies::complaint;
pub use self::metrics::{METRICS_TYPE, counters, exposition, register_drops};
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

/// What the database last said.
#[derive(Clone)]
struct Reading {
    open_cases: i64,
    oldest_case: Option<Timestamp>,
    /// Why the clock is in doubt, if it is.
    clock_doubt: Option<&'static str>,
    failures_elsewhere: Vec<DependencyStatus>,
    /// `None` if no cache is purged.
    purge_lag: Option<Duration>,
    /// `None` without ClickHouse.
    fold_lag: Option<Duration>,
}

pub struct Monitor {
    pub store: Store,
    pub services: Arc<Services>,
    pub disk: Arc<Disk>,
    pub redirecting: Option<Redirecting>,
    pub log: Option<linkwren_clicks::ClickLog>,
    /// Where scheduled backups go and how often, if there are any.
    pub backups: Option<(PathBuf, Duration)>,
    pub certificates: Arc<CertificateWatch>,
    pub node: String,
    pub observed: Observations,
}

pub struct Observations {
    started: Instant,
    written_at: Mutex<Instant>,
    /// From creation to first redirect. `None` if the last probe failed, or there has been none.
    probe: Mutex<Option<Duration>>,
    reading: tokio::sync::Mutex<Option<(Instant, Option<Reading>)>>,
}

impl Default for Observations {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            written_at: Mutex::new(Instant::now()),
            probe: Mutex::default(),
            reading: Default::default(),
        }
    }
}

impl Monitor {
    /// Tends the counter and the clock, and tells the other nodes what is failing here. It is also how this node knows
    /// that it can write.
    pub async fn heartbeat(self: Arc<Self>) -> linkwren_domain::Result<()> {
        self.services.links.heartbeat().await?;
        let mut tx = self.store.begin().await?;
        tx.record_clock(false).await?;
        tx.report_failures(&self.node, &self.store.dependencies.statuses()).await?;
        tx.commit().await?;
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

    async fn read(&self) -> linkwren_store::Result<Reading> {
        let mut conn = self.store.read().await?;
        let ((open_cases, oldest_case), clock) = (conn.open_cases().await?, conn.clock().await?);
        let clock_doubt = match clock.skew {
            _ if clock.seen_at.duration_until(Timestamp::now()).abs() > TOLERANCE => {
                Some("the clock is in doubt: this machine's differs from the database's")
            }
            _ if !clock.is_in_doubt() => None,
            skew if skew.is_negative() => Some("the clock is in doubt: it has been set back"),
            _ => Some("the clock is in doubt: it has leapt ahead, or the server was off, by over a week"),
        };
        let caches = self.services.config.purged_caches;
        let purge_lag =
            if caches == 0 { None } else { Some(conn.oldest_unpurged(caches).await?.map(since).unwrap_or_default()) };
        let fold_lag = match self.store.clickhouse() {
            Some(_) => Some(conn.oldest_unfolded().await?.map(since).unwrap_or_default()),
            None => None,
        };
        Ok(Reading {
            fold_lag,
            purge_lag,
            open_cases,
            oldest_case,
            clock_doubt,
            failures_elsewhere: conn.failures_elsewhere(&self.node).await?,
        })
    }

    /// `None` if the database did not answer.
    async fn reading(&self) -> Option<Reading> {
        let mut last = self.observed.reading.lock().await;
        if let Some((_, reading)) = last.as_ref().filter(|(at, _)| at.elapsed() < READ_LASTS) {
            return reading.clone();
        }
        let read = tokio::time::timeout(LONGEST_READ, self.read()).await;
        last.insert((Instant::now(), read.ok().and_then(Result::ok))).1.clone()
    }

    /// On this node or any other.
    async fn failures(&self) -> Vec<DependencyStatus> {
        let here = self.store.dependencies.statuses().into_iter().filter(|status| status.failure.is_some());
        here.chain(self.reading().await.into_iter().flat_map(|reading| reading.failures_elsewhere)).collect()
    }

    /// What is wrong, gravest first, each with whether it keeps the dashboard and the API from working. Anyone can
    /// read this, so it gives no dependency's answer, and no address but a partition's.
    async fn problems(&self) -> Vec<(String, bool)> {
        let feed_is_lost = self.redirecting.as_ref().is_some_and(|node| node.resolver.feed_lag() > FEED_LATE);
        let reading = self.reading().await;
        let known = [
            (self.store.has_lost_its_file().then_some("the database file has been deleted or replaced"), true),
            (reading.is_none().then_some("the database is unreachable"), true),
            ((self.observed.written_at.lock().elapsed() > WRITES_LATE).then_some("the database takes no writes"), true),
            (feed_is_lost.then_some("the change feed is lost, so takedowns do not arrive"), false),
            ((self.disk.space() > Space::Ample).then_some("the disk is nearly full"), false),
            (reading.and_then(|reading| reading.clock_doubt), false),
        ];
        let failing: BTreeSet<String> = self.failures().await.iter().map(complaint).collect();
        let failing = failing.into_iter().map(|cause| (cause, false));
        known.into_iter().filter_map(|(cause, grave)| Some((cause?.to_owned(), grave))).chain(failing).collect()
    }

    pub async fn health(&self) -> Response {
        let problems = self.problems().await;
        let cause = problems.iter().map(|(cause, _)| cause.as_str()).collect::<Vec<&str>>().join("; ");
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
