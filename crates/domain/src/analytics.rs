//! Click figures as callers see them.

use jiff::{Span, Timestamp, civil::Date};

use crate::error::{Error, Result};

/// The longest range that can be asked for: 30 years.
pub const MAX_DAYS: i64 = 11_000;
pub const HOURS_SHOWN: i64 = 48;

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
    pub bots: i64,
}

/// One entry for each day of the range, zero where `counted`, which is in order, has none.
pub fn fill_days(range: DayRange, counted: &[DayCount]) -> Vec<DayCount> {
    let on = |day: Date| counted.binary_search_by_key(&day, |count| count.day).ok().and_then(|at| counted.get(at));
    range.days().map(|day| on(day).copied().unwrap_or(DayCount { day, clicks: 0, bots: 0 })).collect()
}

#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// Clicks by people.
    pub clicks: i64,
    /// Requests by machines, which are not part of `clicks`.
    pub bots: i64,
    /// An estimate, within about 2%. Someone who clicks two links is a visitor of each. Null, and the breakdowns
    /// empty, when the range has over 50,000 days of links with clicks.
    pub unique_visitors: Option<i64>,
    /// The same three for the period of the same length just before.
    pub previous: PreviousPeriod,
    /// Every day of the range, those without clicks included.
    pub days: Vec<DayCount>,
    /// Those of the last 48 hours in which anything happened, whatever the range.
    pub hours: Vec<HourCount>,
    pub breakdowns: Breakdowns,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PreviousPeriod {
    pub clicks: i64,
    pub bots: i64,
    pub unique_visitors: Option<i64>,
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
    /// By ISO code, or `unknown`. Like the next four it adds up to `clicks`, with what does not fit under `other`.
    pub countries: Vec<BreakdownRow>,
    /// By host, or `direct`.
    pub referrers: Vec<BreakdownRow>,
    /// `desktop`, `mobile` or `tablet`.
    pub devices: Vec<BreakdownRow>,
    pub browsers: Vec<BreakdownRow>,
    /// By operating system.
    pub systems: Vec<BreakdownRow>,
    /// `preview`, `crawler` and `tool`, adding up to `bots`.
    pub bot_kinds: Vec<BreakdownRow>,
}

impl Stats {
    pub fn range(&self) -> DayRange {
        let day = |count: Option<&DayCount>| count.map_or(Date::ZERO, |count| count.day);
        DayRange { from: day(self.days.first()), to: day(self.days.last()) }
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
        let counted = [DayCount { day: date(2024, 3, 1), clicks: 4, bots: 1 }];
        let filled = fill_days(DayRange::ending(date(2024, 3, 2), 3), &counted);
        assert_eq!(filled.iter().map(|day| day.clicks).collect::<Vec<_>>(), [0, 4, 0]);
    }
}
