//! Adds up rollups over a range of days.

mod filter;
mod links;
mod sum;
mod walk;

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    analytics::{Counts, DayRange, Filters, HOURS_SHOWN, HourCount, Period, Stats, fill_days, shift},
};
use linkwren_store::{Conn, Scope};

pub use self::links::{LinkCounts, TopLinks, link_counts, top_links};
pub(crate) use self::walk::{FIRST_LINK, LinkDays, MAX_LINKS, day_of};
use self::{
    sum::{BreakdownSum, HourSum, LinkSums, PeriodSum},
    walk::walk,
};
use crate::{calendar::Calendar, rollup::StoredDetail};

/// Enough to hold the hours that are shown, whatever the clocks did.
const RECENT_DAYS: i64 = 4;

fn too_much() -> Error {
    Error::invalid(
        "from",
        "These are too many links and days to go through one by one. Choose a shorter range, or fewer links. If links have just been moved, try again in a few minutes.",
    )
}

/// Clicks and bots alone, which the database can add up however many rows there are.
async fn bare_period(conn: &mut Conn, scope: &Scope, range: DayRange, filters: &Filters) -> Result<Period> {
    if !filters.is_empty() {
        return Err(too_much());
    }
    let days = conn.day_counts(scope, range).await?;
    let (clicks, bots) = days.iter().fold((0, 0), |(clicks, bots), day| (clicks + day.clicks, bots + day.bots));
    let counts = Counts { clicks, all_clicks: clicks, bots: Some(bots), ..Counts::default() };
    Ok(Period { counts, days: fill_days(range, &days) })
}

async fn period(conn: &mut Conn, scope: &Scope, range: DayRange, filters: &Filters) -> Result<Period> {
    let mut sum = PeriodSum::new(filters);
    match walk(conn, scope, range, |_, day, rollup| sum.add(day, rollup, filter::passed(filters, rollup).as_ref()))
        .await?
    {
        true => Ok(sum.period(range)),
        false => bare_period(conn, scope, range, filters).await,
    }
}

async fn hours(conn: &mut Conn, scope: &Scope, recent: DayRange, first: i64) -> Result<Vec<HourCount>> {
    let mut sum = HourSum::since(first);
    let is_whole = walk(conn, scope, recent, |_, _, rollup| sum.add(&StoredDetail::of(rollup))).await?;
    Ok(if is_whole { sum.hours() } else { Vec::new() })
}

/// The totals, days and breakdowns all come from one reading of each row, so they agree even while clicks arrive.
pub async fn report(
    conn: &mut Conn,
    calendar: &Calendar,
    scope: &Scope,
    (range, filters): (DayRange, &Filters),
    now: Timestamp,
) -> Result<Stats> {
    conn.require_figures().await?;
    let first_hour = calendar.hour(now) - 60 * (HOURS_SHOWN - 1);
    let (mut sum, mut by_name, mut by_hour) =
        (PeriodSum::new(filters), BreakdownSum::default(), HourSum::since(first_hour));
    let mut by_link = LinkSums::new(filters);
    let is_whole = walk(conn, scope, range, |link, day, rollup| {
        let detail = StoredDetail::of(rollup);
        let passed = (!filters.is_empty()).then(|| filter::apply(filters, rollup, &detail));
        sum.add(day, rollup, passed.as_ref());
        link.into_iter().for_each(|link| by_link.of(link).add_passed(rollup, passed.as_ref()));
        by_name.add(&detail, passed);
        by_hour.add(&detail);
    })
    .await?;
    let current = if is_whole { sum.period(range) } else { bare_period(conn, scope, range, filters).await? };
    // The hours are the latest, whatever the range. Mostly they have just been read.
    let today = calendar.day(now);
    let recent = DayRange { from: shift(today, 1 - RECENT_DAYS), to: conn.latest_day(today).await? };
    let hours = match filters.is_empty() {
        false => None,
        true if is_whole && range.from <= recent.from && range.to >= recent.to => Some(by_hour.hours()),
        true => Some(hours(conn, scope, recent, first_hour).await?),
    };
    Ok(Stats {
        filters: filters.clone(),
        previous: period(conn, scope, range.previous(), filters).await?,
        hours,
        by_link: Some(by_link.finish()).filter(|links| is_whole && !links.is_empty()),
        gaps: by_name.gaps,
        breakdowns: is_whole.then(|| by_name.breakdowns(current.counts.clicks)),
        current,
    })
}
