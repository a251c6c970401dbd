//! Dates as exports and spreadsheets spell them. A date library picks one reading of 03/04/2025. Here every reading
//! is kept, so that the file's other dates can settle the order, or else the person is asked.

use std::sync::LazyLock;

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, DateTime, Time, date},
    tz::{Offset, TimeZone},
};
use regex::{Captures, Regex};

linkwren_domain::named_enum! {
    /// How 03/04/2025 is read.
    pub enum DateOrder {
        DayFirst = "dmy",
        MonthFirst = "mdy",
        YearFirst = "ymd",
    }
}

const NO_DATE: [&str; 10] = ["", "0", "-", "–", "never", "none", "no", "null", "n/a", "\\n"];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// In English, German, French and Spanish. Three letters or more stand for a name.
const MONTHS: [&str; 12] = [
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
];

static CLOCK: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let clock = r"(?x) t? ([0-9]{1,2}) : ([0-9]{2}) (?: :([0-9]{2}) (?: [.,]([0-9]{1,9}) )? )? \s* (?: ([ap]) \.?m\.? )? \s*
        (z\b | utc | gmt)? (?: ([+-]) ([0-9]{1,2}) (?: :? ([0-9]{2}) )? \b )? (?: \s* (?: utc | \(.*\) ) )?";
    Regex::new(clock).ok()
});

/// A time of day, with its offset if it has one.
type Clock = (Time, Option<Offset>);

pub(crate) enum ParsedDate {
    Nothing,
    Instant(Timestamp),
    Day(Date, Clock),
    /// By [`DateOrder`], each reading that is a date.
    Numbers {
        readings: [Option<Date>; 3],
        dotted: bool,
        clock: Clock,
    },
}

fn clock(found: &Captures<'_>) -> Option<Clock> {
    let text = |group: usize| found.get(group).map(|part| part.as_str());
    let number = |group: usize| text(group).and_then(|digits| digits.parse::<i8>().ok()).unwrap_or(0);
    let hour = match text(5) {
        Some(_) if number(1) > 12 => return None,
        Some(half) => number(1) % 12 + if half == "p" { 12 } else { 0 },
        None => number(1),
    };
    let nanoseconds = format!("{:0<9}", text(4).unwrap_or_default()).parse().ok()?;
    let seconds = (i32::from(number(8)) * 60 + i32::from(number(9))) * if text(7) == Some("-") { -60 } else { 60 };
    let offset = text(6).or(text(7)).map(|_| Offset::from_seconds(seconds)).transpose().ok()?;
    Some((Time::new(hour, number(2), number(3).min(59), nanoseconds).ok()?, offset))
}

/// Unix time, a spreadsheet's serial day, or a date without separators.
fn number(text: &str) -> Option<ParsedDate> {
    let (value, digits) = (text.parse::<f64>().ok()?, text.split('.').next()?.len());
    let local = |at: DateTime| ParsedDate::Day(at.date(), (at.time(), None));
    match digits {
        5 => {
            let since = SignedDuration::from_secs((value * 86_400.0).round() as i64);
            date(1899, 12, 30).at(0, 0, 0, 0).checked_add(since).ok().map(local)
        }
        8 => Date::strptime("%Y%m%d", text).ok().map(|day| local(day.into())),
        9 | 10 => Timestamp::from_millisecond((value * 1000.0) as i64).ok().map(ParsedDate::Instant),
        12 | 13 => Timestamp::from_millisecond(value as i64).ok().map(ParsedDate::Instant),
        14 => DateTime::strptime("%Y%m%d%H%M%S", text).ok().map(local),
        _ => None,
    }
}

fn day(year: &str, month: &str, day: &str) -> Option<Date> {
    let century = match year.len() {
        2 => 2000,
        4 => 0,
        _ => return None,
    };
    Date::new(year.parse::<i16>().ok()? + century, month.parse().ok()?, day.parse().ok()?).ok()
}

fn calendar(text: &str, clock: Clock) -> Option<ParsedDate> {
    let (mut numbers, mut month) = (Vec::new(), None);
    for word in text.split(|c: char| !c.is_alphanumeric() || "年月日".contains(c)).filter(|word| !word.is_empty()) {
        let is_short_for = |name: &str| word.chars().count() >= 3 && name.starts_with(word);
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
        if digits.parse::<u16>().is_ok() {
            numbers.push(digits);
        } else if let Some(at) = MONTHS.iter().position(|names| names.split(' ').any(is_short_for)) {
            month = Some((at + 1).to_string());
        } else if !WEEKDAYS.into_iter().any(is_short_for) && !["at", "of", "de", "um"].contains(&word) {
            return None;
        }
    }
    let date = match (&numbers[..], month.as_deref()) {
        (&[year, of_month], Some(month)) if year.len() == 4 => day(year, month, of_month),
        (&[of_month, year], Some(month)) => day(year, month, of_month),
        (&[year, month, of_month], None) if year.len() == 4 => day(year, month, of_month),
        (&[first, second, year], None) => {
            let year_first =
                day(first, second, year).filter(|_| text.contains('-') && second.len() == 2 && year.len() == 2);
            let readings = [day(year, second, first), day(year, first, second), year_first];
            return readings.iter().any(Option::is_some).then(|| ParsedDate::Numbers {
                readings,
                dotted: text.contains('.'),
                clock,
            });
        }
        _ => None,
    };
    date.map(|date| ParsedDate::Day(date, clock))
}

impl ParsedDate {
    /// `None` if it is not a date.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(instant) = text.parse() {
            return Some(Self::Instant(instant));
        }
        let text = text.to_lowercase();
        if NO_DATE.contains(&text.as_str()) || text.starts_with("0000-00-00") {
            return Some(Self::Nothing);
        }
        if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') && text.matches('.').count() < 2 {
            return number(&text);
        }
        if let Ok(local) = text.parse::<DateTime>()
            && !text.contains(':')
        {
            return Some(Self::Day(local.date(), (local.time(), None)));
        }
        match CLOCK.as_ref()?.captures(&text) {
            Some(found) => calendar(&text.replacen(found.get(0)?.as_str(), " ", 1), clock(&found)?),
            None => calendar(&text, (Time::midnight(), None)),
        }
    }

    /// The orders in which it can be read, if that is a question.
    pub fn fits(&self) -> Option<[bool; 3]> {
        if let Self::Numbers { readings, .. } = self { Some(readings.map(|day| day.is_some())) } else { None }
    }

    pub fn is_dotted(&self) -> bool {
        matches!(self, Self::Numbers { dotted: true, .. })
    }

    /// Whether it is two different days in these orders.
    pub fn differs(&self, orders: [DateOrder; 2]) -> bool {
        let Self::Numbers { readings, .. } = self else { return false };
        matches!(orders.map(|order| readings[order as usize]), [Some(one), Some(other)] if one != other)
    }

    /// A date without a time is that day's start, and one without an offset is in `zone`.
    pub fn resolve(self, order: Option<DateOrder>, zone: &TimeZone) -> Option<Timestamp> {
        let (day, (time, offset)) = match self {
            Self::Nothing => return None,
            Self::Instant(instant) => return Some(instant),
            Self::Day(day, clock) => (day, clock),
            Self::Numbers { readings, clock, .. } => {
                (order.and_then(|order| readings[order as usize]).or(readings.into_iter().flatten().next())?, clock)
            }
        };
        let at = offset.map_or_else(|| zone.clone(), TimeZone::fixed).to_timestamp(day.to_datetime(time));
        // The calendar ends a day early, and 9999-12-31 is a common way of saying "never".
        Some(at.unwrap_or(Timestamp::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        Some(ParsedDate::parse(text)?.resolve(None, &berlin).map(|at| at.to_string()).unwrap_or_default())
    }

    #[test]
    fn every_spelling_is_the_same_moment() {
        for text in [
            "2024-08-15T13:03:00Z",
            "2024-08-15T09:03:00-0400",
            "2024-08-15 13:03:00 +0000 UTC",
            "2024-08-15 13:03 UTC",
            "2024-08-15 15:03:00",
            "2024-08-15T15:03",
            "2024/8/15 15:03",
            "15.08.2024 15:03",
            "15/08/24 15:03",
            "8/15/2024 3:03 PM",
            "Aug 15, 2024, 3:03:00 p.m.",
            "Thursday, 15th August 2024 at 15:03",
            "15. August 2024 15:03",
            "Thu, 15 Aug 2024 13:03:00 GMT",
            "Thu Aug 15 2024 15:03:00 GMT+0200 (Central European Summer Time)",
            "15-Aug-24 15:03",
            "1723726980",
            "1723726980000",
            "20240815150300",
            "45519.6270833333",
        ] {
            assert_eq!(read(text).as_deref(), Some("2024-08-15T13:03:00Z"), "{text}");
        }
    }

    #[test]
    fn what_is_no_date_is_not_taken_for_one() {
        for text in ["soon", "2024", "31/31/2024", "2024-02-30", "15 Aug", "2024-08-15 25:00", "2024-08-15 10:00 EST"] {
            assert_eq!(read(text), None, "{text}");
        }
        assert_eq!(read("Never").as_deref(), Some(""));
    }
}
