//! Figures, their charts and their breakdowns, for a link or for many.

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use leptos::prelude::*;
use linkwren_domain::{
    analytics::{BreakdownRow, Breakdowns, DayRange, Stats},
    text::{count, grouped},
};
use linkwren_services::analytics::stats_csv;

use crate::ui::{
    Chart, ChartKeys, Icon, IconKind, Live, Panel, RankedRow, columns_by_day, columns_by_hour, href, zone_name,
};

const ROWS_SHOWN: usize = 8;

/// `advice` says what to do about having no clicks. `children` come between the chart and the breakdowns.
#[component]
pub fn Analytics(stats: Stats, advice: Option<AnyView>, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    let (before, period) = (stats.previous, count(stats.range().length(), "day"));
    let headlines = [
        ("Clicks", Some(stats.clicks), Some(before.clicks)),
        ("Unique visitors", stats.unique_visitors, before.unique_visitors),
        ("Bots filtered", Some(stats.bots), Some(before.bots)),
    ];
    let headlines = headlines.map(|(name, now, before)| {
        view! {
            <div>
                <dt>{name}</dt>
                <dd><strong>{now.map_or("–".to_owned(), grouped)}</strong><span class="hint">
                    {now.zip(before).map(change)}</span></dd>
            </div>
        }
    });
    let Breakdowns { countries, referrers, devices, browsers, systems, bot_kinds } = stats.breakdowns;
    let cards = match stats.unique_visitors {
        None => view! { <p class="banner">"This is too much to break down. Choose a tag or a shorter range."</p> }
            .into_any(),
        Some(_) => view! {
            <div class="breakdowns">
                <Breakdown title="Countries" rows=countries name=country_name />
                <Breakdown title="Referrers" rows=referrers name=plain_name />
                <Breakdown title="Devices" rows=devices name=plain_name />
                <Breakdown title="Browsers" rows=browsers name=plain_name />
                <Breakdown title="Systems" rows=systems name=plain_name />
                <Breakdown title="Bots" rows=bot_kinds name=plain_name />
            </div>
        }
        .into_any(),
    };
    view! {
        <section class="card analytics" aria-label="Clicks">
            <div id="headlines" data-live="" class="stack">
                <dl class="headlines">{headlines}</dl>
                {advice.map(|advice| view! { <p class="banner">{advice}</p> })}
            </div>
            <ChartKeys />
            <Chart id="by-day" label="Clicks over time" columns=columns_by_day(&stats.days) />
        </section>
        {children.map(|children| children())}
        {cards}
        <Panel title="Last 48 hours">
            <Chart id="by-hour" label="Clicks by hour" columns=columns_by_hour(&stats.hours, Timestamp::now()) />
        </Panel>
        <p class="hint">
            {format!("Days are cut in {}, and changes are against the {period} before. ", zone_name())}
            "Unique visitors are an estimate, counted for each link. Bots get their redirect but are not clicks."
        </p>
        <Live />
    }
}

fn change((now, before): (i64, i64)) -> String {
    match (now - before, before) {
        (0, _) => "No change".to_owned(),
        (_, 0) => "Up from 0".to_owned(),
        (by, _) => {
            let percent = (by.abs() * 100 + before / 2) / before;
            let amount = if percent == 0 { "under 1".to_owned() } else { grouped(percent) };
            format!("{} {amount}%", if by > 0 { "Up" } else { "Down" })
        }
    }
}

fn plain_name(name: &str) -> &str {
    match name {
        "direct" => "Direct",
        "other" => "Other",
        "unknown" => "Unknown",
        "desktop" => "Desktop",
        "mobile" => "Mobile",
        "tablet" => "Tablet",
        "preview" => "Link previews",
        "crawler" => "Crawlers",
        "tool" => "Tools, such as curl",
        name => name,
    }
}

fn country_name(code: &str) -> &str {
    linkwren_domain::countries::name(code).unwrap_or(plain_name(code))
}

#[component]
fn Breakdown(title: &'static str, rows: Vec<BreakdownRow>, name: fn(&str) -> &str) -> impl IntoView {
    let most = rows.iter().map(|row| row.clicks).max().unwrap_or(0);
    let list = |rows: &[BreakdownRow]| {
        let row = |row: &BreakdownRow| {
            let label = name(&row.name).to_owned();
            view! { <RankedRow count=row.clicks most><span class="clip" title=label.clone()>{label.clone()}</span>
            </RankedRow> }
        };
        view! { <ol class="ranked">{rows.iter().map(row).collect_view()}</ol> }
    };
    let (first, rest) = rows.split_at(rows.len().min(ROWS_SHOWN));
    let (id, is_empty, first, rest) = (title.to_lowercase(), rows.is_empty(), list(first), list(rest));
    view! {
        <Panel title>
            <div id=id.clone() data-live="">{if is_empty { view! { <p class="hint">"None in this range."
                </p> }.into_any() } else { first.into_any() }}</div>
            <details class="fold rest"><summary>"Show the rest"</summary><div id=format!("more-{id}") data-live="">
                {rest}</div></details>
        </Panel>
    }
}

/// `path` answers with [`csv_file`].
#[component]
pub fn CsvButton(#[prop(into)] path: String, shown: DayRange, #[prop(optional)] tag: String) -> impl IntoView {
    let target = href(&path, [("tag", tag.as_str()), ("from", &shown.from.to_string()), ("to", &shown.to.to_string())]);
    view! { <a class="button" href=target download=""><Icon kind=IconKind::Download />"CSV"</a> }
}

pub fn csv_file(subject: &str, stats: &Stats) -> Response {
    let subject: String =
        subject.chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')).take(64).collect();
    let disposition =
        format!("attachment; filename=\"clicks-{subject}-{}-to-{}.csv\"", stats.range().from, stats.range().to);
    let headers =
        [(header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()), (header::CONTENT_DISPOSITION, disposition)];
    (headers, stats_csv(stats)).into_response()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_change_reads_plainly() {
        let changes = [(0, 0), (5, 0), (150, 100), (0, 3), (1001, 1000)].map(super::change);
        assert_eq!(changes, ["No change", "Up from 0", "Up 50%", "Down 100%", "Up under 1%"]);
    }
}
