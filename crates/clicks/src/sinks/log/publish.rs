use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use async_nats::HeaderMap;
use bytes::Bytes;
use parking_lot::Mutex;

use super::{ClickLog, ROLLUPS, SUBJECT, failed, span::Span};
use crate::{
    drops::{DropReason, Drops},
    error::Result,
    event::Batch,
    sinks::archive::FrameEncoder,
};

/// Even the longest events then fit in a broker's default limit of 1 MiB.
const MESSAGE_EVENTS: usize = 1000;
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone)]
struct Message {
    id: u64,
    content: Bytes,
    span: Span,
}

/// Holds a node's batches until the broker has confirmed them.
pub(crate) struct Publisher {
    log: ClickLog,
    drops: Arc<Drops>,
    encoder: Mutex<FrameEncoder>,
    /// With their size in bytes.
    waiting: Mutex<(VecDeque<Message>, usize)>,
    prepared: AtomicBool,
}

impl Publisher {
    pub fn new(log: ClickLog, drops: Arc<Drops>) -> Self {
        Self { log, drops, encoder: Mutex::default(), waiting: Mutex::default(), prepared: AtomicBool::new(false) }
    }

    pub fn accept(&self, batch: &Batch) {
        for events in batch.events.chunks(MESSAGE_EVENTS) {
            let (content, mut waiting) = (self.encoder.lock().encode(events), self.waiting.lock());
            match (Batch::id_of(events), content) {
                (Some(id), Ok(content)) if waiting.1 < MAX_BYTES => {
                    waiting.1 += content.len();
                    waiting.0.push_back(Message {
                        id,
                        content: content.into_boxed_slice().into(),
                        span: Span::of(events),
                    });
                }
                _ => self.drops.add(DropReason::LogBacklog, events.len() as u64),
            }
        }
    }

    pub async fn flush(&self) -> Result<()> {
        loop {
            let Some(message) = self.waiting.lock().0.front().cloned() else { return Ok(()) };
            // Again after any failure, as the broker may have lost its stream.
            if !self.prepared.swap(false, Ordering::Relaxed) {
                self.log.prepare(ROLLUPS).await?;
            }
            let mut headers = HeaderMap::new();
            headers.insert(async_nats::header::NATS_MESSAGE_ID, message.id.to_string());
            message.span.add_to(&mut headers);
            self.log
                .jetstream
                .publish_with_headers(SUBJECT, headers, message.content.clone())
                .await
                .map_err(failed)?
                .await
                .map_err(failed)?;
            self.prepared.store(true, Ordering::Relaxed);
            let mut waiting = self.waiting.lock();
            waiting.0.pop_front();
            waiting.1 -= message.content.len();
        }
    }

    /// The events that the broker has not confirmed.
    pub fn abandon(&self) -> u64 {
        std::mem::take(&mut *self.waiting.lock()).0.iter().map(|message| message.span.events).sum()
    }
}
