//! Abuse control's part of a server: feeds and rescans.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use linkwren_services::Services;
use linkwren_store::{Dependencies, DependencyKind};

use super::{lists::List, runner::Jobs};
use crate::settings::{NodeRole, Settings};

const FEED_SWEEP_EVERY: Duration = Duration::from_millis(500);
const RESCREEN_EVERY: Duration = Duration::from_secs(1);
const RULE_SWEEP_EVERY: Duration = Duration::from_secs(3);
const RESCAN_EVERY: Duration = Duration::from_secs(2);

pub async fn start(
    settings: &Settings,
    services: &Arc<Services>,
    dependencies: &Arc<Dependencies>,
    jobs: &Jobs,
) -> Result<()> {
    let mut first_tries = Vec::new();
    for (position, list) in List::threat_feeds(settings, services).into_iter().enumerate() {
        let dependency = dependencies.register(DependencyKind::ThreatFeed, list.name(position));
        first_tries.push(list.start("threat_feeds", settings.feed_refresh, dependency, jobs).await?);
    }
    // Creation waits for the downloads. Redirects do not.
    let waiting = services.clone();
    tokio::spawn(async move {
        for tried in first_tries {
            tried.cancelled().await;
        }
        waiting.screening.mark_feeds_loaded();
    });

    // On every node that loads feeds, since each does so at its own time.
    jobs.every(
        "feed sweep",
        FEED_SWEEP_EVERY,
        services,
        |services| async move { services.moderation.sweep_feeds().await },
    );
    jobs.every("rescreening", RESCREEN_EVERY, services, |services| async move {
        services.moderation.rescreen_links().await
    });
    if settings.runs(NodeRole::Worker) {
        jobs.scheduled("finding changes", RULE_SWEEP_EVERY, services, |services| async move {
            services.moderation.finish_finding_changes().await
        });
        jobs.scheduled("rule sweep", RULE_SWEEP_EVERY, services, |services| async move {
            services.moderation.sweep_rules().await
        });
        jobs.scheduled("domain redirects", RESCAN_EVERY, &services.domains, |domains| async move {
            domains.rescreen().await
        });
        jobs.scheduled("rescans", RESCAN_EVERY, services, |services| async move {
            services.moderation.recheck_links().await
        });
    }
    Ok(())
}
