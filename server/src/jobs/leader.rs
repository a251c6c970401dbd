//! Of all the workers, the one that holds a lease in the database runs the scheduled jobs.

use std::time::Duration;

use linkwren_store::{DependencyKind, Store};
use tokio::time::{sleep, timeout};

use super::runner::Jobs;

const LEASE: &str = "scheduled jobs";
const LASTS: Duration = Duration::from_secs(10);
/// A pause and an attempt together are well within the lease, so a worker stops leading before another can start.
const PAUSE: Duration = Duration::from_secs(2);
const ATTEMPT: Duration = Duration::from_secs(3);
const LEADERS_OWN: [DependencyKind; 4] =
    [DependencyKind::Mail, DependencyKind::Webhook, DependencyKind::EdgePurge, DependencyKind::Backups];

pub fn start(store: &Store, node: String, jobs: &Jobs) {
    let (store, leading) = (store.clone(), jobs.leading.clone());
    jobs.with_clean_up("lease", move |stop| {
        let (store, leading, node) = (store.clone(), leading.clone(), node.clone());
        async move {
            let campaign = async {
                loop {
                    let leads = matches!(timeout(ATTEMPT, store.hold_lease(LEASE, &node, LASTS)).await, Ok(Ok(true)));
                    if leading.send_if_modified(|led| std::mem::replace(led, leads) != leads) {
                        tracing::info!(
                            "this worker {} the scheduled jobs",
                            if leads { "now runs" } else { "has stopped running" }
                        );
                    }
                    if !leads {
                        store.dependencies.forget_failures(&LEADERS_OWN);
                    }
                    sleep(PAUSE).await;
                }
            };
            stop.run_until_cancelled(campaign).await;
            if leading.send_replace(false) {
                let _ = timeout(ATTEMPT, store.hold_lease(LEASE, &node, Duration::ZERO)).await;
            }
        }
    });
}
