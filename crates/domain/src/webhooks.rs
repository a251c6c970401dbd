//! Endpoints that are told what happens to a workspace's links.

use jiff::Timestamp;

use crate::ids::{DeliveryId, LinkId, WebhookId, WorkspaceId};

crate::named_enum! {
    /// What a webhook can ask to be told of.
    pub enum EventType {
        Created = "link.created",
        Updated = "link.updated",
        Deleted = "link.deleted",
        Moderated = "link.moderated",
        Broken = "link.broken",
        Clicked = "link.clicked",
    }
}

#[derive(Clone, Debug)]
pub struct Webhook {
    pub id: WebhookId,
    pub owner: WorkspaceId,
    pub url: String,
    pub events: Vec<EventType>,
    pub created_at: Timestamp,
    /// Why it is switched off, if it is.
    pub off_reason: Option<String>,
    /// Since the last delivery that it took.
    pub failing_since: Option<Timestamp>,
    /// Events that were given up because too much was waiting.
    pub dropped: i64,
}

impl Webhook {
    /// For logs and mail. The rest of an address may be a secret.
    pub fn host(&self) -> String {
        url::Url::parse(&self.url).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or_default()
    }
}

/// One try at a delivery.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub at: Timestamp,
    /// `None` if there was no answer.
    pub status: Option<i64>,
    /// The start of the answer, or why there was none.
    pub reply: String,
}

impl Attempt {
    pub fn is_success(&self) -> bool {
        matches!(self.status, Some(200..300))
    }

    /// Without a capital or a full stop.
    pub fn in_words(&self) -> String {
        self.status.map_or_else(|| self.reply.clone(), |status| format!("it answered {status}"))
    }
}

crate::named_enum! {
    pub enum DeliveryState {
        Pending = "pending",
        Delivered = "delivered",
        Failed = "failed",
    }
}

#[derive(Clone, Debug)]
pub struct Delivery {
    pub id: DeliveryId,
    pub webhook: WebhookId,
    /// Its `webhook-id`, which is the same at each attempt.
    pub message_id: String,
    /// An [`EventType`], or that of a test or a case.
    pub event_type: String,
    pub link: Option<LinkId>,
    /// JSON.
    pub data: String,
    pub created_at: Timestamp,
    /// `None` once it is done with.
    pub due_at: Option<Timestamp>,
    pub attempts: i64,
    pub last_attempt: Option<Attempt>,
}

impl Delivery {
    pub fn state(&self) -> DeliveryState {
        match &self.last_attempt {
            _ if self.due_at.is_some() => DeliveryState::Pending,
            Some(attempt) if attempt.is_success() => DeliveryState::Delivered,
            _ => DeliveryState::Failed,
        }
    }

    /// The moderation webhook's is its data alone, as chat services read that.
    pub fn body(&self) -> String {
        match self.webhook {
            WebhookId::MODERATION => self.data.clone(),
            _ => format!(r#"{{"type":"{}","timestamp":"{}","data":{}}}"#, self.event_type, self.created_at, self.data),
        }
    }
}
