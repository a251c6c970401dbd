//! Charts. plotters draws the bars, stretched to any width. All text is HTML, so it stays sharp and can take focus.

use jiff::{SignedDuration, Timestamp, civil::Date};
use leptos::prelude::*;
use linkwren_domain::{
    analytics::{DayCount, HOURS_SHOWN, HourCount},
    text::{count, grouped},
};
use plotters::prelude::{ChartBuilder, Color, IntoDrawingArea, RGBColor, Rectangle, SVGBackend};

use super::format::{installation_zone, local_time};

/// Beyond this many days, a column is a month.
const MOST_DAYS: usize = 400;
/// The style sheet tells the bars apart by these, and gives them the theme's own.
const CURRENT: RGBColor = RGBColor(15, 118, 110);
const BEFORE: RGBColor = RGBColor(153, 153, 153);
const CANVAS: (u32, u32) = (8000, 1000);

#[derive(Clone, Default)]
pub struct Column {
    /// For the axis.
    pub short: String,
    pub label: String,
    pub clicks: i64,
    pub bots: i64,
    /// See [`DayCount::unsorted`].
    pub unsorted: i64,
    /// Its counterpart in the period before, if that is shown too.
    pub before: Option<Box<Column>>,
}

impl Column {
    fn figure(&self) -> String {
        match (self.clicks, self.unsorted) {
            (clicks, 0) => grouped(clicks),
            (0, _) => "Unknown".to_owned(),
            (clicks, _) => format!("At least {}", grouped(clicks)),
        }
    }

    fn in_words(&self) -> String {
        match (self.clicks, self.unsorted) {
            (clicks, 0) => count(clicks, "click"),
            (0, unsorted) => format!("Unknown, of {}", count(unsorted, "click")),
            (clicks, _) => format!("At least {}", count(clicks, "click")),
        }
    }
}

/// `before` is empty, or as long as `days`.
pub fn columns_by_day(days: &[DayCount], before: &[DayCount]) -> Vec<Column> {
    let monthly = days.len() > MOST_DAYS;
    let (short, long) = if monthly { ("%b %Y", "%B %Y") } else { ("%-d %b", "%a %-d %b %Y") };
    let month = |day: Date| (day.year(), day.month());
    let column = |group: &[DayCount], long: &str| {
        let first = group.first()?.day;
        Some(Column {
            short: first.strftime(short).to_string(),
            label: first.strftime(long).to_string(),
            clicks: group.iter().map(|day| day.clicks).sum(),
            bots: group.iter().map(|day| day.bots).sum(),
            unsorted: group.iter().map(|day| day.unsorted).sum(),
            before: None,
        })
    };
    let (mut rest, long_before) = (before, if monthly { "As many days from %-d %b %Y" } else { long });
    let paired = |group: &[DayCount]| {
        let before = rest.split_off(..group.len()).and_then(|group| column(group, long_before)).map(Box::new);
        Some(Column { before, ..column(group, long)? })
    };
    days.chunk_by(|a, b| monthly && month(a.day) == month(b.day)).filter_map(paired).collect()
}

/// Hours begin by the installation's clock, which in the reader's zone may be on the half hour.
pub fn columns_by_hour(hours: &[HourCount], now: Timestamp) -> Vec<Column> {
    let zone = installation_zone();
    let column = |back: i64| {
        let during = now - SignedDuration::from_hours(back);
        let count = hours.iter().find(|count| (0..3600).contains(&count.hour.duration_until(during).as_secs()));
        let start = during - SignedDuration::from_mins(zone.to_datetime(during).minute().into());
        Column {
            short: local_time(start, "%a %H:%M"),
            label: local_time(start, "%a %-d %b, %H:%M %Z"),
            clicks: count.map_or(0, |count| count.clicks),
            bots: count.map_or(0, |count| count.bots),
            ..Column::default()
        }
    };
    (0..HOURS_SHOWN).rev().map(column).collect()
}

/// The top of the axis: a round number whose half is whole.
fn ceiling(most: i64) -> i64 {
    let steps = (0..17).flat_map(|power| [2, 3, 4, 5, 6, 8, 10, 12, 16].map(|step| step * 10_i64.pow(power)));
    steps.into_iter().find(|top| *top >= most && top % 2 == 0).unwrap_or(most)
}

fn draw(columns: &[Column], top: i64) -> Option<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, CANVAS).into_drawing_area();
        let (width, top) = (columns.len() as f64, top as f64);
        let mut chart = ChartBuilder::on(&area).build_cartesian_2d(0.0..width, 0.0..top).ok()?;
        let half = (width * 0.035).min(0.38);
        let bar = |(left, right): (f64, f64), clicks: i64, color: RGBColor| {
            // One click beside a million is still to be seen.
            (clicks > 0)
                .then(|| Rectangle::new([(left, 0.0), (right, (clicks as f64).max(top / 120.0))], color.filled()))
        };
        let bars = (0..).zip(columns).flat_map(|(index, column): (u32, &Column)| {
            let middle = f64::from(index) + 0.5;
            let before = column.before.as_ref().and_then(|before| bar((middle - half, middle), before.clicks, BEFORE));
            let left = if column.before.is_some() { middle } else { middle - half };
            before.into_iter().chain(bar((left, middle + half), column.clicks, CURRENT))
        });
        chart.draw_series(bars).ok()?;
        area.present().ok()?;
    }
    Some(svg.replacen("<svg ", r#"<svg preserveAspectRatio="none" aria-hidden="true" "#, 1))
}

#[component]
pub fn Chart(
    id: &'static str,
    label: &'static str,
    columns: Vec<Column>,
    #[prop(optional)] hides_bots: bool,
) -> impl IntoView {
    let both = columns.iter().flat_map(|column| [column].into_iter().chain(column.before.as_deref()));
    let (top, compares) = (
        ceiling(both.map(|column| column.clicks).max().unwrap_or(0)),
        columns.iter().any(|column| column.before.is_some()),
    );
    let mut marks = vec![0, columns.len().saturating_sub(1)];
    marks.dedup();
    if columns.len() > 6 {
        marks.insert(1, columns.len() / 2);
    }
    let marks =
        marks.into_iter().filter_map(|at| columns.get(at)).map(|column| view! { <span>{column.short.clone()}</span> });
    let hover = columns.iter().enumerate().map(|(index, column)| {
        let (clicks, bots) = (column.in_words(), (column.bots > 0).then(|| count(column.bots, "bot")));
        let before = column.before.as_ref().map(|before| format!("{}: {}", before.label, before.in_words()));
        let notes: Vec<String> = bots.into_iter().chain(before).collect();
        let label = format!("{}: {}", column.label, [std::slice::from_ref(&clicks), &notes].concat().join(", "));
        view! {
            <div class="chart-column" class:late={index * 2 >= columns.len()} class:unsorted={column.unsorted > 0}
                tabindex="0" role="img" aria-label=label>
                <span class="tip">
                    <span>{column.label.clone()}</span>
                    <strong>{clicks}</strong>
                    {notes.into_iter().map(|note| view! { <span>{note}</span> }).collect_view()}
                </span>
            </div>
        }
    });
    let rows = columns.iter().map(|column| {
        let more = [(!hides_bots).then(|| grouped(column.bots)), column.before.as_deref().map(Column::figure)];
        let more = more.into_iter().flatten().map(|figure| view! { <td>{figure}</td> }).collect_view();
        view! { <tr><th scope="row">{column.label.clone()}</th><td>{column.figure()}</td>{more}</tr> }
    });
    let headings = [Some("When"), Some("Clicks"), (!hides_bots).then_some("Bots"), compares.then_some("Period before")];
    let headings = headings.into_iter().flatten().map(|heading| view! { <th scope="col">{heading}</th> });
    view! {
        <figure class="chart" id=id data-live="" aria-label=label>
            <div class="chart-scale" aria-hidden="true">
                {[top, top / 2, 0].map(|value| view! { <span>{grouped(value)}</span> })}
            </div>
            <div class="chart-plot">
                <div class="chart-bars" inner_html=draw(&columns, top)></div>
                <div class="chart-columns">{hover.collect_view()}</div>
            </div>
            <div class="chart-axis" aria-hidden="true">{marks.collect_view()}</div>
        </figure>

        <details class="fold">
            <summary>"Show as a table"</summary>
            <table class="figures">
                <caption class="unseen">{label}</caption>
                <thead><tr>{headings.collect_view()}</tr></thead>
                <tbody id=format!("{id}-rows") data-live="">{rows.collect_view()}</tbody>
            </table>
        </details>
    }
}

#[component]
pub fn Sparkline(days: Vec<DayCount>) -> impl IntoView {
    let most = days.iter().map(|day| day.clicks).max().unwrap_or(0);
    let point = |(index, day): (usize, &DayCount)| format!("{},{}", index * 5 + 1, 22 - day.clicks * 20 / most.max(1));
    let points = days.iter().enumerate().map(point).collect::<Vec<String>>().join(" ");
    view! {
        <svg class="sparkline" class:flat=most == 0 viewBox=format!("0 0 {} 24", days.len() * 5 - 3) aria-hidden="true">
            <polyline points=points></polyline>
        </svg>
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;
    use linkwren_domain::analytics::DayRange;

    use super::*;

    #[test]
    fn long_ranges_are_drawn_by_month_and_lose_nothing() {
        let days = |length: i64| -> Vec<DayCount> {
            DayRange::ending(date(2026, 12, 31), length)
                .days()
                .map(|day| DayCount { clicks: 1, ..DayCount::empty(day) })
                .collect()
        };
        assert_eq!(columns_by_day(&days(365), &[]).len(), 365);
        let months = columns_by_day(&days(730), &days(730));
        assert_eq!(months.iter().map(|month| month.before.as_ref().unwrap().clicks).sum::<i64>(), 730);
        assert_eq!((months.len(), months.iter().map(|month| month.clicks).sum::<i64>()), (24, 730));
    }

    #[test]
    fn the_axis_ends_on_a_round_number() {
        assert_eq!([0, 3, 11, 950, 1001].map(ceiling), [2, 4, 12, 1000, 1200]);
    }
}
