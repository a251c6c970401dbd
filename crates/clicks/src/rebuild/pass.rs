//! One reading of a day's events. It tallies as many links as fit in memory, in the order of their ids, and leaves
//! the rest for another pass.

use std::collections::HashMap;

use jiff::Timestamp;
use linkwren_domain::link::LinkId;

use crate::{
    Calendar,
    buffer::MAX_HITS,
    classify::Classifier,
    event::{Event, EventId},
    rollups::DayTallies,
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
    pub tallies: DayTallies,
    /// These three are of the whole day, whichever links were tallied.
    pub events: i64,
    pub duplicates: i64,
    pub latest: Option<Timestamp>,
}

impl Pass {
    pub fn new(calendar: Calendar, from: LinkId, max_bytes: usize) -> Self {
        let (classifier, seen, tallies) = (Classifier::new(), HashMap::new(), DayTallies::default());
        Self {
            calendar,
            classifier,
            seen,
            max_bytes,
            from,
            until: None,
            tallies,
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
            self.tallies.add(event, &mut self.classifier, &self.calendar);
            if self.tallies.weight > self.max_bytes && self.tallies.links.len() > 1 {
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
        let mut links: Vec<LinkId> = self.tallies.links.keys().copied().collect();
        let half = links.len() / 2;
        let middle = *links.select_nth_unstable(half).1;
        self.tallies.links.retain(|link, _| *link < middle);
        self.tallies.weight = self.tallies.links.values().map(|tally| tally.weight()).sum();
        self.until = Some(middle);
    }
}
