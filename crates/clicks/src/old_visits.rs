//! Another shortener's visits to one link, added up by day.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use linkwren_domain::analytics::Source;
use linkwren_store::DailyRollup;
use url::Url;

use crate::{
    calendar::Calendar,
    classify::{Machine, Visitor, read_agent},
    rollup::{Click, RollupBuilder},
};

pub struct OldVisit<'a> {
    pub at: Timestamp,
    /// By that shortener's judgement, so that the totals stay as they were.
    pub is_bot: bool,
    pub user_agent: &'a str,
    pub country: Option<&'a str>,
    pub referrer: &'a str,
}

pub struct OldVisits {
    calendar: Calendar,
    days: BTreeMap<Date, RollupBuilder>,
}

impl OldVisits {
    pub fn new(calendar: Calendar) -> Self {
        Self { calendar, days: BTreeMap::new() }
    }

    pub fn add(&mut self, visit: &OldVisit<'_>) {
        let (person, referrer) = (read_agent(visit.user_agent).0, Url::parse(visit.referrer).ok());
        let click = Click {
            visitor: if visit.is_bot { Visitor::Machine(Machine::Crawler) } else { Visitor::Person(person) },
            hour: self.calendar.hour(visit.at),
            country: visit.country.filter(|code| code.len() == 2),
            referrer: referrer.as_ref().and_then(Url::domain).filter(|host| host.len() <= 253),
            source: Source::Link,
            route: None,
        };
        self.days.entry(self.calendar.day(visit.at)).or_default().add(&click, 0);
    }

    /// Roughly, of memory.
    pub fn bytes(&self) -> usize {
        self.days.values().map(RollupBuilder::weight).sum()
    }

    /// In order. Nothing tells one visitor from another, so they have no count of those.
    pub fn into_days(self) -> impl Iterator<Item = (Date, DailyRollup)> {
        self.days.into_iter().map(|(day, mut sum)| (day, DailyRollup { visitors: Vec::new(), ..sum.build() }))
    }
}
