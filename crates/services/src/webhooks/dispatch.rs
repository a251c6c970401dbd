//! Working off the outbox. Each endpoint has a task of its own, so that none waits for another.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Result,
    ids::WebhookId,
    urls::encode_segment,
    webhooks::{Attempt, Delivery, Webhook},
};
use linkwren_store::{Dependency, Lock, Tx};
use tokio::task::{Id, JoinSet};
use url::Url;

use super::{Secret, Webhooks, log, send::Recipient};
use crate::{
    audit::AuditContext,
    mail::{Kind, Letter, queue},
    outbound::Target,
};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// That are served at once. They take turns, and those that are failing get only half the places.
const MOST_ENDPOINTS: usize = 200;
const MOST_WAITING: usize = 20_000;
/// Deliveries to one endpoint that are under way together.
const AT_ONCE: usize = 8;
/// After so long, an endpoint gives its place to any that are waiting for one.
const STINT: SignedDuration = SignedDuration::from_secs(10);
/// In seconds, after each failure. Together they are a little over a day.
const RETRIES: [i64; 12] = [5, 20, 120, 600, 1800, 3600, 7200, 10_800, 14_400, 18_000, 18_000, 18_000];
const MODERATION_RETRY: SignedDuration = SignedDuration::from_secs(5);
const OFF_AFTER: SignedDuration = SignedDuration::from_hours(24);
/// So that a day on which this server was down does not count against the endpoint.
const OFF_AFTER_ATTEMPTS: i64 = 3;
const GONE: Option<i64> = Some(410);

/// The operator's own endpoint. It is tried for as long as it takes, and never switched off.
#[derive(Clone)]
pub struct ModerationWebhook {
    pub url: Url,
    pub secret: Option<Secret>,
    pub dependency: Dependency,
}

fn next_try(delivery: &Delivery, attempt: &Attempt) -> Option<Timestamp> {
    let wait = match delivery.webhook {
        _ if attempt.is_success() => None,
        WebhookId::MODERATION => Some(MODERATION_RETRY),
        _ => RETRIES.get(delivery.attempts as usize).copied().map(SignedDuration::from_secs),
    };
    Some(Timestamp::now() + wait?)
}

fn why_off(webhook: &Webhook, tried: &[(Delivery, Attempt)]) -> Option<String> {
    let has_had_its_day = webhook.failing_since.is_some_and(|since| since + OFF_AFTER <= Timestamp::now());
    tried.iter().find_map(|(delivery, attempt)| match attempt.status {
        GONE => Some("It answered 410 Gone.".to_owned()),
        _ => (has_had_its_day && delivery.attempts >= OFF_AFTER_ATTEMPTS)
            .then(|| format!("It took nothing for a day. At the last try, {}.", attempt.in_words())),
    })
}

impl Webhooks {
    /// It ends only by failing. Dropping it ends the deliveries that are under way, which are then sent again.
    pub async fn dispatch(self: Arc<Self>, moderation: Option<ModerationWebhook>) -> Result<()> {
        let (mut tasks, mut busy) = (JoinSet::new(), HashMap::<Id, WebhookId>::new());
        let mut last_begun = HashMap::<WebhookId, Instant>::new();
        loop {
            while let Some(ended) = tasks.try_join_next_with_id() {
                busy.remove(&ended.map_or_else(|crash| crash.id(), |(task, _)| task));
            }
            let mut waiting = self.store.read().await?.webhooks_with_work(MOST_WAITING).await?;
            last_begun = waiting.iter().filter_map(|(id, _)| Some((*id, *last_begun.get(id)?))).collect();
            waiting.sort_by_key(|(id, is_failing)| (*is_failing, last_begun.get(id).copied()));
            for (id, is_failing) in waiting {
                let places = if is_failing { MOST_ENDPOINTS / 2 } else { MOST_ENDPOINTS };
                if (busy.len() < places || id == WebhookId::MODERATION) && !busy.values().any(|other| *other == id) {
                    busy.insert(tasks.spawn(self.clone().work_on(id, moderation.clone())).id(), id);
                    last_begun.insert(id, Instant::now());
                }
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// A database failure is in the log already, and the next look tries again.
    async fn work_on(self: Arc<Self>, id: WebhookId, moderation: Option<ModerationWebhook>) -> Result<()> {
        let until = Timestamp::now() + STINT;
        while Timestamp::now() < until {
            let goes_on = match (id, &moderation) {
                (WebhookId::MODERATION, Some(moderation)) => self.announce(moderation).await?,
                _ => self.deliver(id).await?,
            };
            if !goes_on {
                break;
            }
        }
        Ok(())
    }

    /// Of one link's events, only the oldest, so that they arrive in order while the endpoint is well.
    async fn try_due(&self, id: WebhookId, recipient: &Recipient, at_once: usize) -> Result<Vec<(Delivery, Attempt)>> {
        let (mut due, mut links) = (self.store.read().await?.due_deliveries(id, at_once).await?, HashSet::new());
        due.retain(|delivery| delivery.link.is_none_or(|link| links.insert(link)));
        let attempts = join_all(due.iter().map(|delivery| recipient.attempt(&self.outbound, delivery))).await;
        Ok(std::iter::zip(due, attempts).collect())
    }

    async fn record(mut tx: Tx, id: WebhookId, tried: &[(Delivery, Attempt)]) -> Result<()> {
        for (delivery, attempt) in tried {
            tx.record_attempt(delivery.id, attempt, next_try(delivery, attempt), true).await?;
        }
        tx.trim_deliveries(id).await?;
        Ok(tx.commit().await?)
    }

    /// One round. Returns whether the endpoint took anything.
    async fn deliver(&self, id: WebhookId) -> Result<bool> {
        let endpoint = self.store.read().await?.endpoint(id).await?;
        let Some(endpoint) = endpoint.filter(|it| it.webhook.off_reason.is_none()) else { return Ok(false) };
        let recipient = Recipient::from(endpoint);
        let tried = self.try_due(id, &recipient, AT_ONCE).await?;
        if tried.is_empty() {
            return Ok(false);
        }
        let (mut tx, has_taken) =
            (self.store.begin_with(Lock::Deliveries).await?, tried.iter().any(|(_, attempt)| attempt.is_success()));
        // What the old address answered says nothing of a new one.
        let Some(endpoint) = tx.endpoint(id).await?.filter(|it| has_taken || it.webhook.url == recipient.url) else {
            return Ok(false);
        };
        tx.set_failing(id, !has_taken).await?;
        if let Some(reason) = why_off(&endpoint.webhook, &tried).filter(|_| !has_taken) {
            self.switch_off(&mut tx, endpoint.webhook, reason).await?;
        }
        Self::record(tx, id, &tried).await.map(|()| has_taken)
    }

    async fn announce(&self, ModerationWebhook { url, secret, dependency }: &ModerationWebhook) -> Result<bool> {
        let secrets = secret.iter().map(|secret| secret.0.clone()).collect();
        let recipient = Recipient { url: url.to_string(), target: Target::ConfiguredNoRedirects, secrets };
        let tried = self.try_due(WebhookId::MODERATION, &recipient, 1).await?;
        let Some((_, attempt)) = tried.first() else { return Ok(false) };
        if let Err(cause) = dependency.record(attempt.is_success().then_some(()).ok_or(attempt.in_words())) {
            tracing::warn!(cause, "the moderation webhook failed, and will be tried again");
        }
        Self::record(self.store.begin_with(Lock::Deliveries).await?, WebhookId::MODERATION, &tried)
            .await
            .map(|()| attempt.is_success())
    }

    async fn switch_off(&self, tx: &mut Tx, webhook: Webhook, reason: String) -> Result<()> {
        tx.save_webhook(&Webhook { off_reason: Some(reason.clone()), ..webhook.clone() }).await?;
        log(tx, AuditContext::new("Linkwren", &reason), "switched off the webhook to", &webhook).await?;
        let team = tx.workspace(webhook.owner).await?.filter(|workspace| workspace.id.is_team());
        let place = team.map(|team| format!("/w/{}", encode_segment(&team.name))).unwrap_or_default();
        let advice = "It is told of nothing that happens until you switch it on again.".to_owned();
        let letter = Letter::new(format!("The webhook to {} was switched off", webhook.host()), [reason, advice])
            .leading_to(
                "Open the webhook",
                self.config.urls.dashboard_url(&format!("{place}/webhooks/{}", webhook.id)),
            );
        for owner in tx.owners_of(webhook.owner).await?.iter().filter(|it| it.has_trusted_address() && !it.deactivated)
        {
            queue(tx, &self.config, Kind::WebhookOff, &owner.email, &letter).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delivery_is_retried_for_a_day() {
        assert!(RETRIES.iter().sum::<i64>() > OFF_AFTER.as_secs());
    }
}
