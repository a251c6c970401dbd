//! One reading of a day's events. It tallies as many links as fit in memory, in the order of their ids, and leaves
//! the rest for another pass.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use linkwren_domain::link::LinkId;

use crate::{
    Calendar,
    buffer::MAX_HITS,
    classify::Classifier,
    event::{Event, EventId},
    tally::{Click, Tally},
};

pub(super) struct Pass {
    calendar: Calendar,
    classifier: Classifier,
    /// One bit for each event, by batch.
    seen: HashMap<u64, Vec<u64>>,
    max_bytes: usize,
    from: LinkId,
    /// The first link that did not fit.
    pub until: Option<LinkId>,
    pub tallies: BTreeMap<LinkId, Box<Tally>>,
    weight: usize,
    /// These three are of the whole day, whichever links were tallied.
    pub events: i64,
    pub duplicates: i64,
    pub latest: Option<Timestamp>,
}

impl Pass {
    pub fn new(calendar: Calendar, from: LinkId, max_bytes: usize) -> Self {
        let (classifier, seen, tallies) = (Classifier::new(), HashMap::new(), BTreeMap::new());
        Self {
            calendar,
            classifier,
            seen,
            max_bytes,
            from,
            until: None,
            tallies,
            weight: 0,
            events: 0,
            duplicates: 0,
            latest: None,
        }
    }

    pub fn add(&mut self, event: &Event) {
        if !self.is_new(event.id) {
            self.duplicates += 1;
            return;
        }
        self.events += 1;
        self.latest = self.latest.max(Some(event.time));
        if event.link_id >= self.from && self.until.is_none_or(|until| event.link_id < until) {
            let tally = self.tallies.entry(event.link_id).or_default();
            self.weight -= if tally.events() == 0 { 0 } else { tally.weight() };
            tally.add(&Click {
                visitor: self.classifier.classify(event),
                visitor_id: event.visitor,
                hour: self.calendar.hour(event.time),
                country: event.country.as_deref(),
                referrer: event.referrer.as_deref(),
            });
            self.weight += tally.weight();
            if self.weight > self.max_bytes && self.tallies.len() > 1 {
                self.leave_upper_half();
            }
        }
    }

    fn is_new(&mut self, id: EventId) -> bool {
        let (words, index) = (self.seen.entry(id.batch).or_default(), id.index as usize % MAX_HITS);
        words.resize(words.len().max(index / 64 + 1), 0);
        let (word, bit) = (&mut words[index / 64], 1 << (index % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    fn leave_upper_half(&mut self) {
        let middle = self.tallies.keys().nth(self.tallies.len() / 2).copied();
        self.tallies.retain(|link, _| Some(*link) < middle);
        self.weight = self.tallies.values().map(|tally| tally.weight()).sum();
        self.until = middle;
    }
}
