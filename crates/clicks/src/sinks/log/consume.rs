//! The workers' side. A message is acknowledged only once its work is durable, so a worker may die at any point.

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_nats::jetstream::{Message, consumer::PullConsumer};
use bytes::Bytes;
use futures_util::TryStreamExt;
use linkwren_store::{ClickHouse, Store};

use super::{ARCHIVE, ClickLog, ROLLUPS, failed, span::Span};
use crate::{
    calendar::Calendar,
    classify::Classifier,
    error::{ClickError, Result},
    event::Batch,
    sinks::{
        archive::{Archive, ArchiveWriter, EventReader, read_events},
        rollups::{
            RollupWriter, append,
            pending::{Chunk, PendingClicks},
        },
    },
};

const BROKER_TIMEOUT: Duration = Duration::from_secs(5);
const ROLLUP_WAIT: Duration = Duration::from_millis(500);
const ARCHIVE_WAIT: Duration = Duration::from_secs(10);
const ROLLUP_MESSAGES: usize = 20;
const ARCHIVE_MESSAGES: usize = 200;
/// The more clicks in a batch, the fewer rows for each.
const BATCH_MESSAGES: usize = 500;
const BATCH_WAIT: Duration = Duration::from_secs(2);

/// Of a message that cannot be read, what can be is used. Delivering it again would not mend it.
fn batch_of(payload: &[u8]) -> Batch {
    let mut events = Vec::new();
    if let Err(error) = read_events(payload, |event| events.push(event)) {
        tracing::warn!(%error, "a message in the click log is damaged");
    }
    Batch { id: Batch::id_of(&events).unwrap_or_default(), events }
}

/// The same id as that of [`batch_of`], for less work.
fn id_of(payload: &[u8]) -> Option<i64> {
    Batch::id_of(&[EventReader::new(payload).ok()?.read().ok()??]).map(u64::cast_signed)
}

fn add_up(payloads: &[Bytes], calendar: &Calendar) -> Vec<Chunk> {
    let (mut pending, mut classifier) = (PendingClicks::default(), Classifier::new());
    payloads.iter().for_each(|payload| pending.add(&batch_of(payload), &mut classifier, calendar));
    pending.into_chunks().collect()
}

/// Counts many messages in one batch, leaving out any that has been counted.
async fn append_all(store: &Store, clickhouse: &ClickHouse, calendar: &Calendar, messages: &[Message]) -> Result<()> {
    let payloads: HashMap<i64, &Bytes> =
        messages.iter().filter_map(|message| Some((id_of(&message.payload)?, &message.payload))).collect();
    while let Some(new) = append::unclaimed(store, &Vec::from_iter(payloads.keys().copied())).await? {
        let (payloads, calendar): (Vec<Bytes>, _) =
            (new.iter().map(|id| payloads[id].clone()).collect(), calendar.clone());
        let chunks = tokio::task::spawn_blocking(move || add_up(&payloads, &calendar)).await?;
        if append::append(store, clickhouse, &new, &Vec::from_iter(&chunks)).await? {
            break;
        }
    }
    Ok(())
}

async fn acknowledge(messages: Vec<Message>) -> Result<()> {
    for message in messages {
        message.ack().await.map_err(failed)?;
    }
    Ok(())
}

async fn take(consumer: &PullConsumer, most: usize, wait: Duration) -> Result<Vec<Message>> {
    let taking = async {
        consumer
            .batch()
            .max_messages(most)
            .expires(wait)
            .messages()
            .await
            .map_err(failed)?
            .try_collect()
            .await
            .map_err(failed)
    };
    tokio::time::timeout(wait + BROKER_TIMEOUT, taking).await.map_err(|_| failed("the broker did not answer"))?
}

impl ClickLog {
    /// Each consumer, with the messages that it has not finished.
    pub async fn backlog(&self) -> Result<Vec<(&'static str, u64)>> {
        let mut backlog = Vec::new();
        for reader in [ROLLUPS, ARCHIVE] {
            let consumer = self.prepare(reader).await?;
            backlog
                .push((reader.0, consumer.cached_info().num_pending + consumer.cached_info().num_ack_pending as u64));
        }
        Ok(backlog)
    }

    /// Counts messages until something fails.
    pub async fn roll_up(&self, store: Store, calendar: Calendar) -> Result<()> {
        let consumer = self.prepare(ROLLUPS).await?;
        if let Some(clickhouse) = store.clickhouse() {
            // While it is down, messages are better left with the broker.
            store.check_clickhouse().await?;
            loop {
                let messages = take(&consumer, BATCH_MESSAGES, BATCH_WAIT).await?;
                append_all(&store, clickhouse, &calendar, &messages).await?;
                acknowledge(messages).await?;
            }
        }
        let rollups = RollupWriter::new(store, calendar, Arc::default());
        loop {
            for message in take(&consumer, ROLLUP_MESSAGES, ROLLUP_WAIT).await? {
                // Each alone, so that its writes have the same ids on whichever worker it is delivered to.
                rollups.accept(&batch_of(&message.payload));
                rollups.flush().await?;
                message.ack().await.map_err(failed)?;
            }
        }
    }

    /// Archives messages until something fails. One that is delivered twice is archived twice, under the same event ids.
    pub async fn archive(&self, store: Store, archive: Archive, calendar: Calendar) -> Result<()> {
        let (consumer, writer) =
            (self.prepare(ARCHIVE).await?, ArchiveWriter::new(archive, calendar.clone(), Arc::default()));
        loop {
            if writer.lacks_room(&store) {
                return Err(ClickError::DiskLow);
            }
            let messages = take(&consumer, ARCHIVE_MESSAGES, ARCHIVE_WAIT).await?;
            for message in &messages {
                // A message is a frame of an archive file already, unless it is of two days.
                match Span::of_message(message).and_then(|span| Some((span.only_day(&calendar)?, span.events))) {
                    Some((day, events)) => writer.accept_frame(day, &message.payload, events),
                    None => writer.accept(&batch_of(&message.payload)),
                }
                if writer.is_crowded() {
                    writer.flush().await?;
                }
            }
            writer.flush().await?;
            acknowledge(messages).await?;
        }
    }
}
