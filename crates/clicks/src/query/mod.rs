//! Adds up rollups over a range of days.

use std::collections::{BTreeMap, HashMap};

use jiff::{Timestamp, civil::Date};
use linkwren_domain::analytics::{
    BreakdownRow, Breakdowns, DayCount, DayRange, HOURS_SHOWN, HourCount, PreviousPeriod, Stats, fill_days,
};
use linkwren_store::{Conn, DailyRollup, Result, Scope};

use crate::{
    calendar::Calendar,
    classify::Machine,
    rollup::{DetailRef, MAX_NAMES, OTHER, VisitorUnion, decode},
};

/// Beyond this many rows, which only a scope of many links can have, only clicks and bots are added up.
const MAX_ROWS: i64 = 50_000;
/// The names that are followed while adding up. Later ones count as "other".
const MAX_CANDIDATES: usize = 50_000;
const PAGE: usize = 1000;
/// Enough to hold the hours that are shown, whatever the clocks did.
const RECENT_DAYS: i64 = 4;

#[derive(Default)]
struct Sum {
    days: BTreeMap<Date, (i64, i64)>,
    machines: [u64; 3],
    names: [HashMap<String, u64>; 5],
    /// By the hour's start, in minutes since 1970.
    hours: BTreeMap<i64, (u64, u64)>,
    /// Earlier hours are left out.
    first_hour: i64,
}

impl Sum {
    fn add_hours(&mut self, hours: &[(i64, u64, u64)]) {
        for (hour, clicks, bots) in hours.iter().filter(|(hour, ..)| *hour >= self.first_hour) {
            let sum = self.hours.entry(*hour).or_default();
            *sum = (sum.0 + clicks, sum.1 + bots);
        }
    }

    fn hours(&self) -> Vec<HourCount> {
        let count = |(minute, (clicks, bots)): (&i64, &(u64, u64))| {
            Some(HourCount {
                hour: Timestamp::from_second(minute * 60).ok()?,
                clicks: clicks.cast_signed(),
                bots: bots.cast_signed(),
            })
        };
        self.hours.iter().filter_map(count).collect()
    }

    fn add(&mut self, day: Date, rollup: &DailyRollup) {
        let (clicks, bots) = self.days.entry(day).or_default();
        (*clicks, *bots) = (*clicks + rollup.clicks, *bots + rollup.bots);
        let detail: DetailRef<'_> = decode(&rollup.detail);
        self.add_hours(&detail.hours);
        std::iter::zip(&mut self.machines, detail.machines).for_each(|(sum, count)| *sum += count);
        for (sums, counts) in self.names.iter_mut().zip(detail.breakdowns) {
            for (name, clicks) in counts {
                if let Some(sum) = sums.get_mut(name) {
                    *sum += clicks;
                } else if sums.len() < MAX_CANDIDATES {
                    sums.insert(name.to_owned(), clicks);
                }
            }
        }
    }

    fn breakdowns(self, clicks: i64) -> Breakdowns {
        let mut caps = MAX_NAMES.into_iter();
        let [countries, referrers, devices, browsers, systems] =
            self.names.map(|sums| ranked(sums, caps.next().unwrap_or_default(), clicks));
        let kinds = Machine::ALL
            .iter()
            .map(|kind| (kind.to_string(), self.machines[*kind as usize]))
            .filter(|(_, count)| *count > 0);
        Breakdowns {
            countries,
            referrers,
            devices,
            browsers,
            systems,
            bot_kinds: ranked(kinds.collect(), usize::MAX, 0),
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

/// Shows each row to `each`, a page at a time. Returns false, having shown none, if there are over `most`.
async fn walk(
    conn: &mut Conn,
    scope: &Scope,
    range: DayRange,
    most: i64,
    mut each: impl FnMut(Date, &DailyRollup),
) -> Result<bool> {
    if conn.rollup_rows(scope, range, most + 1).await? > most {
        return Ok(false);
    }
    let mut after = None;
    loop {
        let page = conn.rollups(scope, range, after, PAGE).await?;
        page.iter().for_each(|(_, day, rollup)| each(*day, rollup));
        after = page.last().map(|(link, day, _)| (*link, *day));
        if page.len() < PAGE {
            return Ok(true);
        }
    }
}

async fn previous(conn: &mut Conn, scope: &Scope, range: DayRange) -> Result<PreviousPeriod> {
    let (days, mut visitors) = (conn.day_counts(scope, range).await?, VisitorUnion::new());
    let whole =
        days.is_empty() || walk(conn, scope, range, MAX_ROWS, |_, rollup| visitors.add(&rollup.visitors)).await?;
    let clicks = days.iter().map(|day| day.clicks).sum();
    Ok(PreviousPeriod {
        clicks,
        bots: days.iter().map(|day| day.bots).sum(),
        unique_visitors: whole.then(|| visitors.estimate().min(clicks)),
    })
}

/// The totals, days and breakdowns all come from one reading of each row, so they agree even while clicks arrive.
pub async fn report(
    conn: &mut Conn,
    calendar: &Calendar,
    scope: &Scope,
    range: DayRange,
    now: Timestamp,
) -> Result<Stats> {
    let first_hour = calendar.hour(now) - 60 * (HOURS_SHOWN - 1);
    let (mut sum, mut visitors) = (Sum { first_hour, ..Sum::default() }, VisitorUnion::new());
    let detailed = walk(conn, scope, range, MAX_ROWS, |day, rollup| {
        sum.add(day, rollup);
        visitors.add(&rollup.visitors);
    })
    .await?;
    // The hours are the latest, whatever the range. Mostly they have just been read.
    let recent = DayRange::ending(calendar.day(now), RECENT_DAYS);
    if !detailed || range.from > recent.from || range.to < recent.to {
        sum.hours.clear();
        // A single day that is shown in detail has its hours too.
        let most = if detailed { MAX_ROWS * RECENT_DAYS } else { MAX_ROWS };
        walk(conn, scope, recent, most, |_, rollup| sum.add_hours(&decode::<DetailRef<'_>>(&rollup.detail).hours))
            .await?;
    }
    let counted: Vec<DayCount> = match detailed {
        true => {
            sum.days.iter().map(|(day, (clicks, bots))| DayCount { day: *day, clicks: *clicks, bots: *bots }).collect()
        }
        false => conn.day_counts(scope, range).await?,
    };
    let clicks = counted.iter().map(|day| day.clicks).sum();
    Ok(Stats {
        clicks,
        bots: counted.iter().map(|day| day.bots).sum(),
        unique_visitors: detailed.then(|| visitors.estimate().min(clicks)),
        previous: previous(conn, scope, range.previous()).await?,
        days: fill_days(range, &counted),
        hours: sum.hours(),
        breakdowns: if detailed { sum.breakdowns(clicks) } else { Breakdowns::default() },
    })
}
