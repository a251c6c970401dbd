use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    ids::{WebhookId, WorkspaceId},
    webhooks::{EventType, Webhook},
};

use crate::db::{Conn, Lock, Result, Row, Tx, corrupt, sql::sql};

const FORMER_SECRET_LASTS: SignedDuration = SignedDuration::from_hours(24);
const SELECT: &str = "SELECT w.*,
    (SELECT CAST(COALESCE(SUM(events), 0) AS BIGINT) FROM dropped_events d WHERE d.webhook_id = w.id) AS dropped
    FROM webhooks w ";

/// A webhook, with what signs its deliveries now.
pub struct Endpoint {
    pub webhook: Webhook,
    pub secrets: Vec<Vec<u8>>,
}

pub(super) fn read_events(row: &Row) -> Result<Vec<EventType>> {
    row.get::<String>("events")?.split(' ').map(|name| name.parse().map_err(corrupt)).collect()
}

fn webhook(row: &Row) -> Result<Webhook> {
    Ok(Webhook {
        id: row.get("id")?,
        owner: row.get("owner_id")?,
        url: row.get("url")?,
        events: read_events(row)?,
        created_at: row.get("created_at")?,
        off_reason: row.get("off_reason")?,
        failing_since: row.get("failing_since")?,
        dropped: row.get("dropped")?,
    })
}

fn endpoint(row: &Row) -> Result<Endpoint> {
    let is_recent = |at: Timestamp| at.duration_until(Timestamp::now()) < FORMER_SECRET_LASTS;
    let former: Option<Vec<u8>> = if row.get::<Option<Timestamp>>("rotated_at")?.is_some_and(is_recent) {
        row.get("former_secret")?
    } else {
        None
    };
    Ok(Endpoint { webhook: webhook(row)?, secrets: std::iter::once(row.get("secret")?).chain(former).collect() })
}

fn names(events: &[EventType]) -> String {
    Vec::from_iter(events.iter().map(|event| event.as_str())).join(" ")
}

impl Conn {
    /// The oldest first. A workspace has only a few.
    pub async fn webhooks(&mut self, owner: WorkspaceId) -> Result<Vec<Webhook>> {
        let mut query = sql!(SELECT, owner);
        query.push("WHERE owner_id = $1 ORDER BY id");
        query.all(self, webhook).await
    }

    pub async fn endpoint(&mut self, id: WebhookId) -> Result<Option<Endpoint>> {
        let mut query = sql!(SELECT, id);
        query.push("WHERE id = $1");
        query.optional(self, endpoint).await
    }
}

impl Tx {
    pub async fn insert_webhook(
        &mut self,
        owner: WorkspaceId,
        url: &str,
        events: &[EventType],
        secret: &[u8],
    ) -> Result<WebhookId> {
        let insert =
            "INSERT INTO webhooks (owner_id, url, events, secret, created_at) VALUES ($1, $2, $3, $4, $5) RETURNING id";
        sql!(insert, owner, url, names(events), secret, Timestamp::now()).scalar(self).await
    }

    /// Its address, its events and its state.
    pub async fn save_webhook(
        &mut self,
        Webhook { id, url, events, off_reason, failing_since, .. }: &Webhook,
    ) -> Result<()> {
        let update = "UPDATE webhooks SET url = $2, events = $3, off_reason = $4, failing_since = $5 WHERE id = $1";
        sql!(update, *id, url.as_str(), names(events), off_reason.as_deref(), *failing_since).run(self).await.map(drop)
    }

    /// An earlier time stays.
    pub async fn set_failing(&mut self, id: WebhookId, is_failing: bool) -> Result<()> {
        let update = "UPDATE webhooks SET failing_since = $2 WHERE id = $1 AND (failing_since IS NULL) = $3";
        sql!(update, id, is_failing.then(Timestamp::now), is_failing).run(self).await.map(drop)
    }

    pub async fn rotate_secret(&mut self, id: WebhookId, secret: &[u8]) -> Result<()> {
        let update = "UPDATE webhooks SET former_secret = secret, secret = $2, rotated_at = $3 WHERE id = $1";
        sql!(update, id, secret, Timestamp::now()).run(self).await.map(drop)
    }

    pub async fn delete_webhooks_of(&mut self, owner: WorkspaceId) -> Result<()> {
        for webhook in self.webhooks(owner).await? {
            self.delete_webhook(webhook.id).await?;
        }
        Ok(())
    }

    pub async fn delete_webhook(&mut self, id: WebhookId) -> Result<()> {
        self.lock(Lock::Deliveries).await?;
        for statement in [
            "DELETE FROM webhooks WHERE id = $1",
            "DELETE FROM deliveries WHERE webhook_id = $1",
            "DELETE FROM dropped_events WHERE webhook_id = $1",
        ] {
            sql!(statement, id).run(self).await?;
        }
        Ok(())
    }
}
