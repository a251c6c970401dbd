//! Clicks are noted in a few bytes each, and added up by link only when they are to be written, which is far cheaper
//! than finding a link's rollup for every one.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
    hash::Hash,
    sync::Arc,
};

use datasketches::hll::Coupon;
use foldhash::HashMap;
use jiff::{Timestamp, civil::Date};
use linkwren_domain::{analytics::Source, ids::LinkId};
use linkwren_store::DailyRollup;

use super::runs::{Merge, PendingClick, Runs};
use crate::{
    calendar::Calendar,
    classify::{Classifier, Visitor},
    event::Batch,
    rollup::{Click, RollupBuilder},
};

/// Rows in one statement.
pub(crate) const CHUNK: usize = 250;
/// The links of each flush whose clicks are also noted as current traffic, for moderators.
const BUSIEST: usize = 100;
/// For the clicks that have been noted.
pub(super) const MAX_BYTES: usize = 24 << 20;

pub(super) fn busiest(clicks: impl Iterator<Item = (LinkId, i64)>) -> Vec<(LinkId, i64)> {
    let mut least_first = BinaryHeap::new();
    for (link, clicks) in clicks.filter(|(_, clicks)| *clicks > 0) {
        least_first.push((Reverse(clicks), link));
        if least_first.len() > BUSIEST {
            least_first.pop();
        }
    }
    least_first.into_sorted_vec().into_iter().map(|(Reverse(clicks), link)| (link, clicks)).collect()
}

/// Written whole or not at all. It is repeated as it is until it succeeds, and its id makes it count once.
pub(crate) struct Chunk {
    pub id: i64,
    pub day: Date,
    pub earliest: Timestamp,
    pub rows: Vec<(LinkId, DailyRollup)>,
    pub busiest: Vec<(LinkId, i64)>,
}

impl Chunk {
    pub fn bytes(&self) -> usize {
        self.rows.iter().map(|(_, rollup)| 100 + rollup.visitors.capacity() + rollup.detail.capacity()).sum()
    }

    pub fn events(&self) -> u64 {
        self.rows.iter().map(|(_, rollup)| (rollup.clicks + rollup.bots).unsigned_abs()).sum()
    }
}

/// Values that repeat, each under a number.
struct Interner<T>(HashMap<T, u32>, Vec<T>);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self(HashMap::default(), Vec::new())
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    fn number(&mut self, value: &T) -> u32 {
        self.0.get(value).copied().unwrap_or_else(|| {
            self.0.insert(value.clone(), self.1.len() as u32);
            self.1.push(value.clone());
            self.1.len() as u32 - 1
        })
    }
}

/// All that counting knows of a click but its link and who made it. Most clicks are of a few kinds.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Kind {
    hour: i64,
    visitor: Visitor,
    country: Option<Arc<str>>,
    referrer: Option<Arc<str>>,
    route: Option<Arc<str>>,
    source: Source,
}

impl Kind {
    /// In the interner, with the longest referrer.
    const BYTES: usize = 2 * size_of::<Self>() + 350;

    fn click(&self) -> Click<'_> {
        let [country, referrer, route] = [&self.country, &self.referrer, &self.route].map(Option::as_deref);
        Click { visitor: self.visitor, hour: self.hour, country, referrer, route, source: self.source }
    }
}

#[derive(Default)]
pub(crate) struct PendingClicks {
    /// That of the first batch, so that a batch which is flushed alone makes the same writes on any node.
    id: Option<u64>,
    /// With the time of each day's earliest click.
    days: BTreeMap<Date, (Timestamp, Runs)>,
    kinds: Interner<Kind>,
}

impl PendingClicks {
    pub fn add(&mut self, batch: &Batch, classifier: &mut Classifier, calendar: &Calendar) {
        self.id.get_or_insert(batch.id);
        for events in batch.events.chunk_by(|a, b| a.time.as_second() == b.time.as_second()) {
            let Some(first) = events.iter().map(|event| event.time).min() else { continue };
            let (earliest, clicks) = self.days.entry(calendar.day(first)).or_insert((first, Runs::default()));
            *earliest = first.min(*earliest);
            let hour = calendar.hour(first);
            for event in events {
                let [country, referrer, route] = [&event.country, &event.referrer, &event.route].map(Option::clone);
                let visitor = classifier.classify(event);
                let kind = self.kinds.number(&Kind { hour, visitor, country, referrer, route, source: event.source });
                clicks.push(PendingClick { link: event.link_id, kind, visitor: Coupon::from_value(event.visitor) });
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.days.values().map(|(_, clicks)| clicks.bytes()).sum::<usize>() + self.kinds.1.len() * Kind::BYTES
    }

    pub fn into_chunks(self) -> Chunks {
        let (mut days, mut left, kinds) = (Vec::new(), 0, self.kinds.1);
        for (day, (earliest, clicks)) in self.days.into_iter().rev() {
            let (mut clicks, mut links) = (clicks.merge(), 0_usize);
            let busiest = busiest(std::iter::from_fn(|| {
                let mut people = 0;
                let link = clicks.next_link(|kind, visitors| {
                    if let Visitor::Person(_) = kinds[kind as usize].visitor {
                        people += visitors.len() as i64;
                    }
                })?;
                links += 1;
                Some((link, people))
            }));
            left += links.div_ceil(CHUNK);
            clicks.rewind();
            days.push(SortedDay { day, earliest, busiest, clicks });
        }
        Chunks { next_id: self.id.unwrap_or_default().cast_signed(), left, days, kinds }
    }
}

struct SortedDay {
    day: Date,
    earliest: Timestamp,
    clicks: Merge,
    busiest: Vec<(LinkId, i64)>,
}

/// Each is added up only when it is asked for, as a link's sum takes many times the memory of a click.
#[derive(Default)]
pub(crate) struct Chunks {
    next_id: i64,
    left: usize,
    /// The first comes last.
    days: Vec<SortedDay>,
    kinds: Vec<Kind>,
}

impl Iterator for Chunks {
    type Item = Chunk;

    fn next(&mut self) -> Option<Chunk> {
        let SortedDay { day, earliest, clicks, busiest } = self.days.last_mut()?;
        let (mut builder, mut kinds) = (RollupBuilder::default(), Vec::<(u32, usize)>::new());
        let sum = || {
            builder.clear();
            kinds.clear();
            let link = clicks.next_link(|kind, visitors| {
                kinds.push((kind, visitors.len()));
                builder.add_visitors(self.kinds[kind as usize].visitor, visitors);
            })?;
            kinds.sort_unstable();
            for alike in kinds.chunk_by(|a, b| a.0 == b.0) {
                builder.add_alike(&self.kinds[alike[0].0 as usize].click(), alike.iter().map(|it| it.1 as u64).sum());
            }
            Some((link, builder.build()))
        };
        let rows = std::iter::from_fn(sum).take(CHUNK).collect();
        let chunk = Chunk { id: self.next_id, day: *day, earliest: *earliest, rows, busiest: std::mem::take(busiest) };
        self.days.pop_if(|day| day.clicks.is_done());
        (self.next_id, self.left) = (self.next_id.wrapping_add(1), self.left - 1);
        Some(chunk)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Chunks {}
