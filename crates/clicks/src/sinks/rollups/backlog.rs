//! A node's clicks on their way to the rollups, in bounded memory.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use quick_cache::unsync::Cache;

use super::pending::{Chunk, PendingClicks};
use crate::{
    calendar::Calendar,
    classify::Classifier,
    drops::{DropReason, Drops},
    event::Batch,
};

/// For the clicks that have been noted, which are added up on reaching it.
const MAX_PENDING_BYTES: usize = 30 << 20;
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
    /// Held while notes are in neither place.
    sealing: Mutex<()>,
}

impl Backlog {
    pub fn new(calendar: Calendar, drops: Arc<Drops>) -> Self {
        let intake = Mutex::new((Classifier::new(), Cache::new(BATCHES_REMEMBERED), PendingClicks::default()));
        Self { calendar, drops, intake, sealed: Mutex::default(), sealing: Mutex::default() }
    }

    pub fn accept(&self, batch: &Batch) {
        let mut intake = self.intake.lock();
        let (classifier, seen, pending) = &mut *intake;
        if !seen.contains_key(&batch.id) {
            seen.insert(batch.id, ());
            pending.add(batch, classifier, &self.calendar);
        }
        if pending.bytes() > MAX_PENDING_BYTES {
            drop(intake);
            self.seal();
        }
    }

    /// Adds up what has been noted. It can take a good part of a second.
    pub fn seal(&self) {
        let _sealing = self.sealing.lock();
        let pending = std::mem::take(&mut self.intake.lock().2);
        for chunk in pending.add_up() {
            let mut sealed = self.sealed.lock();
            if sealed.1 < MAX_SEALED_BYTES {
                sealed.1 += chunk.bytes();
                sealed.0.push_back(Arc::new(chunk));
            } else {
                self.drops.add(DropReason::RollupBacklog, chunk.events());
            }
        }
    }

    pub fn oldest(&self) -> Option<Arc<Chunk>> {
        self.sealed.lock().0.front().cloned()
    }

    /// Oldest first.
    pub fn waiting(&self) -> Vec<Arc<Chunk>> {
        self.sealed.lock().0.iter().cloned().collect()
    }

    /// How many wait to be written.
    pub fn chunks(&self) -> u32 {
        self.sealed.lock().0.len() as u32
    }

    /// Returns its number of events.
    pub fn remove_oldest(&self) -> Option<u64> {
        let mut sealed = self.sealed.lock();
        let chunk = sealed.0.pop_front()?;
        sealed.1 -= chunk.bytes();
        Some(chunk.events())
    }
}
