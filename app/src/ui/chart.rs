//! Charts. plotters draws the bars, stretched to any width. All text is HTML, so it stays sharp and can take focus.

use jiff::{SignedDuration, Timestamp, civil::Date};
use leptos::prelude::*;
use linkwren_domain::{
    analytics::{DayCount, HOURS_SHOWN, HourCount},
    text::{count, grouped},
};
use plotters::prelude::{ChartBuilder, Color, IntoDrawingArea, RGBColor, Rectangle, SVGBackend};

use super::format::local_time;

/// Beyond this many days, a column is a month.
const MOST_DAYS: usize = 400;
const CANVAS: (u32, u32) = (8000, 1000);

#[derive(Clone)]
pub struct Column {
    /// For the axis.
    pub short: String,
    pub label: String,
    pub clicks: i64,
    pub bots: i64,
}

pub fn columns_by_day(days: &[DayCount]) -> Vec<Column> {
    let monthly = days.len() > MOST_DAYS;
    let (short, long) = if monthly { ("%b %Y", "%B %Y") } else { ("%-d %b", "%a %-d %b %Y") };
    let month = |day: Date| (day.year(), day.month());
    let column = |group: &[DayCount]| {
        let first = group.first()?.day;
        Some(Column {
            short: first.strftime(short).to_string(),
            label: first.strftime(long).to_string(),
            clicks: group.iter().map(|day| day.clicks).sum(),
            bots: group.iter().map(|day| day.bots).sum(),
        })
    };
    days.chunk_by(|a, b| monthly && month(a.day) == month(b.day)).filter_map(column).collect()
}

pub fn columns_by_hour(hours: &[HourCount], now: Timestamp) -> Vec<Column> {
    let column = |back: i64| {
        let during = now - SignedDuration::from_hours(back);
        let count = hours.iter().find(|count| (0..3600).contains(&count.hour.duration_until(during).as_secs()));
        Column {
            short: local_time(during, "%a %H:00"),
            label: local_time(during, "%a %-d %b, %H:00 %Z"),
            clicks: count.map_or(0, |count| count.clicks),
            bots: count.map_or(0, |count| count.bots),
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
        let bars = columns.iter().enumerate().filter(|(_, column)| column.clicks > 0).map(|(index, column)| {
            // One click beside a million is still to be seen.
            let (middle, height) = (index as f64 + 0.5, (column.clicks as f64).max(top / 120.0));
            Rectangle::new([(middle - half, 0.0), (middle + half, height)], RGBColor(15, 118, 110).filled())
        });
        chart.draw_series(bars).ok()?;
        area.present().ok()?;
    }
    Some(svg.replacen("<svg ", r#"<svg preserveAspectRatio="none" aria-hidden="true" "#, 1))
}

#[component]
pub fn Chart(id: &'static str, label: &'static str, columns: Vec<Column>) -> impl IntoView {
    let top = ceiling(columns.iter().map(|column| column.clicks).max().unwrap_or(0));
    let mut marks = vec![0, columns.len().saturating_sub(1)];
    marks.dedup();
    if columns.len() > 6 {
        marks.insert(1, columns.len() / 2);
    }
    let marks =
        marks.into_iter().filter_map(|at| columns.get(at)).map(|column| view! { <span>{column.short.clone()}</span> });
    let hover = columns.iter().enumerate().map(|(index, column)| {
        let (clicks, bots) = (count(column.clicks, "click"), (column.bots > 0).then(|| count(column.bots, "bot")));
        let label =
            format!("{}: {clicks}{}", column.label, bots.as_ref().map(|bots| format!(", {bots}")).unwrap_or_default());
        view! {
            <div class="chart-column" class:late={index * 2 >= columns.len()} tabindex="0" role="img" aria-label=label>
                <span class="tip">
                    <span>{column.label.clone()}</span>
                    <strong>{clicks}</strong>
                    {bots.map(|bots| view! { <span>{bots}</span> })}
                </span>
            </div>
        }
    });
    let rows = columns.iter().map(|column| {
        view! { <tr><th scope="row">{column.label.clone()}</th><td>{grouped(column.clicks)}</td><td>
        {grouped(column.bots)}</td></tr> }
    });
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
                <thead><tr><th scope="col">"When"</th><th scope="col">"Clicks"</th><th scope="col">"Bots"</th></tr></thead>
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
                .map(|day| DayCount { day, clicks: 1, bots: 0 })
                .collect()
        };
        assert_eq!(columns_by_day(&days(365)).len(), 365);
        let months = columns_by_day(&days(730));
        assert_eq!((months.len(), months.iter().map(|month| month.clicks).sum::<i64>()), (24, 730));
    }

    #[test]
    fn the_axis_ends_on_a_round_number() {
        assert_eq!([0, 3, 11, 950, 1001].map(ceiling), [2, 4, 12, 1000, 1200]);
    }
}
