//! One reading of a day's events. It adds up as many links as fit in memory, in the order of their ids, and leaves
//! the rest for another pass.

use std::collections::BTreeMap;

use jiff::Timestamp;
use linkwren_domain::ids::LinkId;

use crate::{
    calendar::Calendar,
    classify::Classifier,
    event::{Event, SeenEvents},
    rollup::{Click, RollupBuilder},
};

pub(super) struct RebuildPass {
    calendar: Calendar,
    classifier: Classifier,
    seen: SeenEvents,
    max_bytes: usize,
    from: LinkId,
    /// The first link that did not fit.
    pub until: Option<LinkId>,
    pub builders: BTreeMap<LinkId, Box<RollupBuilder>>,
    weight: usize,
    /// These three are of the whole day, whichever links were added up.
    pub events: i64,
    pub duplicates: i64,
    pub latest: Option<Timestamp>,
}

impl RebuildPass {
    pub fn new(calendar: Calendar, from: LinkId, max_bytes: usize) -> Self {
        let (classifier, seen, builders) = (Classifier::new(), SeenEvents::default(), BTreeMap::new());
        Self {
            calendar,
            classifier,
            seen,
            max_bytes,
            from,
            until: None,
            builders,
            weight: 0,
            events: 0,
            duplicates: 0,
            latest: None,
        }
    }

    pub fn add(&mut self, event: &Event) {
        if !self.seen.is_new(event.id) {
            self.duplicates += 1;
            return;
        }
        self.events += 1;
        self.latest = self.latest.max(Some(event.time));
        if event.link_id >= self.from && self.until.is_none_or(|until| event.link_id < until) {
            let builder = self.builders.entry(event.link_id).or_default();
            self.weight -= if builder.events() == 0 { 0 } else { builder.weight() };
            builder
                .add(&Click::of(event, self.classifier.classify(event), self.calendar.hour(event.time)), event.visitor);
            self.weight += builder.weight();
            if self.weight > self.max_bytes && self.builders.len() > 1 {
                self.leave_upper_half();
            }
        }
    }

    fn leave_upper_half(&mut self) {
        let middle = self.builders.keys().nth(self.builders.len() / 2).copied();
        self.builders.retain(|link, _| Some(*link) < middle);
        self.weight = self.builders.values().map(|builder| builder.weight()).sum();
        self.until = middle;
    }
}
