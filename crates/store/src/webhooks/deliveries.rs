//! The outbox, as the worker and a webhook's page read it.

use jiff::Timestamp;
use linkwren_domain::{
    ids::{DeliveryId, WebhookId},
    webhooks::{Attempt, Delivery},
};

use crate::db::{Conn, Result, Row, Store, Tx, sql::sql};

/// Of one webhook's deliveries that are done with: those that it took, and again those that it did not.
const DONE_KEPT: usize = 200;

fn delivery(row: &Row) -> Result<Delivery> {
    let (status, reply): (Option<i64>, Option<String>) = (row.get("status")?, row.get("reply")?);
    let tried_at: Option<Timestamp> = row.get("tried_at")?;
    Ok(Delivery {
        id: row.get("id")?,
        webhook: row.get("webhook_id")?,
        message_id: row.get("message_id")?,
        event_type: row.get("event_type")?,
        link: row.get("link_id")?,
        data: row.get("data")?,
        created_at: row.get("created_at")?,
        due_at: row.get("due_at")?,
        attempts: row.get("attempts")?,
        last_attempt: tried_at.map(|at| Attempt { at, status, reply: reply.unwrap_or_default() }),
    })
}

impl Conn {
    /// Those that are on and have something due, each with whether it is failing.
    pub async fn webhooks_with_work(&mut self, limit: usize) -> Result<Vec<(WebhookId, bool)>> {
        let query = "SELECT id, is_failing FROM (SELECT id, failing_since IS NOT NULL AS is_failing FROM webhooks
                WHERE off_reason IS NULL UNION ALL SELECT 0, FALSE) AS w
            WHERE (SELECT MIN(due_at) FROM deliveries d WHERE d.webhook_id = w.id AND due_at IS NOT NULL) <= $1
            ORDER BY is_failing, id LIMIT $2";
        sql!(query, Timestamp::now(), limit).all(self, |row| Ok((row.get("id")?, row.get("is_failing")?))).await
    }

    pub async fn due_deliveries(&mut self, webhook: WebhookId, limit: usize) -> Result<Vec<Delivery>> {
        let query = "SELECT * FROM deliveries WHERE webhook_id = $1 AND due_at <= $2 ORDER BY due_at, id LIMIT $3";
        sql!(query, webhook, Timestamp::now(), limit).all(self, delivery).await
    }

    pub async fn count_pending(&mut self, webhook: WebhookId) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM deliveries WHERE webhook_id = $1 AND due_at IS NOT NULL", webhook).number(self).await
    }

    /// The newest first.
    pub async fn deliveries(&mut self, webhook: WebhookId, before: DeliveryId, limit: usize) -> Result<Vec<Delivery>> {
        let query = "SELECT * FROM deliveries WHERE webhook_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
        sql!(query, webhook, before, limit).all(self, delivery).await
    }

    pub async fn delivery(&mut self, webhook: WebhookId, id: DeliveryId) -> Result<Option<Delivery>> {
        sql!("SELECT * FROM deliveries WHERE webhook_id = $1 AND id = $2", webhook, id).optional(self, delivery).await
    }
}

impl Tx {
    pub(super) async fn note_dropped(&mut self, webhook: WebhookId, events: i64) -> Result<()> {
        sql!("INSERT INTO dropped_events (webhook_id, events) VALUES ($1, $2)", webhook, events)
            .run(self)
            .await
            .map(drop)
    }

    /// Under [`crate::Lock::Deliveries`]. A delivery that is done with never becomes due again.
    pub async fn record_attempt(
        &mut self,
        id: DeliveryId,
        attempt: &Attempt,
        due_at: Option<Timestamp>,
        counts: bool,
    ) -> Result<()> {
        let update = "UPDATE deliveries SET attempts = attempts + $6, tried_at = $2, status = $3, reply = $4,
            due_at = CASE WHEN due_at IS NOT NULL THEN $5 END WHERE id = $1";
        sql!(update, id, attempt.at, attempt.status, &*attempt.reply, due_at, i64::from(counts))
            .run(self)
            .await
            .map(drop)
    }

    /// Forgets the oldest of those that are done with. The moderation webhook has no page, and keeps none.
    pub async fn trim_deliveries(&mut self, webhook: WebhookId) -> Result<()> {
        let kept = if webhook == WebhookId::MODERATION { 0 } else { DONE_KEPT };
        let trim = "DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries WHERE webhook_id = $1 AND due_at IS NULL
            AND tried_at IS NOT NULL AND (COALESCE(status, 0) / 100 = 2) = $2 ORDER BY tried_at DESC LIMIT 1000 OFFSET $3)";
        for were_taken in [true, false] {
            sql!(trim, webhook, were_taken, kept).run(self).await?;
        }
        Ok(())
    }

    /// For an address that has been mended.
    pub async fn hasten_deliveries(&mut self, webhook: WebhookId) -> Result<()> {
        sql!("UPDATE deliveries SET due_at = $2 WHERE webhook_id = $1 AND due_at > $2", webhook, Timestamp::now())
            .run(self)
            .await
            .map(drop)
    }
}

impl Store {
    /// Tells those who write events how much is waiting, and adds up what they have dropped.
    pub async fn measure_backlogs(&self) -> Result<()> {
        let measure = "SELECT id, bytes FROM (SELECT id, waiting_bytes, (SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT)
                FROM deliveries d WHERE d.webhook_id = w.id AND due_at IS NOT NULL) AS bytes FROM webhooks w) AS measured
            WHERE bytes / 1048576 <> waiting_bytes / 1048576";
        let mut conn = self.read().await?;
        if !conn.has_webhooks().await? {
            return Ok(());
        }
        let changed: Vec<(WebhookId, i64)> =
            sql!(measure).all(&mut conn, |row| Ok((row.get("id")?, row.get("bytes")?))).await?;
        let scattered = "SELECT webhook_id FROM dropped_events GROUP BY webhook_id HAVING COUNT(*) > 1";
        let scattered: Vec<WebhookId> = sql!(scattered).scalars(&mut conn).await?;
        drop(conn);
        for (webhook, bytes) in changed {
            let mut tx = self.begin().await?;
            sql!("UPDATE webhooks SET waiting_bytes = $2 WHERE id = $1", webhook, bytes).run(&mut tx).await?;
            tx.commit().await?;
        }
        for webhook in scattered {
            let mut tx = self.begin().await?;
            let take = sql!("DELETE FROM dropped_events WHERE webhook_id = $1 RETURNING events", webhook);
            let sum: i64 = take.scalars::<i64>(&mut tx).await?.into_iter().sum();
            tx.note_dropped(webhook, sum).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
