//! The workers' side. A message is acknowledged only once its work is durable, so a worker may die at any point.

use std::{sync::Arc, time::Duration};

use async_nats::jetstream::{Message, consumer::PullConsumer};
use futures_util::TryStreamExt;
use linkwren_store::Store;

use super::{ARCHIVE, ClickLog, ROLLUPS, failed};
use crate::{
    calendar::Calendar,
    error::{ClickError, Result},
    event::Batch,
    sinks::{
        archive::{Archive, ArchiveWriter, read_events},
        rollups::RollupWriter,
    },
};

const BROKER_TIMEOUT: Duration = Duration::from_secs(5);
const ROLLUP_WAIT: Duration = Duration::from_millis(500);
const ARCHIVE_WAIT: Duration = Duration::from_secs(10);
const ROLLUP_MESSAGES: usize = 20;
const ARCHIVE_MESSAGES: usize = 200;

/// Of a message that cannot be read, what can be is used. Delivering it again would not mend it.
fn batch_of(message: &Message) -> Batch {
    let mut events = Vec::new();
    if let Err(error) = read_events(&message.payload, |event| events.push(event)) {
        tracing::warn!(%error, "a message in the click log is damaged");
    }
    Batch { id: Batch::id_of(&events).unwrap_or_default(), events }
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
        let (consumer, rollups) = (self.prepare(ROLLUPS).await?, RollupWriter::new(store, calendar, Arc::default()));
        loop {
            for message in take(&consumer, ROLLUP_MESSAGES, ROLLUP_WAIT).await? {
                // Each alone, so that its writes have the same ids on whichever worker it is delivered to.
                rollups.accept(&batch_of(&message));
                rollups.flush().await?;
                message.ack().await.map_err(failed)?;
            }
        }
    }

    /// Archives messages until something fails. One that is delivered twice is archived twice, under the same event ids.
    pub async fn archive(&self, store: Store, archive: Archive, calendar: Calendar) -> Result<()> {
        let (consumer, writer) = (self.prepare(ARCHIVE).await?, ArchiveWriter::new(archive, calendar, Arc::default()));
        loop {
            if writer.lacks_room(&store) {
                return Err(ClickError::DiskLow);
            }
            let messages = take(&consumer, ARCHIVE_MESSAGES, ARCHIVE_WAIT).await?;
            for message in &messages {
                writer.accept(&batch_of(message));
                if writer.is_crowded() {
                    writer.flush().await?;
                }
            }
            writer.flush().await?;
            for message in messages {
                message.ack().await.map_err(failed)?;
            }
        }
    }
}
