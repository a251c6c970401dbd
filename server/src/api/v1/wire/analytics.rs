use jiff::{Timestamp, civil::Date};
use linkwren_domain::analytics::{self, BreakdownRow};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Stats {
    /// Clicks by people.
    clicks: i64,
    /// Requests by machines, which are not part of `clicks`.
    bots: i64,
    /// An estimate, within about 2%. Someone who clicks two links is a visitor of each. Null, and the breakdowns
    /// empty, when the range has over 50,000 days of links with clicks.
    unique_visitors: Option<i64>,
    /// The same three for the period of the same length just before.
    previous: Previous,
    /// Every day of the range, those without clicks included.
    days: Vec<DayCount>,
    /// Those of the last 48 hours in which anything happened, whatever the range.
    hours: Vec<HourCount>,
    #[serde(flatten)]
    #[schema(inline)]
    breakdowns: Breakdowns,
}

#[derive(Serialize, ToSchema)]
struct Previous {
    clicks: i64,
    bots: i64,
    unique_visitors: Option<i64>,
}

#[derive(Serialize, ToSchema)]
struct DayCount {
    #[schema(value_type = String, format = Date)]
    day: Date,
    clicks: i64,
    bots: i64,
}

#[derive(Serialize, ToSchema)]
struct HourCount {
    /// When the hour began.
    #[schema(value_type = String, format = DateTime)]
    hour: Timestamp,
    clicks: i64,
    bots: i64,
}

#[derive(Serialize, ToSchema)]
struct Named {
    name: String,
    clicks: i64,
}

#[derive(Serialize, ToSchema)]
struct Breakdowns {
    /// By ISO code, or `unknown`. Like the next four it adds up to `clicks`, with what does not fit under `other`.
    countries: Vec<Named>,
    /// By host, or `direct`.
    referrers: Vec<Named>,
    /// `desktop`, `mobile` or `tablet`.
    devices: Vec<Named>,
    browsers: Vec<Named>,
    /// By operating system.
    systems: Vec<Named>,
    /// `preview`, `crawler` and `tool`, adding up to `bots`.
    bot_kinds: Vec<Named>,
}

impl From<analytics::Stats> for Stats {
    fn from(stats: analytics::Stats) -> Self {
        let analytics::PreviousPeriod { clicks, bots, unique_visitors } = stats.previous;
        let day = |count: analytics::DayCount| DayCount { day: count.day, clicks: count.clicks, bots: count.bots };
        let hour = |count: analytics::HourCount| HourCount { hour: count.hour, clicks: count.clicks, bots: count.bots };
        Self {
            clicks: stats.clicks,
            bots: stats.bots,
            unique_visitors: stats.unique_visitors,
            previous: Previous { clicks, bots, unique_visitors },
            days: stats.days.into_iter().map(day).collect(),
            hours: stats.hours.into_iter().map(hour).collect(),
            breakdowns: stats.breakdowns.into(),
        }
    }
}

impl From<analytics::Breakdowns> for Breakdowns {
    fn from(by: analytics::Breakdowns) -> Self {
        let named = |rows: Vec<BreakdownRow>| {
            rows.into_iter().map(|row| Named { name: row.name, clicks: row.clicks }).collect()
        };
        Self {
            countries: named(by.countries),
            referrers: named(by.referrers),
            devices: named(by.devices),
            browsers: named(by.browsers),
            systems: named(by.systems),
            bot_kinds: named(by.bot_kinds),
        }
    }
}
