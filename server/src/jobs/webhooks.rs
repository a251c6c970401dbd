//! The leading worker delivers to webhooks.

use std::{sync::Arc, time::Duration};

use linkwren_services::{Services, webhooks::ModerationWebhook};
use linkwren_store::{DependencyKind, Store};

use super::runner::Jobs;
use crate::settings::Settings;

const RESTART_AFTER: Duration = Duration::from_secs(1);
const CASES_EVERY: Duration = Duration::from_secs(1);
const MEASURE_EVERY: Duration = Duration::from_secs(5);

pub fn start(settings: &Settings, services: &Arc<Services>, store: &Store, jobs: &Jobs) {
    let moderation = settings.screening.webhook.clone().map(|url| ModerationWebhook {
        url,
        secret: settings.screening.webhook_secret.clone(),
        dependency: store.dependencies.register(DependencyKind::Webhook, ""),
    });
    if moderation.is_some() {
        jobs.scheduled("new cases", CASES_EVERY, services, |services| async move {
            services.moderation.announce_cases().await
        });
    }
    jobs.scheduled("webhooks", RESTART_AFTER, &(services.webhooks.clone(), moderation), |(webhooks, moderation)| {
        webhooks.dispatch(moderation)
    });
    jobs.scheduled("webhook backlogs", MEASURE_EVERY, store, |store| async move { store.measure_backlogs().await });
}
