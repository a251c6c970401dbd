//! The System page's figures, in words.

use std::time::Duration;

use jiff::Timestamp;
use linkwren_app::StatusItem;
use linkwren_domain::text::{ago, count, grouped};
use linkwren_store::{DependencyKind, DependencyStatus, Space};

use super::{FEED_LATE, Monitor, Redirecting, dependencies::label, since};

const DAY: Duration = Duration::from_secs(86_400);

/// Those that end soonest. A domain's page shows its own.
const CERTIFICATES_SHOWN: usize = 6;

fn item(name: &str, value: impl Into<String>, note: impl Into<String>, good: bool) -> StatusItem {
    StatusItem { name: name.to_owned(), value: value.into(), note: note.into(), good }
}

fn age(age: Duration) -> String {
    ago(age.as_secs().cast_signed())
}

fn size(bytes: u64) -> String {
    if bytes >= 10 << 30 { format!("{} GiB", grouped(bytes >> 30)) } else { format!("{} MiB", grouped(bytes >> 20)) }
}

fn failure_item(DependencyStatus { kind, name, failure }: DependencyStatus) -> StatusItem {
    let cause = failure.unwrap_or_default();
    item(label(kind), "Failing", if cause.contains(&name) { cause } else { format!("{name}: {cause}") }, false)
}

impl Monitor {
    /// Those that the operator has set up, and that have no figure of their own on the page.
    fn working_items(&self) -> Vec<StatusItem> {
        use DependencyKind::{Broker, EdgePurge, Google, Webhook};
        let statuses = self.store.dependencies.statuses().into_iter();
        let shown = statuses
            .filter(|status| status.failure.is_none() && [Google, Webhook, EdgePurge, Broker].contains(&status.kind));
        let certificate = |(name, at): (String, Timestamp)| {
            let days = Timestamp::now().duration_until(at).as_hours().max(0) / 24;
            item("Certificate", format!("{} left", count(days, "day")), name, days >= 2)
        };
        let working = shown.map(|status| item(label(status.kind), "No failure", status.name, true));
        let mut expiries = Vec::from_iter(self.certificates.expiries());
        expiries.sort_by_key(|(_, at)| *at);
        working.chain(expiries.into_iter().take(CERTIFICATES_SHOWN).map(certificate)).collect()
    }

    pub async fn status_items(&self) -> Vec<StatusItem> {
        let problems: Vec<String> = self.problems().await.into_iter().map(|(cause, _)| cause).collect();
        let running =
            format!("Version {}, started {}", env!("CARGO_PKG_VERSION"), age(self.observed.started.elapsed()));
        let (open, oldest) =
            self.reading().await.map_or((0, None), |reading| (reading.open_cases, reading.oldest_case.map(since)));
        let mut status_items = vec![
            match problems.is_empty() {
                true => item("Health", "Healthy", running, true),
                false => item("Health", "Degraded", problems.join("; "), false),
            },
            match (&self.backups, self.backup_age()) {
                (None, _) => item("Last backup", "Not scheduled", "They are off, or are Postgres's own job", true),
                (Some(_), None) => item(
                    "Last backup",
                    "None yet",
                    "The first comes a few minutes after the start",
                    self.observed.started.elapsed() < DAY / 24,
                ),
                (Some((_, every)), Some(since)) => {
                    item("Last backup", age(since), "Verified when it was made", since < *every * 2 + DAY / 24)
                }
            },
            item(
                "Free disk",
                size(self.disk.free()),
                format!("Creation stops below {}", size(self.disk.floor)),
                self.disk.space() == Space::Ample,
            ),
            item(
                "Open cases",
                grouped(open),
                oldest.map(|oldest| format!("The oldest came {}", age(oldest))).unwrap_or_default(),
                oldest < Some(DAY),
            ),
        ];
        let failures = self.failures().await;
        status_items.splice(1..1, failures.iter().cloned().map(failure_item));
        status_items.extend(self.working_items());
        let screening = self.services.screening.status();
        status_items.extend(
            screening
                .is_unconfigured()
                .then(|| item("Screening", "Off", "No threat feed or service is configured", false)),
        );
        let is_failing = |name: &str| {
            failures.iter().any(|failure| {
                failure.kind == DependencyKind::ThreatFeed && failure.name.split(" (").next() == Some(name)
            })
        };
        status_items.extend(screening.feeds.into_iter().filter(|feed| !is_failing(&feed.name)).map(|feed| {
            let good = feed.entries.is_some() && self.feed_age(feed.refreshed_at) < DAY;
            item(
                "Threat feed",
                feed.refreshed_at.map_or("Not refreshed".to_owned(), |at| age(since(at))),
                feed.name,
                good,
            )
        }));
        status_items.extend(self.redirecting.iter().flat_map(|node| self.redirect_status_items(node)));
        let nodes = async { self.store.read().await?.nodes().await }.await.unwrap_or_default();
        status_items.extend(nodes.into_iter().map(|node| {
            let lag = if node.behind > 0 {
                format!("{} behind", count(node.behind, "change"))
            } else {
                "Up to date".to_owned()
            };
            let heard = format!("Reported {} s ago", node.silent_ms / 1000);
            item(&format!("Node {}", node.name), lag, heard, node.is_live() && node.behind <= 0)
        }));
        status_items
    }

    fn redirect_status_items(&self, node: &Redirecting) -> [StatusItem; 7] {
        let (metrics, probe) = (&node.resolver.metrics, *self.observed.probe.lock());
        let outcome =
            |name: &str| metrics.outcomes().find(|(outcome, _)| *outcome == name).map_or(0, |(_, count)| count);
        let others = ["not_found", "gone", "unavailable"]
            .map(|name| format!("{} {}", grouped(outcome(name)), name.replace('_', " ")));
        let mut rates = metrics.layers().map(|(layer, hits, all)| {
            (layer, (hits * 100).checked_div(all).map_or("–".to_owned(), |rate| format!("{rate}%")))
        });
        let first_rate = rates.next().map(|(_, rate)| rate).unwrap_or_default();
        let dropped: u64 = node.clicks.drops.counts().map(|(_, count)| count).sum();
        let (feed_lag, click_lag) = (node.resolver.feed_lag(), node.clicks.lag());
        [
            item("Redirects since the start", grouped(outcome("redirected")), others.join(", "), true),
            item("Time to answer", format!("{:.1?}", metrics.mean_latency()), "The mean, on the short host", true),
            item(
                "Links found in memory",
                first_rate,
                rates.map(|(layer, rate)| format!("{layer} {rate}")).collect::<Vec<String>>().join(", "),
                true,
            ),
            item("Guessed codes", grouped(metrics.scanner_rejections.get()), "Turned away without a read", true),
            item(
                "Change feed",
                format!("{:.1} s behind", feed_lag.as_secs_f64()),
                "How late a takedown can arrive",
                feed_lag <= FEED_LATE,
            ),
            item(
                "Click counts",
                format!("{:.0} s behind", click_lag.as_secs_f64()),
                format!("{} dropped", count(dropped, "event")),
                dropped == 0 && click_lag.as_secs() < 60,
            ),
            item(
                "Creation to first redirect",
                probe.map_or("Failed".to_owned(), |took| format!("{took:.1?}")),
                "By a probe, each minute",
                probe.is_some(),
            ),
        ]
    }
}
