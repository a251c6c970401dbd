//! Putting events in the outbox. An installation without webhooks pays one look every quarter of a second.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use linkwren_domain::{
    ids::{DeliveryId, LinkId, WebhookId, WorkspaceId},
    links::Link,
    webhooks::EventType,
};

use super::endpoints::read_events;
use crate::db::{
    Conn, EventFormat, Lock, Result, Store, Tx,
    sql::{MOST_ROWS, Sql, Value, sql},
};

/// Whoever switches a webhook on waits this long, so that by then no process believes that there is none.
pub const WEBHOOKS_KNOWN_FOR: Duration = Duration::from_millis(250);
/// Of one webhook's deliveries. Clicks give way first.
const MOST_WAITING_BYTES: i64 = 256 << 20;
const MOST_WAITING_BYTES_FOR_CLICKS: i64 = 64 << 20;
const LINKS_AT_ONCE: usize = 512;

struct Subscription {
    webhook: WebhookId,
    owner: WorkspaceId,
    events: Vec<EventType>,
    waiting_bytes: i64,
}

struct Event<'a> {
    owner: WorkspaceId,
    kind: EventType,
    link: Option<LinkId>,
    data: &'a dyn Fn() -> String,
    /// How many it stands for.
    count: usize,
}

/// A link whose workspace asks for its clicks.
pub struct ClickOwner {
    pub link: LinkId,
    pub owner: WorkspaceId,
    pub host: String,
}

/// What is to be written for some events.
#[derive(Default)]
struct Outgoing {
    rows: Vec<[Value; 7]>,
    dropped: BTreeMap<WebhookId, usize>,
}

fn row(webhook: WebhookId, kind: &str, link: Option<LinkId>, data: String, is_due: bool) -> [Value; 7] {
    let (message, now) = (format!("msg_{:032x}", rand::random::<u128>()), Timestamp::now());
    [
        webhook.into(),
        message.into(),
        kind.into(),
        link.into(),
        data.len().into(),
        is_due.then_some(now).into(),
        data.into(),
    ]
}

fn insert(rows: impl IntoIterator<Item = [Value; 7]>) -> Sql {
    let mut insert = sql!(
        "INSERT INTO deliveries (created_at, webhook_id, message_id, event_type, link_id, bytes, due_at, data) VALUES "
    );
    let now = Timestamp::now();
    for (index, row) in rows.into_iter().enumerate() {
        insert.push(if index == 0 { "" } else { ", " }).list(std::iter::once(now.into()).chain(row));
    }
    insert
}

impl EventFormat {
    /// A link that is being deleted still has its destinations in memory.
    fn of(&self, link: &Link) -> String {
        let mut link = link.clone();
        if link.state.deleted {
            (link.state.routing, link.health) = (None, None);
        }
        (self.link_as_json)(link)
    }
}

impl Outgoing {
    fn add(&mut self, subscriptions: &[Subscription], Event { owner, kind, link, data, count }: Event<'_>) {
        let most = if kind == EventType::Clicked { MOST_WAITING_BYTES_FOR_CLICKS } else { MOST_WAITING_BYTES };
        for it in subscriptions.iter().filter(|it| it.owner == owner && it.events.contains(&kind)) {
            match it.waiting_bytes < most {
                true => self.rows.push(row(it.webhook, kind.as_str(), link, data(), true)),
                false => *self.dropped.entry(it.webhook).or_default() += count,
            }
        }
    }

    async fn write(self, tx: &mut Tx) -> Result<()> {
        let mut rows = self.rows.into_iter();
        while rows.len() > 0 {
            insert(rows.by_ref().take(MOST_ROWS)).run(tx).await?;
        }
        for (webhook, events) in self.dropped {
            tx.note_dropped(webhook, events as i64).await?;
        }
        Ok(())
    }
}

impl Store {
    /// Without it, no event is written.
    pub fn use_event_format(&self, format: EventFormat) {
        let _ = self.layout.event_format.set(format);
    }

    /// As far as this process last knew.
    pub fn had_webhooks(&self) -> bool {
        self.layout.has_webhooks.lock().is_some_and(|(_, has)| has)
    }
}

impl Conn {
    /// Whether any is on.
    pub async fn has_webhooks(&mut self) -> Result<bool> {
        let known = *self.layout.has_webhooks.lock();
        if let Some((_, has)) = known.filter(|(at, _)| at.elapsed() < WEBHOOKS_KNOWN_FOR) {
            return Ok(has);
        }
        let asked = Instant::now();
        let has = sql!("SELECT EXISTS (SELECT 1 FROM webhooks WHERE off_reason IS NULL)").scalar(self).await?;
        *self.layout.has_webhooks.lock() = Some((asked, has));
        Ok(has)
    }

    /// An account that has been shut out is told nothing.
    async fn subscriptions(&mut self, owners: BTreeSet<WorkspaceId>) -> Result<Vec<Subscription>> {
        if owners.is_empty() || !self.has_webhooks().await? {
            return Ok(Vec::new());
        }
        let mut query = sql!(
            "SELECT id, owner_id, events, waiting_bytes FROM webhooks w WHERE off_reason IS NULL
            AND NOT EXISTS (SELECT 1 FROM accounts a WHERE a.id = w.owner_id AND (a.deactivated OR a.suspended))
            AND owner_id IN "
        );
        query.list(owners);
        query
            .all(self, |row| {
                Ok(Subscription {
                    webhook: row.get("id")?,
                    owner: row.get("owner_id")?,
                    events: read_events(row)?,
                    waiting_bytes: row.get("waiting_bytes")?,
                })
            })
            .await
    }

    /// Those of these links whose clicks are asked for.
    pub async fn click_owners(&mut self, links: &[LinkId]) -> Result<Vec<ClickOwner>> {
        const ASKING: &str = "FROM webhooks WHERE off_reason IS NULL AND events LIKE '%link.clicked%'";
        let (layout, mut found) = (self.layout.clone(), Vec::new());
        let Some(format) = layout.event_format.get() else { return Ok(found) };
        if sql!(format!("SELECT COUNT(*) {ASKING}")).number(self).await? == 0 {
            return Ok(found);
        }
        for links in links.chunks(LINKS_AT_ONCE) {
            let mut query = sql!(
                "SELECT link_id, owner_id, COALESCE((SELECT host FROM domains d WHERE d.id = i.domain_id AND d.id <> 0), "
            );
            // The sum keeps the planner from walking all of an owner's links.
            query.bind(&*format.main_host).push(") AS host FROM listings i WHERE owner_id + 0 IN (SELECT owner_id ");
            let padded = links.iter().cycle().take(links.len().next_power_of_two());
            query.push(ASKING).push(") AND link_id IN ").list(padded.copied());
            let read = |row: &crate::db::Row| {
                Ok(ClickOwner { link: row.get("link_id")?, owner: row.get("owner_id")?, host: row.get("host")? })
            };
            found.extend(query.all(self, read).await?);
        }
        Ok(found)
    }
}

impl Tx {
    /// Each goes to the webhooks of a workspace, which is the link's own unless it has just left.
    pub(crate) async fn emit_to(&mut self, events: &[(WorkspaceId, EventType, &Link)]) -> Result<()> {
        let subscriptions = self.subscriptions(events.iter().map(|(owner, ..)| *owner).collect()).await?;
        let mut outgoing = Outgoing::default();
        if let Some(format) = self.layout.event_format.get().filter(|_| !subscriptions.is_empty()) {
            for &(owner, kind, link) in events {
                let data = &|| format.of(link);
                outgoing.add(&subscriptions, Event { owner, kind, link: Some(link.id), data, count: 1 });
            }
        }
        outgoing.write(self).await
    }

    pub async fn emit(&mut self, kind: EventType, links: &[&Link]) -> Result<()> {
        self.emit_to(&Vec::from_iter(links.iter().map(|link| (link.owner, kind, *link)))).await
    }

    /// `json` is a list of that many.
    pub async fn emit_clicks(&mut self, owner: WorkspaceId, json: &str, count: usize) -> Result<()> {
        let (subscriptions, mut outgoing) = (self.subscriptions([owner].into()).await?, Outgoing::default());
        let kind = EventType::Clicked;
        outgoing.add(&subscriptions, Event { owner, kind, link: None, data: &|| json.to_owned(), count });
        outgoing.write(self).await
    }

    /// For one webhook, whatever it has asked for. One that is not due is for the caller to send.
    pub async fn add_delivery(
        &mut self,
        webhook: WebhookId,
        kind: &str,
        data: String,
        is_due: bool,
    ) -> Result<DeliveryId> {
        let mut insert = insert([row(webhook, kind, None, data, is_due)]);
        insert.push(" RETURNING id");
        insert.scalar(self).await
    }

    /// Its deliveries then show it as it is, deleted. A workspace that it has left may not see that, and loses them.
    pub(crate) async fn erase_from_deliveries(&mut self, link: &Link) -> Result<()> {
        let Some(data) = self.layout.event_format.get().map(|format| format.of(link)) else { return Ok(()) };
        if sql!("SELECT COUNT(*) FROM deliveries WHERE link_id = $1", link.id).number(self).await? == 0 {
            return Ok(());
        }
        self.lock(Lock::Deliveries).await?;
        let of_others = "DELETE FROM deliveries WHERE link_id = $1 AND webhook_id NOT IN (SELECT id FROM webhooks WHERE owner_id = $2)";
        sql!(of_others, link.id, link.owner).run(self).await?;
        let erase =
            "UPDATE deliveries SET bytes = $2, data = $3, reply = CASE WHEN status IS NULL THEN reply ELSE '' END
            WHERE link_id = $1";
        sql!(erase, link.id, data.len(), data).run(self).await.map(drop)
    }
}
