//! The Prometheus exposition. Nothing is labelled by code.

use std::sync::atomic::AtomicU64;

use linkwren_clicks::Drops;
use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::Registry,
};

use super::{Monitor, since};

type Labels = Vec<(&'static str, String)>;

pub const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn exposition(registry: &Registry) -> String {
    let mut text = String::new();
    // Writing to memory does not fail.
    let _ = prometheus_client::encoding::text::encode(&mut text, registry);
    text
}

pub fn counters(registry: &mut Registry, name: &str, help: &str, values: impl Iterator<Item = (Labels, u64)>) {
    let family = Family::<Labels, Counter>::default();
    values.for_each(|(labels, value)| _ = family.get_or_create(&labels).inc_by(value));
    registry.register(name, help, family);
}

pub fn register_drops(registry: &mut Registry, drops: &Drops) {
    let by_reason = drops.counts().map(|(reason, count)| (vec![("reason", reason.to_string())], count));
    counters(registry, "clicks_dropped", "Click events given up", by_reason);
}

/// The encoder escapes nothing.
fn as_label(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && !".-_".contains(c), "_")
}

impl Monitor {
    fn register_dependencies(&self, registry: &mut Registry) {
        let (up, expiries) = (Family::<Labels, Gauge>::default(), Family::<Labels, Gauge>::default());
        for status in self.store.dependencies.statuses() {
            let labels = vec![("dependency", status.kind.to_string()), ("name", as_label(&status.name))];
            up.get_or_create(&labels).set(status.failure.is_none().into());
        }
        for (name, at) in self.certificates.expiries() {
            expiries.get_or_create(&vec![("name", as_label(&name))]).set(at.as_second());
        }
        registry.register("dependency_up", "Whether this node's last use of something outside it worked", up);
        registry.register(
            "certificate_expiry_timestamp_seconds",
            "When a certificate that this node serves ends",
            expiries,
        );
    }

    pub async fn metrics(&self) -> String {
        let (mut registry, reading) = (Registry::with_prefix("linkwren"), self.reading().await);
        let cases = reading.as_ref().map(|reading| (reading.open_cases, reading.oldest_case));
        let mut gauges: Vec<(&str, &str, Option<f64>)> = vec![
            ("database_up", "Whether the database answers", Some(f64::from(cases.is_some()))),
            (
                "write_age_seconds",
                "Time since the heartbeat was last written",
                Some(self.observed.written_at.lock().elapsed().as_secs_f64()),
            ),
            ("open_cases", "Cases in the moderation queue", cases.map(|(open, _)| open as f64)),
            (
                "oldest_open_case_seconds",
                "Age of the oldest",
                cases.map(|(_, oldest)| oldest.map(since).unwrap_or_default().as_secs_f64()),
            ),
            (
                "edge_purge_lag_seconds",
                "Age of the oldest change that a cache in front has not been purged of",
                reading.as_ref().and_then(|reading| reading.purge_lag).map(|lag| lag.as_secs_f64()),
            ),
            (
                "click_fold_lag_seconds",
                "Age of the oldest click that is in ClickHouse but not yet in the totals",
                reading.as_ref().and_then(|reading| reading.fold_lag).map(|lag| lag.as_secs_f64()),
            ),
            (
                "clock_in_doubt",
                "Whether the clock is in doubt",
                reading.map(|reading| f64::from(reading.clock_doubt.is_some())),
            ),
            ("disk_free_bytes", "Free space in the data folder", Some(self.disk.free() as f64)),
            ("disk_floor_bytes", "Free space below which creation stops", Some(self.disk.floor as f64)),
        ];
        let backup_age =
            self.backups.as_ref().map(|_| self.backup_age().unwrap_or(self.observed.started.elapsed()).as_secs_f64());
        gauges.push((
            "backup_age_seconds",
            "Age of the newest scheduled backup, or of this process if there is none",
            backup_age,
        ));

        if let Some(node) = &self.redirecting {
            let (metrics, probe) = (&node.resolver.metrics, *self.observed.probe.lock());
            metrics.register(&mut registry);
            let outcomes = metrics.outcomes().map(|(outcome, count)| (vec![("outcome", outcome.to_owned())], count));
            counters(&mut registry, "redirects", "Requests on the short host", outcomes);
            let lookups = metrics.layers().flat_map(|(layer, hits, all)| {
                [("hit", hits), ("miss", all - hits)]
                    .map(|(result, count)| (vec![("layer", layer.to_owned()), ("result", result.to_owned())], count))
            });
            counters(&mut registry, "cache_lookups", "Look-ups in each layer of the read path", lookups);
            register_drops(&mut registry, &node.clicks.drops);
            gauges.extend([
                (
                    "change_feed_lag_seconds",
                    "Time since this node last caught up with the change feed",
                    Some(node.resolver.feed_lag().as_secs_f64()),
                ),
                ("click_lag_seconds", "How far the counts may be behind", Some(node.clicks.lag().as_secs_f64())),
                ("probe_success", "Whether the last probe's link was found", Some(f64::from(probe.is_some()))),
                (
                    "create_to_redirect_seconds",
                    "Time from creating the probe's link to finding it",
                    probe.map(|took| took.as_secs_f64()),
                ),
            ]);
        }
        for (name, help, value) in gauges {
            value.into_iter().for_each(|value| registry.register(name, help, ConstGauge::new(value)));
        }

        let ages = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (index, feed) in self.services.screening.status().feeds.into_iter().enumerate() {
            ages.get_or_create(&vec![("feed", as_label(&feed.name)), ("position", index.to_string())])
                .set(self.feed_age(feed.refreshed_at).as_secs_f64());
        }
        registry.register("threat_feed_age_seconds", "Time since a feed's source last answered", ages);
        self.register_dependencies(&mut registry);

        if let Some(log) = &self.log
            && let Ok(Ok(backlog)) = tokio::time::timeout(super::LONGEST_READ, log.backlog()).await
        {
            let waiting = Family::<Labels, Gauge>::default();
            for (consumer, messages) in backlog {
                waiting.get_or_create(&vec![("consumer", consumer.to_owned())]).set(messages.cast_signed());
            }
            registry.register(
                "click_log_backlog",
                "Messages in the click log that a consumer has not finished",
                waiting,
            );
        }

        exposition(&registry)
    }
}
