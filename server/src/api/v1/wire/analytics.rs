use jiff::{Timestamp, civil::Date};
use linkwren_domain::analytics::{self, BreakdownRow, Counts};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Stats {
    /// Clicks by people. With filters, null if none is known to pass and some are `unsorted`.
    #[schema(required)]
    clicks: Option<i64>,
    /// Clicks that may or may not pass the filters, and are not in `clicks`: they were counted before there were
    /// filters, or on a day with more combinations than are kept. Without filters, 0.
    unsorted: i64,
    /// Requests by machines, which are not part of `clicks`. Null only with filters.
    #[schema(required)]
    bots: Option<i64>,
    /// An estimate, within about 2%. Someone who clicks two links is a visitor of each. Null with filters. Null too,
    /// and the breakdowns empty, when a tag has over 400,000 days of links with clicks in the range.
    unique_visitors: Option<i64>,
    /// The same for the period of the same length just before.
    previous: Previous,
    /// Every day of the range, those without clicks included.
    days: Vec<DayCount>,
    /// Those of the last 48 hours in which anything happened, whatever the range. Null only with filters.
    #[schema(required)]
    hours: Option<Vec<HourCount>>,
    #[serde(flatten)]
    #[schema(inline)]
    breakdowns: Breakdowns,
}

#[derive(Serialize, ToSchema)]
struct Previous {
    #[schema(required)]
    clicks: Option<i64>,
    unsorted: i64,
    #[schema(required)]
    bots: Option<i64>,
    unique_visitors: Option<i64>,
    days: Vec<DayCount>,
}

/// Its figures are as those of the whole range.
#[derive(Serialize, ToSchema)]
struct DayCount {
    #[schema(value_type = String, format = Date)]
    day: Date,
    #[schema(required)]
    clicks: Option<i64>,
    unsorted: i64,
    #[schema(required)]
    bots: Option<i64>,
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
    /// By ISO code, or `unknown`. Like the next six it adds up to `clicks`, with what does not fit under `other`, and is null if that is.
    #[schema(required)]
    countries: Option<Vec<Named>>,
    /// By host, or `direct`.
    #[schema(required)]
    referrers: Option<Vec<Named>>,
    /// `desktop`, `mobile` or `tablet`.
    #[schema(required)]
    devices: Option<Vec<Named>>,
    #[schema(required)]
    browsers: Option<Vec<Named>>,
    /// By operating system.
    #[schema(required)]
    systems: Option<Vec<Named>>,
    /// `qr` for a visit to `/CODE?qr`, and else `link`.
    #[schema(required)]
    sources: Option<Vec<Named>>,
    /// What answered: `rule-1` or `side-1` and so on, by their places at the time, `fallback` or `default`.
    #[schema(required)]
    routes: Option<Vec<Named>>,
    /// `preview`, `crawler` and `tool`, adding up to `bots`. Null only with filters.
    #[schema(required)]
    bot_kinds: Option<Vec<Named>>,
}

fn days(period: &analytics::Period) -> Vec<DayCount> {
    let day = |count: &analytics::DayCount| DayCount {
        day: count.day,
        clicks: count.known_clicks(),
        unsorted: count.unsorted,
        bots: period.counts.bots.and(Some(count.bots)),
    };
    period.days.iter().map(day).collect()
}

fn named(rows: Vec<BreakdownRow>) -> Vec<Named> {
    rows.into_iter().map(|row| Named { name: row.name, clicks: row.clicks }).collect()
}

impl From<analytics::Stats> for Stats {
    fn from(stats: analytics::Stats) -> Self {
        let (now, before, by) = (stats.current.counts, stats.previous.counts, stats.breakdowns.unwrap_or_default());
        let hour = |count: analytics::HourCount| HourCount { hour: count.hour, clicks: count.clicks, bots: count.bots };
        let [countries, referrers, devices, browsers, systems, sources, routes] =
            by.people.map(|rows| now.known_clicks().and(Some(named(rows))));
        let bot_kinds = now.bots.and(Some(named(by.bot_kinds)));
        Self {
            clicks: now.known_clicks(),
            unsorted: now.unsorted,
            bots: now.bots,
            unique_visitors: now.unique_visitors,
            previous: Previous {
                clicks: before.known_clicks(),
                unsorted: before.unsorted,
                bots: before.bots,
                unique_visitors: before.unique_visitors,
                days: days(&stats.previous),
            },
            days: days(&stats.current),
            hours: stats.hours.map(|hours| hours.into_iter().map(hour).collect()),
            breakdowns: Breakdowns { countries, referrers, devices, browsers, systems, sources, routes, bot_kinds },
        }
    }
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Asc,
    Desc,
}

/// Its figures are as those of `Stats`.
#[derive(Serialize, ToSchema)]
pub struct LinkFigures {
    code: String,
    domain: String,
    short_url: String,
    title: Option<String>,
    long_url: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    clicks: Option<i64>,
    unsorted: i64,
    bots: Option<i64>,
    unique_visitors: Option<i64>,
}

impl From<analytics::LinkFigures> for LinkFigures {
    fn from(row: analytics::LinkFigures) -> Self {
        let analytics::LinkFigures { code, hostname: domain, short_url, title, long_url, created_at, counts, .. } = row;
        let (clicks, Counts { unsorted, bots, unique_visitors, .. }) = (counts.known_clicks(), counts);
        Self { code, domain, short_url, title, long_url, created_at, clicks, unsorted, bots, unique_visitors }
    }
}
