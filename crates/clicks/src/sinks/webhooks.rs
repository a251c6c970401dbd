//! Clicks for the workspaces that ask for them, without anything that tells one visitor from another.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use linkwren_domain::{
    analytics::Dimension,
    ids::{LinkId, WorkspaceId},
};
use linkwren_store::{ClickOwner, Store};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{sync::Notify, time::sleep};

use crate::{
    classify::{Classifier, Visitor, read_agent},
    drops::{DropReason, Drops},
    error::{ClickError, Result},
    event::{Batch, Event},
    rollup::Click,
};

const GATHERED_FOR: Duration = Duration::from_secs(2);
const MOST_WAITING: usize = 200_000;
const CLICKS_PER_DELIVERY: usize = 500;
const LISTS_PER_TRANSACTION: usize = 10;

/// A workspace, a list of its clicks as JSON, and how many they are.
type Listed = (WorkspaceId, String, usize);

pub(crate) struct WebhookFeed {
    store: Store,
    drops: Arc<Drops>,
    waiting: Mutex<Vec<Batch>>,
    has_work: Notify,
}

/// Programs read this, so its fields keep their spelling.
fn describe(event: &Event, visitor: Visitor, host: &str) -> Value {
    let (person, bot) = match visitor {
        Visitor::Person(person) => (person, None),
        Visitor::Machine(kind) => (read_agent("").0, Some(kind.to_string())),
    };
    let mut click = json!({"id": event.id, "code": event.code, "domain": host, "time": event.time, "bot": bot});
    for (dimension, name) in std::iter::zip(Dimension::ALL, Click::of(event, visitor, 0).names(person)) {
        click[dimension.as_str()] = name.into();
    }
    click
}

fn list(batches: &[Batch], owners: Vec<ClickOwner>) -> Vec<Listed> {
    let owners: HashMap<LinkId, ClickOwner> = owners.into_iter().map(|it| (it.link, it)).collect();
    let (mut by_owner, mut classifier) = (BTreeMap::<WorkspaceId, Vec<String>>::new(), Classifier::new());
    for event in batches.iter().flat_map(|batch| &batch.events) {
        if let Some(ClickOwner { owner, host, .. }) = owners.get(&event.link_id) {
            by_owner.entry(*owner).or_default().push(describe(event, classifier.classify(event), host).to_string());
        }
    }
    let lists = by_owner.iter().flat_map(|(owner, clicks)| {
        clicks.chunks(CLICKS_PER_DELIVERY).map(|clicks| (*owner, format!("[{}]", clicks.join(",")), clicks.len()))
    });
    lists.collect()
}

fn events(batches: &[Batch]) -> usize {
    batches.iter().map(|batch| batch.events.len()).sum()
}

impl WebhookFeed {
    pub fn new(store: Store, drops: Arc<Drops>) -> Self {
        Self { store, drops, waiting: Mutex::default(), has_work: Notify::new() }
    }

    pub fn accept(&self, batch: Batch) {
        let mut waiting = self.waiting.lock();
        match events(&waiting) < MOST_WAITING {
            true => waiting.push(batch),
            false => self.give_up(batch.events.len()),
        }
        self.has_work.notify_one();
    }

    fn give_up(&self, clicks: usize) {
        if self.store.had_webhooks() {
            self.drops.add(DropReason::WebhookBacklog, clicks as u64);
        }
    }

    /// Without a webhook, clicks are let go as they come.
    pub async fn run(&self) {
        loop {
            self.has_work.notified().await;
            if self.store.had_webhooks() {
                sleep(GATHERED_FOR).await;
            }
            self.flush().await;
        }
    }

    /// What cannot be written is dropped.
    pub async fn flush(&self) {
        let batches = std::mem::take(&mut *self.waiting.lock());
        let mut unwritten = events(&batches);
        if unwritten > 0 && self.write(batches, &mut unwritten).await.is_err() {
            self.give_up(unwritten);
        }
    }

    async fn write(&self, batches: Vec<Batch>, unwritten: &mut usize) -> Result<()> {
        let mut conn = self.store.read().await?;
        if !conn.has_webhooks().await? {
            return Ok(());
        }
        let mut links: Vec<LinkId> =
            batches.iter().flat_map(|batch| &batch.events).map(|event| event.link_id).collect();
        links.sort_unstable();
        links.dedup();
        let owners = conn.click_owners(&links).await?;
        drop(conn);
        let lists = tokio::task::spawn_blocking(move || list(&batches, owners)).await?;
        *unwritten = lists.iter().map(|(.., clicks)| clicks).sum();
        if *unwritten > 0 && self.store.database_space() != linkwren_store::Space::Ample {
            return Err(ClickError::DiskLow);
        }
        for lists in lists.chunks(LISTS_PER_TRANSACTION) {
            let mut tx = self.store.begin().await?;
            for (owner, json, clicks) in lists {
                tx.emit_clicks(*owner, json, *clicks).await?;
            }
            tx.commit().await?;
            *unwritten -= lists.iter().map(|(.., clicks)| clicks).sum::<usize>();
        }
        Ok(())
    }
}
