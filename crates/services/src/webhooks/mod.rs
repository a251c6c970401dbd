//! Webhooks: the endpoints of a workspace, and the deliveries to them, which follow Standard Webhooks.

mod deliveries;
mod dispatch;
mod send;

use std::sync::Arc;

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    audit::Topic,
    ids::{AccountId, WebhookId},
    links::Destination,
    webhooks::{EventType, Webhook},
};
use linkwren_store::{Conn, Endpoint, Lock, Store, Tx, WEBHOOKS_KNOWN_FOR};

pub use self::{
    dispatch::ModerationWebhook,
    send::{Secret, TEST_EVENT},
};
use crate::{
    access::{Action, Resource, authorize, can, key_in_use, require_scope, require_session_live},
    audit::AuditContext,
    config::Config,
    disk_space::require_space,
    outbound::Outbound,
    rate_limit::{MINUTE, RateLimit},
};

pub const MAX_WEBHOOKS: usize = 10;
const MAX_URL: usize = 2000;
const ACTIONS_PER_MINUTE: u32 = 30;

pub struct Webhooks {
    store: Store,
    config: Arc<Config>,
    outbound: Arc<Outbound>,
    /// Changes, and deliveries that are sent by hand.
    limit: RateLimit<AccountId>,
}

/// `None` leaves a field as it is.
#[derive(Default)]
pub struct WebhookInput {
    pub url: Option<String>,
    pub events: Option<Vec<EventType>>,
    pub enabled: Option<bool>,
}

/// What the actor may not even see is refused in the same words as what does not exist.
async fn find(conn: &mut Conn, actor: &Actor, id: WebhookId) -> Result<Endpoint> {
    require_scope(actor, Action::ManageWebhooks)?;
    let is_visible = |it: &Endpoint| can(actor, Action::ListLinks, Resource::Workspace(it.webhook.owner));
    let endpoint =
        conn.endpoint(id).await?.filter(is_visible).ok_or_else(|| Error::not_found("You have no such webhook."))?;
    authorize(actor, Action::ManageWebhooks, Resource::Workspace(endpoint.webhook.owner)).map(|()| endpoint)
}

async fn log(tx: &mut Tx, audit: AuditContext<'_>, deed: &str, webhook: &Webhook) -> Result<()> {
    audit.about(Topic::Webhook).within(webhook.owner).record(tx, deed, &webhook.host()).await
}

fn parse_events(mut events: Vec<EventType>) -> Result<Vec<EventType>> {
    events.sort_unstable();
    events.dedup();
    if events.is_empty() { Err(Error::invalid("events", "Choose at least one event.")) } else { Ok(events) }
}

impl Webhooks {
    pub(crate) fn new(store: Store, config: Arc<Config>, outbound: Arc<Outbound>) -> Self {
        let cause = format!("You can change or try webhooks {ACTIONS_PER_MINUTE} times a minute.");
        let limit = RateLimit::new(&store, ACTIONS_PER_MINUTE, MINUTE, cause).named("webhooks");
        Self { store, config, outbound, limit }
    }

    async fn parse_url(&self, typed: &str) -> Result<String> {
        let refuse = |rule: &str| Error::invalid("url", rule);
        let url = Destination::parse(typed).map_err(|_| {
            refuse("Give a whole address that starts with https:// or http://, and has no user name or password in it.")
        })?;
        if url.as_str().len() > MAX_URL {
            return Err(refuse(&format!("The address has at most {MAX_URL} characters.")));
        }
        if self.outbound.refuses(url.url()).await {
            return Err(refuse("This address is not public. The operator can allow its network with outbound_allow."));
        }
        Ok(url.as_str().to_owned())
    }

    /// Those of the actor's workspace.
    pub async fn list(&self, actor: &Actor) -> Result<Vec<Webhook>> {
        authorize(actor, Action::ManageWebhooks, Resource::Workspace(actor.workspace.id))?;
        Ok(self.store.read().await?.webhooks(actor.workspace.id).await?)
    }

    pub async fn get(&self, actor: &Actor, id: WebhookId) -> Result<Webhook> {
        Ok(find(&mut self.store.read().await?, actor, id).await?.webhook)
    }

    /// It is told of all that happens once this has returned. Its secret cannot be read again.
    pub async fn add(&self, actor: &Actor, url: &str, events: Vec<EventType>) -> Result<(Webhook, Secret)> {
        let owner = actor.workspace.id;
        authorize(actor, Action::ManageWebhooks, Resource::Workspace(owner))?;
        actor.workspace.require_open()?;
        self.limit.check_rate(&actor.id).await?;
        let (url, events, secret) = (self.parse_url(url).await?, parse_events(events)?, Secret::generate());
        require_space(&self.store)?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        require_session_live(&mut tx, actor).await?;
        key_in_use(&mut tx, actor).await?;
        tx.workspace(owner).await?.ok_or_else(|| Error::not_found("This workspace has been deleted."))?;
        if tx.webhooks(owner).await?.len() >= MAX_WEBHOOKS {
            return Err(Error::conflict(format!("A workspace has at most {MAX_WEBHOOKS} webhooks. Delete one first.")));
        }
        let id = tx.insert_webhook(owner, &url, &events, &secret.0).await?;
        let webhook = find(&mut tx, actor, id).await?.webhook;
        log(&mut tx, AuditContext::by(actor, ""), "added a webhook to", &webhook).await?;
        tx.commit().await?;
        tokio::time::sleep(WEBHOOKS_KNOWN_FOR).await;
        Ok((webhook, secret))
    }

    async fn begin_changing(&self, actor: &Actor, id: WebhookId) -> Result<(Tx, Webhook)> {
        self.get(actor, id).await?;
        self.limit.check_rate(&actor.id).await?;
        let mut tx = self.store.begin_with(Lock::Deliveries).await?;
        let webhook = find(&mut tx, actor, id).await?.webhook;
        Ok((tx, webhook))
    }

    /// With another address, or once it is on again, what has been waiting is tried at once.
    pub async fn update(&self, actor: &Actor, id: WebhookId, input: WebhookInput) -> Result<Webhook> {
        // Only someone who may change it can have an address looked up.
        self.get(actor, id).await?;
        let url = if let Some(url) = &input.url { Some(self.parse_url(url).await?) } else { None };
        let events = input.events.map(parse_events).transpose()?;
        let (mut tx, old) = self.begin_changing(actor, id).await?;
        let off_reason = match input.enabled {
            Some(true) => None,
            Some(false) => old.off_reason.clone().or(Some(format!("{} switched it off.", actor.name))),
            None => old.off_reason.clone(),
        };
        let (url, events) = (url.unwrap_or(old.url.clone()), events.unwrap_or(old.events.clone()));
        let deed = match (&old.off_reason, &off_reason) {
            (None, Some(_)) => "switched off the webhook to",
            (Some(_), None) => "switched on the webhook to",
            _ if (&url, &events) != (&old.url, &old.events) => "changed the webhook to",
            _ => return Ok(old),
        };
        let is_afresh = url != old.url || (old.off_reason.is_some() && off_reason.is_none());
        let new = Webhook { url, events, off_reason, failing_since: old.failing_since.filter(|_| !is_afresh), ..old };
        tx.save_webhook(&new).await?;
        if is_afresh {
            tx.hasten_deliveries(id).await?;
        }
        log(&mut tx, AuditContext::by(actor, ""), deed, &new).await?;
        tx.commit().await?;
        tokio::time::sleep(WEBHOOKS_KNOWN_FOR).await;
        Ok(new)
    }

    /// For a day, deliveries are signed with the one before it too.
    pub async fn rotate_secret(&self, actor: &Actor, id: WebhookId) -> Result<(Webhook, Secret)> {
        let ((mut tx, webhook), secret) = (self.begin_changing(actor, id).await?, Secret::generate());
        tx.rotate_secret(id, &secret.0).await?;
        log(&mut tx, AuditContext::by(actor, ""), "rotated the secret of the webhook to", &webhook).await?;
        tx.commit().await?;
        Ok((webhook, secret))
    }

    /// With its deliveries, sent or not.
    pub async fn delete(&self, actor: &Actor, id: WebhookId) -> Result<Webhook> {
        let (mut tx, webhook) = self.begin_changing(actor, id).await?;
        tx.delete_webhook(id).await?;
        log(&mut tx, AuditContext::by(actor, ""), "deleted the webhook to", &webhook).await?;
        tx.commit().await?;
        Ok(webhook)
    }
}
