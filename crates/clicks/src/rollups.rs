//! Counting: events are tallied in memory, and each flush writes one row for each link and day that was touched.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::Arc,
};

use jiff::{Timestamp, civil::Date};
use linkwren_domain::link::LinkId;
use linkwren_store::{Lock, Store};
use parking_lot::Mutex;
use quick_cache::unsync::Cache;

use crate::{
    Calendar, DropReason, Drops, Result,
    classify::Classifier,
    event::{Batch, Event},
    tally::Tally,
};

/// For the tallies that are filling. As much again may be waiting to be written.
const MAX_BYTES: usize = 96 << 20;
/// Rows in one transaction. Link creation gets its turn at SQLite's writer between two of them.
pub(crate) const CHUNK: usize = 250;
/// The links of each flush whose clicks are also noted as current traffic, for moderators.
const BUSIEST: usize = 100;
const BATCHES_REMEMBERED: usize = 4096;

/// The tallies of one day.
#[derive(Default)]
pub(crate) struct DayTallies {
    pub links: HashMap<LinkId, Box<Tally>>,
    pub weight: usize,
}

impl DayTallies {
    pub fn add(&mut self, event: &Event, classifier: &mut Classifier, calendar: &Calendar) {
        let tally = self.links.entry(event.link_id).or_default();
        let before = if tally.events() == 0 { 0 } else { tally.weight() };
        tally.add(event, classifier.classify(event), calendar.hour(event.time));
        self.weight = self.weight + tally.weight() - before;
    }

    pub fn in_order(self) -> Vec<(LinkId, Box<Tally>)> {
        let mut tallies: Vec<(LinkId, Box<Tally>)> = self.links.into_iter().collect();
        tallies.sort_unstable_by_key(|(link, _)| *link);
        tallies
    }
}

struct Filling {
    classifier: Classifier,
    seen: Cache<u64, ()>,
    /// That of the first batch, so that a batch which is flushed alone makes the same writes on any node.
    id: Option<u64>,
    /// With the time of each day's earliest event.
    days: BTreeMap<Date, (Timestamp, DayTallies)>,
}

impl Filling {
    fn weight(&self) -> usize {
        self.days.values().map(|(_, tallies)| tallies.weight).sum()
    }
}

/// One transaction. It is repeated as it is until it succeeds, and its id makes it count once.
struct Chunk {
    id: i64,
    day: Date,
    earliest: Timestamp,
    tallies: Vec<(LinkId, Box<Tally>)>,
    busiest: Vec<(LinkId, i64)>,
}

pub(crate) struct Rollups {
    store: Store,
    calendar: Calendar,
    drops: Arc<Drops>,
    filling: Mutex<Filling>,
    unwritten: tokio::sync::Mutex<VecDeque<Chunk>>,
}

impl Rollups {
    pub fn new(store: Store, calendar: Calendar, drops: Arc<Drops>) -> Self {
        let filling = Filling {
            classifier: Classifier::new(),
            seen: Cache::new(BATCHES_REMEMBERED),
            id: None,
            days: BTreeMap::new(),
        };
        Self { store, calendar, drops, filling: Mutex::new(filling), unwritten: Default::default() }
    }

    pub fn accept(&self, batch: &Batch) {
        let filling = &mut *self.filling.lock();
        if filling.seen.contains_key(&batch.id) {
            return;
        }
        filling.seen.insert(batch.id, ());
        filling.id.get_or_insert(batch.id);
        for event in &batch.events {
            if filling.weight() >= MAX_BYTES {
                self.drops.add(DropReason::RollupBacklog, 1);
                continue;
            }
            let day = filling.days.entry(self.calendar.day(event.time));
            let (earliest, tallies) = day.or_insert_with(|| (event.time, DayTallies::default()));
            *earliest = event.time.min(*earliest);
            tallies.add(event, &mut filling.classifier, &self.calendar);
        }
    }

    /// Whether a flush should come early.
    pub fn is_crowded(&self) -> bool {
        self.filling.try_lock().is_some_and(|filling| filling.weight() > MAX_BYTES / 2)
    }

    /// Writes what an earlier flush left, and then what has been tallied since.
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
        unwritten.drain(..).flat_map(|chunk| chunk.tallies).map(|(_, tally)| tally.events().unsigned_abs()).sum()
    }

    fn seal(&self, unwritten: &mut VecDeque<Chunk>) {
        let (id, days) = {
            let mut filling = self.filling.lock();
            (filling.id.take().unwrap_or_default(), std::mem::take(&mut filling.days))
        };
        let mut id = id.cast_signed();
        for (day, (earliest, tallies)) in days {
            let mut busiest: Vec<(LinkId, i64)> =
                tallies.links.iter().map(|(link, tally)| (*link, tally.clicks())).collect();
            busiest.retain(|(_, clicks)| *clicks > 0);
            busiest.sort_unstable_by_key(|(_, clicks)| -clicks);
            busiest.truncate(BUSIEST);
            let mut tallies = tallies.in_order().into_iter().peekable();
            while tallies.peek().is_some() {
                let (tallies, busiest) = (tallies.by_ref().take(CHUNK).collect(), std::mem::take(&mut busiest));
                unwritten.push_back(Chunk { id, day, earliest, tallies, busiest });
                id = id.wrapping_add(1);
            }
        }
    }

    async fn write_all(&self, unwritten: &mut VecDeque<Chunk>) -> Result<()> {
        while let Some(chunk) = unwritten.front() {
            self.write(chunk).await?;
            unwritten.pop_front();
        }
        Ok(())
    }

    async fn write(&self, chunk: &Chunk) -> Result<()> {
        let mut tx = self.store.begin_with(Lock::Rollups).await?;
        // A rebuild has counted the archive up to its mark, so these may be in already. If some are not, the archive
        // will turn out to hold more than the rollups, and the day is rebuilt again.
        let rebuilt =
            tx.click_day(chunk.day).await?.rebuilt_through.is_some_and(|mark| chunk.earliest.as_millisecond() <= mark);
        if tx.claim_batch(chunk.id).await? && !rebuilt {
            let links: Vec<LinkId> = chunk.tallies.iter().map(|(link, _)| *link).collect();
            let stored = tx.figures_on(chunk.day, &links).await?;
            let rows = chunk.tallies.iter().map(|(link, tally)| (*link, tally.on_top_of(stored.get(link))));
            tx.save_figures(chunk.day, &stored, rows.collect()).await?;
            tx.add_traffic(chunk.earliest, &chunk.busiest).await?;
        }
        Ok(tx.commit().await?)
    }
}
