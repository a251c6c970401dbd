//! Clicks are noted in a few bytes each, and added up by link only when they are to be written, which is far cheaper
//! than finding a link's rollup for every one.

use std::{cmp::Reverse, collections::BTreeMap, hash::Hash, sync::Arc};

use foldhash::HashMap;
use jiff::{Timestamp, civil::Date};
use linkwren_domain::{analytics::Source, ids::LinkId};
use linkwren_store::DailyRollup;

use crate::{
    calendar::Calendar,
    classify::{Classifier, Visitor},
    event::{Batch, MAX_BATCH_EVENTS},
    rollup::{Click, RollupBuilder},
};

/// Rows in one statement.
pub(crate) const CHUNK: usize = 250;
/// The links of each flush whose clicks are also noted as current traffic, for moderators.
const BUSIEST: usize = 100;
/// For the clicks that have been noted.
pub(super) const MAX_BYTES: usize = 24 << 20;
/// A day with more is given all its room at once. Growing step by step leaves as much again with the allocator.
const FEW_CLICKS: usize = 1 << 16;

pub(super) fn busiest(clicks: impl Iterator<Item = (LinkId, i64)>) -> Vec<(LinkId, i64)> {
    let mut busiest = Vec::from_iter(clicks.filter(|(_, clicks)| *clicks > 0));
    busiest.sort_unstable_by_key(|(_, clicks)| -clicks);
    busiest[..busiest.len().min(BUSIEST)].to_vec()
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
    /// In the interner, with its text.
    const BYTES: usize = 2 * size_of::<Self>() + 100;

    fn click(&self) -> Click<'_> {
        let [country, referrer, route] = [&self.country, &self.referrer, &self.route].map(Option::as_deref);
        Click { visitor: self.visitor, hour: self.hour, country, referrer, route, source: self.source }
    }
}

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct PendingClick {
    link: LinkId,
    visitor_id: i64,
    /// By its number in [`PendingClicks`].
    kind: u32,
}

#[derive(Default)]
pub(crate) struct PendingClicks {
    /// That of the first batch, so that a batch which is flushed alone makes the same writes on any node.
    id: Option<u64>,
    /// With the time of each day's earliest click.
    days: BTreeMap<Date, (Timestamp, Vec<PendingClick>)>,
    kinds: Interner<Kind>,
    clicks: usize,
}

impl PendingClicks {
    pub fn add(&mut self, batch: &Batch, classifier: &mut Classifier, calendar: &Calendar) {
        self.id.get_or_insert(batch.id);
        self.clicks += batch.events.len();
        for events in batch.events.chunk_by(|a, b| a.time.as_second() == b.time.as_second()) {
            let Some(first) = events.iter().map(|event| event.time).min() else { continue };
            let (earliest, clicks) = self.days.entry(calendar.day(first)).or_insert((first, Vec::new()));
            *earliest = first.min(*earliest);
            if clicks.len() > FEW_CLICKS {
                clicks.reserve_exact(
                    (MAX_BYTES / size_of::<PendingClick>() + MAX_BATCH_EVENTS).saturating_sub(clicks.len()),
                );
            }
            let hour = calendar.hour(first);
            clicks.extend(events.iter().map(|event| {
                let [country, referrer, route] = [&event.country, &event.referrer, &event.route].map(Option::clone);
                let visitor = classifier.classify(event);
                let kind = self.kinds.number(&Kind { hour, visitor, country, referrer, route, source: event.source });
                PendingClick { link: event.link_id, visitor_id: event.visitor, kind }
            }));
        }
    }

    pub fn bytes(&self) -> usize {
        self.clicks * size_of::<PendingClick>() + self.kinds.1.len() * Kind::BYTES
    }

    pub fn into_chunks(self) -> Chunks {
        let (mut days, mut left) = (Vec::new(), 0);
        for (day, (earliest, mut clicks)) in self.days.into_iter().rev() {
            clicks.sort_unstable_by_key(|click| Reverse((click.link, click.kind)));
            let is_person =
                |click: &&PendingClick| matches!(self.kinds.1[click.kind as usize].visitor, Visitor::Person(_));
            left += by_link(&clicks).count().div_ceil(CHUNK);
            let people =
                by_link(&clicks).map(|clicks| (clicks[0].link, clicks.iter().filter(is_person).count() as i64));
            days.push(SortedDay { day, earliest, busiest: busiest(people), clicks });
        }
        Chunks { next_id: self.id.unwrap_or_default().cast_signed(), left, days, kinds: self.kinds.1 }
    }
}

/// From the end.
fn by_link(clicks: &[PendingClick]) -> impl Iterator<Item = &[PendingClick]> {
    clicks.chunk_by(|a, b| { a.link } == { b.link }).rev()
}

struct SortedDay {
    day: Date,
    earliest: Timestamp,
    /// The first link's come last.
    clicks: Vec<PendingClick>,
    busiest: Vec<(LinkId, i64)>,
}

/// Each is added up only when it is asked for, as a link's sum takes ten times the memory of a click.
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
        let (mut builder, mut rest) = (RollupBuilder::default(), clicks.len());
        let sum = |clicks: &[PendingClick]| {
            builder.clear();
            for alike in clicks.chunk_by(|a, b| a.kind == b.kind).rev() {
                builder.add(&self.kinds[alike[0].kind as usize].click(), alike.iter().map(|click| click.visitor_id));
            }
            rest -= clicks.len();
            (clicks[0].link, builder.build())
        };
        let rows = by_link(clicks).take(CHUNK).map(sum).collect();
        let chunk = Chunk { id: self.next_id, day: *day, earliest: *earliest, rows, busiest: std::mem::take(busiest) };
        clicks.truncate(rest);
        self.days.pop_if(|day| day.clicks.is_empty());
        (self.next_id, self.left) = (self.next_id.wrapping_add(1), self.left - 1);
        Some(chunk)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Chunks {}
