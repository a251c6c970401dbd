//! Click figures as a spreadsheet.

use linkwren_domain::analytics::{BreakdownRow, Stats};

use crate::csv::write_rows;

/// One table: filter it by its first column.
pub fn stats_csv(stats: &Stats) -> Vec<u8> {
    let mut file = b"breakdown,name,clicks,bots,unique_visitors\n".to_vec();
    let mut row = |breakdown: &str, name: &str, figures: [Option<i64>; 3]| {
        let [clicks, bots, visitors] = figures.map(|figure| figure.map(|n| n.to_string()).unwrap_or_default());
        write_rows([[breakdown, name, &clicks, &bots, &visitors]], &mut file);
    };
    let (range, by) = (stats.range(), &stats.breakdowns);
    row(
        "total",
        &format!("{} to {}", range.from, range.to),
        [Some(stats.clicks), Some(stats.bots), stats.unique_visitors],
    );
    for day in &stats.days {
        row("day", &day.day.to_string(), [Some(day.clicks), Some(day.bots), None]);
    }
    let people: [(&str, &[BreakdownRow]); 5] = [
        ("country", &by.countries),
        ("referrer", &by.referrers),
        ("device", &by.devices),
        ("browser", &by.browsers),
        ("system", &by.systems),
    ];
    for (breakdown, rows) in people {
        rows.iter().for_each(|named| row(breakdown, &named.name, [Some(named.clicks), None, None]));
    }
    by.bot_kinds.iter().for_each(|kind| row("bot kind", &kind.name, [None, Some(kind.clicks), None]));
    file
}
