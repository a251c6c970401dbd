//! Abuse control's part of a server: feeds, rescans and the webhook.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use linkwren_services::Services;

use super::{lists::List, runner::Jobs};
use crate::settings::{NodeRole, Settings};

const FEED_SWEEP_EVERY: Duration = Duration::from_millis(500);
const RULE_SWEEP_EVERY: Duration = Duration::from_secs(3);
const RESCAN_EVERY: Duration = Duration::from_secs(2);
const WEBHOOK_EVERY: Duration = Duration::from_secs(2);

pub async fn start(settings: &Settings, services: &Arc<Services>, jobs: &Jobs) -> Result<()> {
    let mut first_tries = Vec::new();
    for list in List::threat_feeds(settings, services) {
        first_tries.push(list.start("threat_feeds", settings.feed_refresh, jobs).await?);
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
    if settings.runs(NodeRole::Worker) {
        jobs.scheduled("rule sweep", RULE_SWEEP_EVERY, services, |services| async move {
            services.moderation.sweep_rules().await
        });
        jobs.scheduled("rescans", RESCAN_EVERY, services, |services| async move {
            services.moderation.recheck_links().await
        });
        if let Some(webhook) = settings.screening.webhook.clone() {
            let both = (services.clone(), webhook);
            jobs.scheduled("webhook", WEBHOOK_EVERY, &both, |(services, url)| async move {
                services.moderation.announce_cases(&url).await
            });
        }
    }
    Ok(())
}
