use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use bytes::Bytes;
use jiff::{Timestamp, civil::Date};
use linkwren_store::{Space, Store};
use object_store::{ObjectStoreExt, PutPayload, path::Path};
use parking_lot::Mutex;

use super::{
    files::{Archive, SUFFIX, folder},
    frames::FrameEncoder,
};
use crate::{
    calendar::Calendar,
    drops::{DropReason, Drops},
    error::Result,
    event::{Batch, Event},
};

/// Compressed, for the files that are filling. As much again may be waiting to be written.
const MAX_BYTES: usize = 32 << 20;
const FILE_BYTES: usize = 8 << 20;
/// Events compressed together, whose lines fit the processor's cache.
const FRAME_EVENTS: usize = 1024;

#[derive(Default)]
struct OpenFile {
    frames: Vec<Bytes>,
    bytes: usize,
    events: u64,
}

/// It keeps its name across attempts, so a write that only seemed to fail leaves no second copy.
struct SealedFile {
    path: Path,
    content: PutPayload,
    events: u64,
}

pub(crate) struct ArchiveWriter {
    archive: Archive,
    calendar: Calendar,
    drops: Arc<Drops>,
    encoder: Mutex<FrameEncoder>,
    filling: Mutex<BTreeMap<Date, OpenFile>>,
    unwritten: tokio::sync::Mutex<VecDeque<SealedFile>>,
}

impl ArchiveWriter {
    pub fn new(archive: Archive, calendar: Calendar, drops: Arc<Drops>) -> Self {
        Self {
            archive,
            calendar,
            drops,
            encoder: Mutex::default(),
            filling: Mutex::default(),
            unwritten: Default::default(),
        }
    }

    fn bytes(&self) -> usize {
        self.filling.lock().values().map(|file| file.bytes).sum()
    }

    pub fn accept(&self, batch: &Batch) {
        let same_day = |a: &Event, b: &Event| {
            a.time.as_second() == b.time.as_second() || self.calendar.day(a.time) == self.calendar.day(b.time)
        };
        for events in batch.events.chunk_by(same_day).flat_map(|day| day.chunks(FRAME_EVENTS)) {
            match (events.first(), self.encoder.lock().encode(events)) {
                (Some(first), Ok(frame)) => {
                    self.accept_frame(self.calendar.day(first.time), &frame, events.len() as u64)
                }
                _ => self.drops.add(DropReason::ArchiveBacklog, events.len() as u64),
            }
        }
    }

    /// Takes what a [`FrameEncoder`] made of one day's events.
    pub fn accept_frame(&self, day: Date, frame: &[u8], events: u64) {
        if self.bytes() >= MAX_BYTES {
            return self.drops.add(DropReason::ArchiveBacklog, events);
        }
        let mut filling = self.filling.lock();
        let file = filling.entry(day).or_default();
        file.frames.push(Bytes::copy_from_slice(frame));
        file.bytes += frame.len();
        file.events += events;
    }

    /// Whether the files would go to a disk that is nearly full.
    pub fn lacks_room(&self, store: &Store) -> bool {
        self.archive.is_local && store.local_space() > Space::Ample
    }

    /// Whether a flush should come early.
    pub fn is_crowded(&self) -> bool {
        self.bytes() > FILE_BYTES
    }

    /// Writes what an earlier flush left, and then one file for each day that has had events since.
    pub async fn flush(&self) -> Result<()> {
        let mut unwritten = self.unwritten.lock().await;
        self.write_all(&mut unwritten).await?;
        self.seal(&mut unwritten);
        self.write_all(&mut unwritten).await
    }

    /// The events that no flush has written.
    pub async fn abandon(&self) -> u64 {
        let mut unwritten = self.unwritten.lock().await;
        self.seal(&mut unwritten);
        unwritten.drain(..).map(|file| file.events).sum()
    }

    fn seal(&self, unwritten: &mut VecDeque<SealedFile>) {
        for (day, OpenFile { frames, events, .. }) in std::mem::take(&mut *self.filling.lock()) {
            let name = format!("{}-{:08x}-{events}{SUFFIX}", Timestamp::now().as_millisecond(), rand::random::<u32>());
            unwritten.push_back(SealedFile {
                path: format!("{}/{name}", folder(day)).into(),
                content: frames.into_iter().collect(),
                events,
            });
        }
    }

    async fn write_all(&self, unwritten: &mut VecDeque<SealedFile>) -> Result<()> {
        while let Some(file) = unwritten.front() {
            let written = self.archive.objects.put(&file.path, file.content.clone()).await;
            self.archive.dependency.iter().fold(written, |written, dependency| dependency.record(written))?;
            unwritten.pop_front();
        }
        Ok(())
    }
}
