//! A webhook's deliveries, as its owners read them and send them by hand.

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::{DeliveryId, WebhookId},
    paging::Paged,
    webhooks::Delivery,
};
use linkwren_store::{Endpoint, Lock};
use serde_json::json;

use super::{TEST_EVENT, Webhooks, find, send::Recipient};
use crate::{
    outbound::Target,
    paging::{id_cursor, page_size},
};

/// A list of clicks takes over 100 kB.
const MAX_PAGE: usize = 100;

fn no_such_delivery() -> Error {
    Error::not_found("This webhook has no such delivery. Only the latest are kept.")
}

impl From<Endpoint> for Recipient {
    fn from(Endpoint { webhook, secrets }: Endpoint) -> Self {
        Self { url: webhook.url, target: Target::Untrusted, secrets }
    }
}

impl Webhooks {
    /// The newest first.
    pub async fn deliveries(
        &self,
        actor: &Actor,
        id: WebhookId,
        cursor: &str,
        limit: Option<u32>,
    ) -> Result<Paged<Delivery>> {
        let mut conn = self.store.read().await?;
        find(&mut conn, actor, id).await?;
        let before = id_cursor(cursor)?.unwrap_or(DeliveryId(i64::MAX));
        let limit = page_size(limit)?.min(MAX_PAGE);
        Ok(Paged::from_overfetch(conn.deliveries(id, before, limit + 1).await?, limit, |last| last.id.to_string()))
    }

    pub async fn count_pending(&self, actor: &Actor, id: WebhookId) -> Result<i64> {
        let mut conn = self.store.read().await?;
        find(&mut conn, actor, id).await?;
        Ok(conn.count_pending(id).await?)
    }

    /// Sends one of the earlier deliveries again under its own id, or else a test, and waits for the answer. A failure
    /// leaves the retries as they were.
    pub async fn send_now(&self, actor: &Actor, id: WebhookId, earlier: Option<DeliveryId>) -> Result<Delivery> {
        let endpoint = find(&mut self.store.read().await?, actor, id).await?;
        self.limit.check_rate(&actor.id).await?;
        let mut tx = self.store.begin().await?;
        let delivery = match earlier {
            Some(delivery) => delivery,
            None => tx.add_delivery(id, TEST_EVENT, json!({"webhook": id}).to_string(), false).await?,
        };
        let delivery = tx.delivery(id, delivery).await?.ok_or_else(no_such_delivery)?;
        tx.commit().await?;

        let attempt = Recipient::from(endpoint).attempt(&self.outbound, &delivery).await;
        let due_at = delivery.due_at.filter(|_| !attempt.is_success());
        let (mut tx, counts) = (self.store.begin_with(Lock::Deliveries).await?, due_at.is_none());
        if attempt.is_success() {
            tx.set_failing(id, false).await?;
        }
        tx.record_attempt(delivery.id, &attempt, due_at, counts).await?;
        tx.trim_deliveries(id).await?;
        tx.commit().await?;
        Ok(Delivery {
            attempts: delivery.attempts + i64::from(counts),
            due_at,
            last_attempt: Some(attempt),
            ..delivery
        })
    }
}
