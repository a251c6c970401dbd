//! Rollups added up over days and links, as far as they pass the filters.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::{Timestamp, civil::Date};
use linkwren_domain::analytics::{
    BreakdownRow, Breakdowns, Counts, DIMENSIONS, DayCount, DayRange, Filters, Gaps, HourCount, OTHER, Period,
    fill_days,
};
use linkwren_domain::ids::LinkId;
use linkwren_store::DailyRollup;

use super::filter::{self, Passed};
use crate::{
    classify::Machine,
    rollup::{LINK_CAPS, StoredDetail, VisitorUnion},
};

/// The names that are followed while adding up. Later ones count as "other".
const MAX_CANDIDATES: usize = 50_000;

pub(super) struct CountSum<'a> {
    filters: &'a Filters,
    counts: Counts,
    bots: i64,
    visitors: VisitorUnion,
}

impl<'a> CountSum<'a> {
    pub fn new(filters: &'a Filters) -> Self {
        Self { filters, counts: Counts::default(), bots: 0, visitors: VisitorUnion::new() }
    }

    pub fn add(&mut self, rollup: &DailyRollup) {
        self.add_passed(rollup, filter::passed(self.filters, rollup).as_ref());
    }

    pub fn add_passed(&mut self, rollup: &DailyRollup, passed: Option<&Passed>) {
        self.counts.all_clicks += rollup.clicks;
        self.counts.clicks += passed.map_or(rollup.clicks, |passed| passed.clicks);
        match passed {
            Some(passed) => self.counts.unsorted += passed.unsorted,
            None => {
                self.bots += rollup.bots;
                self.visitors.add(&rollup.visitors);
            }
        }
    }

    pub fn counts(&self) -> Counts {
        let is_whole = self.filters.is_empty();
        let unique_visitors = is_whole.then(|| self.visitors.estimate().min(self.counts.clicks));
        Counts { bots: is_whole.then_some(self.bots), unique_visitors, ..self.counts }
    }
}

/// For rollups that come one link after another.
pub(super) struct LinkSums<'a> {
    filters: &'a Filters,
    finished: Vec<(LinkId, Counts)>,
    open: Option<(LinkId, CountSum<'a>)>,
}

impl<'a> LinkSums<'a> {
    pub fn new(filters: &'a Filters) -> Self {
        Self { filters, finished: Vec::new(), open: None }
    }

    pub fn of(&mut self, link: LinkId) -> &mut CountSum<'a> {
        self.finished.extend(self.open.take_if(|(open, _)| *open != link).map(|(link, sum)| (link, sum.counts())));
        &mut self.open.get_or_insert_with(|| (link, CountSum::new(self.filters))).1
    }

    pub fn finish(mut self) -> Vec<(LinkId, Counts)> {
        self.finished.extend(self.open.map(|(link, sum)| (link, sum.counts())));
        self.finished
    }
}

pub(super) struct PeriodSum<'a> {
    counts: CountSum<'a>,
    days: BTreeMap<Date, DayCount>,
}

impl<'a> PeriodSum<'a> {
    pub fn new(filters: &'a Filters) -> Self {
        Self { counts: CountSum::new(filters), days: BTreeMap::new() }
    }

    pub fn add(&mut self, day: Date, rollup: &DailyRollup, passed: Option<&Passed>) {
        self.counts.add_passed(rollup, passed);
        let sum = self.days.entry(day).or_insert(DayCount::empty(day));
        match passed {
            Some(passed) => (sum.clicks, sum.unsorted) = (sum.clicks + passed.clicks, sum.unsorted + passed.unsorted),
            None => (sum.clicks, sum.bots) = (sum.clicks + rollup.clicks, sum.bots + rollup.bots),
        }
    }

    pub fn period(self, range: DayRange) -> Period {
        Period { counts: self.counts.counts(), days: fill_days(range, &Vec::from_iter(self.days.into_values())) }
    }
}

#[derive(Default)]
pub(super) struct BreakdownSum {
    machines: [u64; 3],
    names: [HashMap<String, u64>; DIMENSIONS],
    pub gaps: Gaps,
}

impl BreakdownSum {
    pub fn add(&mut self, detail: &StoredDetail<'_>, passed: Option<Passed>) {
        match &passed {
            None => std::iter::zip(&mut self.machines, detail.machines).for_each(|(sum, count)| *sum += count),
            Some(Passed { gaps, .. }) => {
                self.gaps.predates_filters |= gaps.predates_filters;
                self.gaps.capped |= gaps.capped;
            }
        }
        for (dimension, (sums, names)) in std::iter::zip(&mut self.names, &detail.names).enumerate() {
            for (at, (name, all)) in names.iter().enumerate() {
                let clicks = passed.as_ref().map_or(Some(all), |passed| passed.by_name[dimension].get(at));
                let Some(&clicks) = clicks.filter(|clicks| **clicks > 0) else { continue };
                if let Some(sum) = sums.get_mut(*name) {
                    *sum += clicks;
                } else if sums.len() < MAX_CANDIDATES {
                    sums.insert((*name).to_owned(), clicks);
                }
            }
        }
    }

    pub fn breakdowns(self, clicks: i64) -> Breakdowns {
        let mut caps = LINK_CAPS.names.into_iter();
        let kinds = Machine::ALL.iter().map(|kind| (kind.to_string(), self.machines[*kind as usize]));
        Breakdowns {
            bot_kinds: ranked(kinds.filter(|(_, count)| *count > 0).collect(), usize::MAX, 0),
            people: self.names.map(|sums| ranked(sums, caps.next().unwrap_or_default(), clicks)),
        }
    }
}

/// The biggest first, and then whatever it takes to reach `total` as "other".
fn ranked(mut sums: HashMap<String, u64>, cap: usize, total: i64) -> Vec<BreakdownRow> {
    sums.remove(OTHER);
    let mut rows: Vec<BreakdownRow> =
        sums.into_iter().map(|(name, clicks)| BreakdownRow { name, clicks: clicks.cast_signed() }).collect();
    rows.sort_unstable_by(|a, b| b.clicks.cmp(&a.clicks).then_with(|| a.name.cmp(&b.name)));
    rows.truncate(cap);
    let rest = total - rows.iter().map(|row| row.clicks).sum::<i64>();
    rows.extend((rest > 0).then(|| BreakdownRow { name: OTHER.to_owned(), clicks: rest }));
    rows
}

pub(super) struct HourSum {
    /// In minutes since 1970, like the keys. Earlier hours are left out.
    first: i64,
    hours: BTreeMap<i64, (u64, u64)>,
}

impl HourSum {
    pub fn since(first: i64) -> Self {
        Self { first, hours: BTreeMap::new() }
    }

    pub fn add(&mut self, detail: &StoredDetail<'_>) {
        for (hour, clicks, bots) in detail.hours.iter().filter(|(hour, ..)| *hour >= self.first) {
            let sum = self.hours.entry(*hour).or_default();
            *sum = (sum.0 + clicks, sum.1 + bots);
        }
    }

    pub fn hours(self) -> Vec<HourCount> {
        let count = |(minute, (clicks, bots)): (i64, (u64, u64))| {
            let hour = Timestamp::from_second(minute * 60).ok()?;
            Some(HourCount { hour, clicks: clicks.cast_signed(), bots: bots.cast_signed() })
        };
        self.hours.into_iter().filter_map(count).collect()
    }
}
