//! Click figures as spreadsheets. A figure that cannot be told is a blank cell.

use linkwren_domain::analytics::{Counts, DayRange, Dimension, LinkFigures, SingleClick, Stats};

use crate::csv::write_rows;

pub const LINKS_HEADER: &str =
    "code,domain,short_url,title,long_url,clicks,bots,unique_visitors,unsorted_clicks,from,to,time_zone,filters\n";
pub const CLICKS_HEADER: &str = "time,code,domain,bot_kind,country,referrer,device,browser,system,source,route\n";

/// What figures are of.
pub struct Basis {
    pub range: DayRange,
    /// That which cuts the days.
    pub time_zone: String,
    /// Each as `NAME=VALUE`.
    pub filters: Vec<String>,
}

fn cell(figure: Option<i64>) -> String {
    figure.map(|n| n.to_string()).unwrap_or_default()
}

fn headlines(counts: &Counts) -> [Option<i64>; 3] {
    [counts.known_clicks(), counts.bots, counts.unique_visitors]
}

/// One table: filter it by its first column.
pub fn summary(stats: &Stats, basis: &Basis) -> Vec<u8> {
    let mut file = b"breakdown,name,clicks,bots,unique_visitors\n".to_vec();
    let mut row = |breakdown: &str, name: &str, figures: [Option<i64>; 3]| {
        let [clicks, bots, visitors] = figures.map(cell);
        write_rows([[breakdown, name, &clicks, &bots, &visitors]], &mut file);
    };
    let counts = &stats.current.counts;
    row("total", &format!("{} to {}", basis.range.from, basis.range.to), headlines(counts));
    for day in &stats.current.days {
        row("day", &day.day.to_string(), [day.known_clicks(), counts.bots.and(Some(day.bots)), None]);
    }
    if let Some(breakdowns) = &stats.breakdowns {
        for dimension in Dimension::ALL {
            for named in breakdowns.by(*dimension) {
                row(dimension.as_str(), &named.name, [Some(named.clicks), None, None]);
            }
        }
        breakdowns.bot_kinds.iter().for_each(|kind| row("bot kind", &kind.name, [None, Some(kind.clicks), None]));
    }
    for day in stats.current.days.iter().filter(|day| day.unsorted > 0) {
        row("unsorted", &day.day.to_string(), [Some(day.unsorted), None, None]);
    }
    basis.filters.iter().for_each(|filter| row("filter", filter, [None; 3]));
    row("time zone", &basis.time_zone, [None; 3]);
    file
}

/// Under [`LINKS_HEADER`]. Each row says what it is of, so that it can be pasted anywhere.
pub fn link_rows(rows: &[LinkFigures], basis: &Basis) -> Vec<u8> {
    let (from, to, filters) = (basis.range.from.to_string(), basis.range.to.to_string(), basis.filters.join("; "));
    let mut file = Vec::new();
    for row in rows {
        let [title, url] = [&row.title, &row.long_url].map(|text| text.as_deref().unwrap_or_default());
        let ([clicks, bots, visitors], unsorted) = (headlines(&row.counts).map(cell), row.counts.unsorted.to_string());
        let link = [&*row.code, &row.hostname, &row.short_url, title, url];
        let figures = [&*clicks, &bots, &visitors, &unsorted, &from, &to, &basis.time_zone, &filters];
        write_rows([link.into_iter().chain(figures)], &mut file);
    }
    file
}

/// Under [`CLICKS_HEADER`].
pub fn click_row(click: &SingleClick, hostname: &str, into: &mut Vec<u8>) {
    let time = format!("{:.0}", click.time);
    let first = [&*time, &click.code, hostname, click.bot_kind.as_deref().unwrap_or_default()];
    write_rows([first.into_iter().chain(click.names.iter().map(String::as_str))], into);
}
