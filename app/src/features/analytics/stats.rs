//! Figures and their charts, for a link or for many.

use jiff::Timestamp;
use leptos::prelude::*;
use linkwren_domain::{
    analytics::{Counts, Stats},
    text::{count, grouped},
};
use linkwren_services::analytics::Days;

use super::{breakdowns::Cards, params::ReportParams};
use crate::ui::{
    Address, Chart, ChartKeys, Live, Panel, columns_by_day, columns_by_hour, installation_zone, name_of_zone,
    range_in_words, zone_name,
};

/// A name, a figure, and a few words on it.
fn headlines(stats: &Stats, tells_change: bool) -> Vec<(&'static str, String, Option<String>)> {
    let (now, before) = (stats.current.counts, stats.previous.counts);
    let compared = |name: &'static str, figure: fn(Counts) -> Option<i64>| {
        (
            name,
            figure(now).map_or("–".to_owned(), grouped),
            figure(now).zip(figure(before)).filter(|_| tells_change).map(change),
        )
    };
    let exact = |counts: Counts| (counts.unsorted == 0).then_some(counts.clicks);
    let clicks = match now.known_clicks() {
        None => ("Clicks", "–".to_owned(), Some("Unknown".to_owned())),
        Some(least) if now.unsorted > 0 => ("Clicks", grouped(least), Some("At least".to_owned())),
        Some(_) => compared("Clicks", exact),
    };
    if stats.filters.is_empty() {
        return vec![
            clicks,
            compared("Unique visitors", |it| it.unique_visitors),
            compared("Bots filtered", |it| it.bots),
        ];
    }
    let share =
        now.known_clicks().filter(|_| now.all_clicks > 0).map(|clicks| format!("{}%", percent(clicks, now.all_clicks)));
    vec![
        clicks,
        (
            "Share of clicks",
            share.unwrap_or("–".to_owned()),
            Some(format!("{} {}", if now.unsorted > 0 { "At least, of" } else { "Of" }, grouped(now.all_clicks))),
        ),
    ]
}

fn gap_notice(stats: &Stats) -> Option<String> {
    let causes = [
        stats
            .gaps
            .predates_filters
            .then_some("Some days were counted before there were filters, and have not been rebuilt from the archive."),
        stats.gaps.capped.then_some("Some days had more combinations than are kept."),
    ];
    let causes: Vec<&str> = causes.into_iter().flatten().collect();
    let effect = match stats.current.counts.unsorted {
        0 => "The total is exact, but the cards show some of it as Other.".to_owned(),
        unsorted => {
            format!(
                "That leaves {} that the filters cannot sort, on the hatched days. The figures leave them out.",
                count(unsorted, "click")
            )
        }
    };
    (!causes.is_empty()).then(|| format!("{} {effect}", causes.join(" ")))
}

/// `advice` says what to do about having no clicks. `children` come between the chart and the breakdowns.
#[component]
pub fn Analytics(
    stats: Stats,
    params: ReportParams,
    address: Address,
    advice: Option<AnyView>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    // Nothing came before all time, and days that have not begun have not fallen.
    let has_begun = stats.range().from <= installation_zone().to_datetime(Timestamp::now()).date();
    let tells_change = has_begun && !matches!(params.range.days(), Days::Between(None, _));
    let headlines = headlines(&stats, tells_change).into_iter().map(|(name, figure, words)| {
        view! { <div><dt>{name}</dt><dd><strong>{figure}</strong><span class="hint">{words}</span></dd></div> }
    });
    let (range, compares, is_filtered) = (stats.range(), params.compares(), !stats.filters.is_empty());
    let columns = columns_by_day(&stats.current.days, if compares { &stats.previous.days } else { &[] });
    let legend = compares.then(|| {
        view! { <span class="key before">{range_in_words(range.previous())}</span><span class="key">{range_in_words(range)}</span> }
    });
    let (switch, gap) = (address.with([("compare", if compares { "" } else { "1" })]).href(), gap_notice(&stats));
    let cards = match stats.breakdowns {
        None => view! { <p class="banner">"This is too much to break down. Choose a shorter range."</p> }.into_any(),
        Some(breakdowns) => {
            view! { <Cards breakdowns counts=stats.current.counts filters=stats.filters address /> }.into_any()
        }
    };
    let (cutting, own) = (name_of_zone(&installation_zone()), zone_name());
    let times = if own == cutting { String::new() } else { format!("Times are shown in {own}. ") };
    view! {
        <section class="card analytics" aria-label="Clicks">
            <div id="headlines" data-live="" class="stack">
                <dl class="headlines">{headlines.collect_view()}</dl>
                {advice.map(|advice| view! { <p class="banner">{advice}</p> })}
                {gap.map(|gap| view! { <p class="banner caution">{gap}</p> })}
            </div>
            <p class="legend hint" id="legend" data-live="">
                {legend}
                <a href=switch>{if compares { "Stop comparing" } else { "Compare with the period before" }}</a>
            </p>
            <ChartKeys />
            <Chart id="by-day" label="Clicks over time" columns hides_bots=is_filtered />
        </section>
        {children.map(|children| children())}
        {cards}
        {stats.hours.map(|hours| view! {
            <div class="unprinted">
                <Panel title="Last 48 hours">
                    <Chart id="by-hour" label="Clicks by hour" columns=columns_by_hour(&hours, Timestamp::now()) />
                </Panel>
            </div>
        })}
        <p class="hint">
            {format!("Days are cut in {cutting}, and changes are against the {} before. {times}", count(range.length(), "day"))}
            {match is_filtered {
                true => "Unique visitors, bots and hours cannot be filtered, so they are left out.",
                false => "Unique visitors are an estimate, counted for each link. Bots get their redirect but are not clicks.",
            }}
        </p>
        <Live />
    }
}

fn percent(part: i64, whole: i64) -> String {
    match (part * 100 + whole / 2) / whole {
        0 if part > 0 => "<1".to_owned(),
        percent => grouped(percent),
    }
}

fn change((now, before): (i64, i64)) -> String {
    match (now - before, before) {
        (0, _) => "No change".to_owned(),
        (_, 0) => "Up from 0".to_owned(),
        (by, _) => {
            format!("{} {}%", if by > 0 { "Up" } else { "Down" }, percent(by.abs(), before).replace('<', "under "))
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_change_reads_plainly() {
        let changes = [(0, 0), (5, 0), (150, 100), (0, 3), (1001, 1000)].map(super::change);
        assert_eq!(changes, ["No change", "Up from 0", "Up 50%", "Down 100%", "Up under 1%"]);
    }
}
