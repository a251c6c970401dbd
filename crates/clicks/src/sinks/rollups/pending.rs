//! Clicks are noted in a few bytes each, and added up by link only when they are to be written, which is far cheaper
//! than finding a link's rollup for every one.

use std::{collections::BTreeMap, hash::Hash, sync::Arc};

use foldhash::HashMap;
use jiff::{Timestamp, civil::Date};
use linkwren_domain::{analytics::Source, ids::LinkId};
use linkwren_store::DailyRollup;

use crate::{
    calendar::Calendar,
    classify::{Classifier, Visitor},
    event::Batch,
    rollup::{Click, RollupBuilder},
};

/// Rows in one transaction. Link creation gets its turn at SQLite's writer between two of them.
pub(crate) const CHUNK: usize = 250;
/// The links of each flush whose clicks are also noted as current traffic, for moderators.
const BUSIEST: usize = 100;

pub(super) fn busiest(rows: &[(LinkId, DailyRollup)]) -> Vec<(LinkId, i64)> {
    let mut busiest: Vec<(LinkId, i64)> = rows.iter().map(|(link, rollup)| (*link, rollup.clicks)).collect();
    busiest.retain(|(_, clicks)| *clicks > 0);
    busiest.sort_unstable_by_key(|(_, clicks)| -clicks);
    busiest[..busiest.len().min(BUSIEST)].to_vec()
}

/// One transaction. It is repeated as it is until it succeeds, and its id makes it count once.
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

struct PendingClick {
    link: LinkId,
    visitor_id: i64,
    hour: i32,
    /// By their numbers in [`PendingClicks`].
    visitor: u32,
    country: u32,
    referrer: u32,
    route: u32,
    source: Source,
}

#[derive(Default)]
pub(crate) struct PendingClicks {
    /// That of the first batch, so that a batch which is flushed alone makes the same writes on any node.
    id: Option<u64>,
    /// With the time of each day's earliest click.
    days: BTreeMap<Date, (Timestamp, Vec<PendingClick>)>,
    visitors: Interner<Visitor>,
    names: Interner<Option<Arc<str>>>,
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
            let hour = i32::try_from(calendar.hour(first)).unwrap_or_default();
            clicks.extend(events.iter().map(|event| PendingClick {
                link: event.link_id,
                visitor_id: event.visitor,
                hour,
                visitor: self.visitors.number(&classifier.classify(event)),
                country: self.names.number(&event.country),
                referrer: self.names.number(&event.referrer),
                route: self.names.number(&event.route),
                source: event.source,
            }));
        }
    }

    pub fn bytes(&self) -> usize {
        self.clicks * size_of::<PendingClick>() + self.names.1.len() * 350
    }

    pub fn add_up(self) -> Vec<Chunk> {
        let (mut chunks, first_id) = (Vec::new(), self.id.unwrap_or_default().cast_signed());
        let mut builder = RollupBuilder::default();
        let mut sum = |clicks: &[PendingClick]| {
            builder.clear();
            for click in clicks {
                builder.add(&Click {
                    visitor: self.visitors.1[click.visitor as usize],
                    visitor_id: click.visitor_id,
                    hour: click.hour.into(),
                    country: self.names.1[click.country as usize].as_deref(),
                    referrer: self.names.1[click.referrer as usize].as_deref(),
                    route: self.names.1[click.route as usize].as_deref(),
                    source: click.source,
                });
            }
            (clicks[0].link, builder.build())
        };
        for (day, (earliest, mut clicks)) in self.days {
            clicks.sort_by_key(|click| click.link);
            let rows: Vec<(LinkId, DailyRollup)> = clicks.chunk_by(|a, b| a.link == b.link).map(&mut sum).collect();
            let (mut busiest, mut rows) = (busiest(&rows), rows.into_iter().peekable());
            while rows.peek().is_some() {
                let (id, rows) = (first_id.wrapping_add(chunks.len() as i64), rows.by_ref().take(CHUNK).collect());
                chunks.push(Chunk { id, day, earliest, rows, busiest: std::mem::take(&mut busiest) });
            }
        }
        chunks
    }
}
