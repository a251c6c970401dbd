//! How each outside thing that this process relies on last answered. The store carries it, as every part has a store.

use std::{collections::BTreeMap, fmt::Display, sync::Arc};

use parking_lot::Mutex;

const MAX_CAUSE: usize = 400;

linkwren_domain::named_enum! {
    /// The spellings are labels of a metric.
    pub enum DependencyKind {
        ThreatFeed = "threat_feed",
        Google = "google",
        Webhook = "webhook",
        EdgePurge = "edge_purge",
        Archive = "archive",
        Broker = "broker",
        ClickHouse = "clickhouse",
        Partition = "partition",
        Mail = "mail",
        Certificate = "certificate",
        Backups = "backups",
        Journal = "journal",
        CrawlerRanges = "crawler_ranges",
        GeoIp = "geoip",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DependencyStatus {
    pub kind: DependencyKind,
    /// Which one, of a kind that can have several. It holds no secret.
    pub name: String,
    /// `None` unless the last attempt failed.
    pub failure: Option<String>,
}

#[derive(Default)]
pub struct Dependencies(Mutex<BTreeMap<(DependencyKind, String), Option<String>>>);

/// Where one dependency's outcomes are told.
#[derive(Clone)]
pub struct Dependency {
    all: Arc<Dependencies>,
    key: (DependencyKind, String),
}

impl Dependencies {
    /// It counts as working until it is known to fail.
    pub fn register(self: &Arc<Self>, kind: DependencyKind, name: impl Into<String>) -> Dependency {
        let key = (kind, name.into());
        self.0.lock().entry(key.clone()).or_default();
        Dependency { all: self.clone(), key }
    }

    pub fn statuses(&self) -> Vec<DependencyStatus> {
        let all = self.0.lock().clone();
        all.into_iter().map(|((kind, name), failure)| DependencyStatus { kind, name, failure }).collect()
    }

    pub fn remove(&self, kind: DependencyKind, name: &str) {
        self.0.lock().remove(&(kind, name.to_owned()));
    }

    /// For work that has passed to another process.
    pub fn forget_failures(&self, kinds: &[DependencyKind]) {
        self.0.lock().iter_mut().filter(|((kind, _), _)| kinds.contains(kind)).for_each(|(_, failure)| *failure = None);
    }
}

impl Dependency {
    /// Notes an outcome, and hands it on.
    pub fn record<T, E: Display>(&self, outcome: Result<T, E>) -> Result<T, E> {
        let cause = |error: &E| format!("{:.MAX_CAUSE$}", format!("{error:#}").replace(char::is_control, " "));
        self.all.0.lock().insert(self.key.clone(), outcome.as_ref().err().map(cause));
        outcome
    }
}
