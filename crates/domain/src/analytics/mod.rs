//! Click figures as callers see them.

mod filters;

use jiff::{Span, Timestamp, civil::Date};

pub use self::filters::{DIMENSIONS, Dimension, Filters, OTHER, Source, site};
use crate::{
    error::{Error, Result},
    ids::{DomainId, LinkId},
};

/// The longest range that can be asked for: 30 years.
pub const MAX_DAYS: i64 = 11_000;
pub const HOURS_SHOWN: i64 = 48;
pub const NO_FIGURES: &str =
    "Figures are unavailable right now. Links go on working, and their clicks will be counted.";

/// Whole days in the installation's time zone, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DayRange {
    pub from: Date,
    pub to: Date,
}

impl DayRange {
    pub fn new(from: Date, to: Date) -> Result<Self> {
        let range = Self { from, to };
        if from.year() < 1970 {
            return Err(Error::invalid("from", "A range starts in 1970 or later."));
        }
        match range.length() {
            ..=0 => Err(Error::invalid("from", format!("The range starts ({from}) after it ends ({to})."))),
            1..=MAX_DAYS => Ok(range),
            _ => Err(Error::invalid("from", "A range covers at most 30 years.")),
        }
    }

    /// The `length` days that end with `to`.
    pub fn ending(to: Date, length: i64) -> Self {
        Self { from: shift(to, 1 - length), to }
    }

    pub fn length(self) -> i64 {
        self.from.duration_until(self.to).as_hours() / 24 + 1
    }

    /// The period of the same length just before this one.
    pub fn previous(self) -> Self {
        Self::ending(shift(self.from, -1), self.length())
    }

    pub fn days(self) -> impl Iterator<Item = Date> {
        std::iter::successors(Some(self.from), |day| day.tomorrow().ok()).take_while(move |day| *day <= self.to)
    }
}

/// The day `days` later, or earlier if negative.
pub fn shift(day: Date, days: i64) -> Date {
    Span::new().try_days(days).map_or(day, |span| day.saturating_add(span))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DayCount {
    pub day: Date,
    pub clicks: i64,
    /// With filters, 0.
    pub bots: i64,
    /// Clicks that may or may not pass the filters, and are not in `clicks`.
    pub unsorted: i64,
}

impl DayCount {
    pub fn empty(day: Date) -> Self {
        Self { day, clicks: 0, bots: 0, unsorted: 0 }
    }

    pub fn known_clicks(&self) -> Option<i64> {
        known(self.clicks, self.unsorted)
    }
}

/// What cannot be told is never given as zero.
fn known(clicks: i64, unsorted: i64) -> Option<i64> {
    (clicks > 0 || unsorted == 0).then_some(clicks)
}

/// One entry for each day of the range, zero where `counted`, which is in order, has none.
pub fn fill_days(range: DayRange, counted: &[DayCount]) -> Vec<DayCount> {
    let on = |day: Date| counted.binary_search_by_key(&day, |count| count.day).ok().and_then(|at| counted.get(at));
    range.days().map(|day| on(day).copied().unwrap_or(DayCount::empty(day))).collect()
}

/// The headline numbers of any set of links and days.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// By people, as far as they pass the filters.
    pub clicks: i64,
    /// See [`DayCount::unsorted`].
    pub unsorted: i64,
    /// Whether they pass or not.
    pub all_clicks: i64,
    /// Filters apply to neither of these two, so with filters they are `None`.
    pub bots: Option<i64>,
    pub unique_visitors: Option<i64>,
}

impl Counts {
    pub fn known_clicks(&self) -> Option<i64> {
        known(self.clicks, self.unsorted)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Period {
    pub counts: Counts,
    /// Every day of it, those without clicks included.
    pub days: Vec<DayCount>,
}

/// Why filters could not sort every click.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gaps {
    /// Some were counted before there were filters.
    pub predates_filters: bool,
    /// A day had more combinations or names than are kept.
    pub capped: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub filters: Filters,
    pub current: Period,
    /// Of the same length, just before.
    pub previous: Period,
    /// Those of the last 48 hours in which anything happened, whatever the range. `None` with filters.
    pub hours: Option<Vec<HourCount>>,
    /// `None`, like the unique visitors, if there was too much to read.
    pub breakdowns: Option<Breakdowns>,
    pub gaps: Gaps,
    /// The links that had clicks, in the order of their ids, if they had to be read one by one anyway.
    pub by_link: Option<Vec<(LinkId, Counts)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HourCount {
    /// When the hour began.
    pub hour: Timestamp,
    pub clicks: i64,
    pub bots: i64,
}

#[derive(Clone, Debug)]
pub struct BreakdownRow {
    pub name: String,
    pub clicks: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Breakdowns {
    /// By [`Dimension`]. Each adds up to the clicks, with what does not fit under [`OTHER`].
    pub people: [Vec<BreakdownRow>; DIMENSIONS],
    /// They add up to the bots.
    pub bot_kinds: Vec<BreakdownRow>,
}

impl Breakdowns {
    pub fn by(&self, dimension: Dimension) -> &[BreakdownRow] {
        &self.people[dimension as usize]
    }
}

impl Stats {
    pub fn range(&self) -> DayRange {
        let day = |count: Option<&DayCount>| count.map_or(Date::ZERO, |count| count.day);
        DayRange { from: day(self.current.days.first()), to: day(self.current.days.last()) }
    }
}

/// A row of a report. It holds no more of the link than its reader may see.
pub struct LinkFigures {
    pub code: String,
    pub hostname: String,
    pub short_url: String,
    /// See [`crate::links::Link::name`] and [`crate::links::Link::label`].
    pub name: String,
    pub label: String,
    pub title: Option<String>,
    pub long_url: Option<String>,
    pub created_at: Timestamp,
    pub counts: Counts,
}

/// A request that was redirected, as it is exported.
pub struct SingleClick {
    pub time: Timestamp,
    pub domain: DomainId,
    pub code: String,
    /// `None` for a person.
    pub bot_kind: Option<String>,
    /// Only Shlink's clients get it, which draw their charts from it.
    pub user_agent: std::sync::Arc<str>,
    /// By [`Dimension`].
    pub names: [String; DIMENSIONS],
}

crate::named_enum! {
    /// The order of a table of links' figures.
    #[derive(Default)]
    pub enum ReportSort {
        #[default]
        Clicks = "clicks",
        UniqueVisitors = "unique_visitors",
        Bots = "bots",
        CreatedAt = "created_at",
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn ranges_include_both_ends() {
        let week = DayRange::ending(date(2024, 3, 2), 7);
        assert_eq!((week.from, week.days().count()), (date(2024, 2, 25), 7));
        assert_eq!(week.previous(), DayRange::new(date(2024, 2, 18), date(2024, 2, 24)).unwrap());
        assert!(DayRange::new(week.to, week.from).is_err());
        assert!(DayRange::new(week.from, Date::MAX).is_err());
    }

    #[test]
    fn days_without_clicks_are_filled() {
        let counted = [DayCount { day: date(2024, 3, 1), clicks: 4, bots: 1, unsorted: 0 }];
        let filled = fill_days(DayRange::ending(date(2024, 3, 2), 3), &counted);
        assert_eq!(filled.iter().map(|day| day.clicks).collect::<Vec<_>>(), [0, 4, 0]);
    }
}
