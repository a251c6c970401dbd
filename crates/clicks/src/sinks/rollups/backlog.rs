//! A node's clicks on their way to the rollups, in bounded memory.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use quick_cache::unsync::Cache;

use super::pending::{self, Chunk, Chunks, PendingClicks};
use crate::{
    calendar::Calendar,
    classify::Classifier,
    drops::{DropReason, Drops},
    event::Batch,
};

/// For the sums that wait to be written.
const MAX_SEALED_BYTES: usize = 128 << 20;
const BATCHES_REMEMBERED: usize = 4096;

pub(crate) struct Backlog {
    calendar: Calendar,
    drops: Arc<Drops>,
    /// With the batches that have been seen.
    intake: Mutex<(Classifier, Cache<u64, ()>, PendingClicks)>,
    /// With their size in bytes.
    sealed: Mutex<(VecDeque<Arc<Chunk>>, usize)>,
    /// Between the two. It is held while clicks are in no place.
    sorted: Mutex<Chunks>,
    /// How many those are, for callers that cannot wait for that lock.
    unsummed: AtomicUsize,
}

impl Backlog {
    pub fn new(calendar: Calendar, drops: Arc<Drops>) -> Self {
        let intake = Mutex::new((Classifier::new(), Cache::new(BATCHES_REMEMBERED), PendingClicks::default()));
        Self {
            calendar,
            drops,
            intake,
            sealed: Mutex::default(),
            sorted: Mutex::default(),
            unsummed: AtomicUsize::new(0),
        }
    }

    pub fn accept(&self, batch: &Batch) {
        let mut intake = self.intake.lock();
        let (classifier, seen, pending) = &mut *intake;
        if !seen.contains_key(&batch.id) {
            seen.insert(batch.id, ());
            pending.add(batch, classifier, &self.calendar);
        }
        if pending.bytes() > pending::MAX_BYTES {
            drop(intake);
            self.sort();
        }
    }

    /// Makes what has been noted ready to be added up. It can take a good part of a second.
    pub fn sort(&self) {
        let mut sorted = self.sorted.lock();
        self.seal_from(&mut sorted, usize::MAX);
        let pending = std::mem::take(&mut self.intake.lock().2);
        *sorted = pending.into_chunks();
        self.unsummed.store(sorted.len(), Relaxed);
    }

    /// Adds up at most so many chunks of what has been sorted.
    pub fn seal(&self, most: usize) {
        self.seal_from(&mut self.sorted.lock(), most);
    }

    fn seal_from(&self, sorted: &mut Chunks, most: usize) {
        for chunk in sorted.take(most) {
            self.unsummed.fetch_sub(1, Relaxed);
            let mut sealed = self.sealed.lock();
            if sealed.1 < MAX_SEALED_BYTES {
                sealed.1 += chunk.bytes();
                sealed.0.push_back(Arc::new(chunk));
            } else {
                self.drops.add(DropReason::RollupBacklog, chunk.events());
            }
        }
    }

    pub fn nth_oldest(&self, older: u32) -> Option<Arc<Chunk>> {
        self.sealed.lock().0.get(older as usize).cloned()
    }

    /// Oldest first.
    pub fn waiting(&self) -> Vec<Arc<Chunk>> {
        self.sealed.lock().0.iter().cloned().collect()
    }

    /// How many wait to be written, added up or not.
    pub fn chunks(&self) -> u32 {
        (self.sealed.lock().0.len() + self.unsummed.load(Relaxed)) as u32
    }

    /// Returns its number of events.
    pub fn remove_oldest(&self) -> Option<u64> {
        let mut sealed = self.sealed.lock();
        let chunk = sealed.0.pop_front()?;
        sealed.1 -= chunk.bytes();
        Some(chunk.events())
    }
}
