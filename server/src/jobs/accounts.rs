//! The leading worker sends the mail, and repeats the audit log in its own.

use std::{sync::Arc, time::Duration};

use linkwren_services::{Services, audit::Relay};
use linkwren_store::{DependencyKind, Store};
use tokio::sync::Mutex;

use super::runner::Jobs;

const RELAY_EVERY: Duration = Duration::from_secs(1);
const MAIL_EVERY: Duration = Duration::from_secs(1);
const NOTES_EVERY: Duration = Duration::from_secs(5);

pub fn start(services: &Arc<Services>, store: &Store, jobs: &Jobs) {
    let relaying = (store.clone(), Arc::<Mutex<Relay>>::default());
    jobs.scheduled("audit relay", RELAY_EVERY, &relaying, |(store, relay)| async move {
        relay.lock().await.catch_up(&store).await
    });
    if services.config.mail.is_some() {
        let sending = (services.clone(), store.dependencies.register(DependencyKind::Mail, ""));
        jobs.scheduled("mail", MAIL_EVERY, &sending, |(services, dependency)| async move {
            services.mail.deliver(&dependency).await
        });
        jobs.scheduled("notes", NOTES_EVERY, services, |services| async move { services.mail.write_notes().await });
    }
}
