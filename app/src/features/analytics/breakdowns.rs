//! Cards of ranked rows. Each row is a filter.

use leptos::prelude::*;
use linkwren_domain::{
    analytics::{BreakdownRow, Breakdowns, Counts, Dimension, Filters, OTHER},
    countries,
    links::routing::Choice,
};

use crate::ui::{Address, Panel, RankedRow};

const ROWS_SHOWN: usize = 8;
const CARDS: [(Dimension, &str); 7] = [
    (Dimension::Country, "Countries"),
    (Dimension::Referrer, "Referrers"),
    (Dimension::Source, "Scans and clicks"),
    (Dimension::Device, "Devices"),
    (Dimension::Browser, "Browsers"),
    (Dimension::System, "Systems"),
    (Dimension::Route, "Rules and sides"),
];

pub(super) fn label_of(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::Country => "Country",
        Dimension::Referrer => "Referrer",
        Dimension::Device => "Device",
        Dimension::Browser => "Browser",
        Dimension::System => "System",
        Dimension::Source => "Source",
        Dimension::Route => "Answered by",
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

pub(super) fn name_of(dimension: Dimension, name: &str) -> String {
    let named = match (dimension, name) {
        (Dimension::Country, code) => countries::name(code),
        (Dimension::Source, "qr") => Some("QR scans"),
        (Dimension::Source, "link") => Some("Link clicks"),
        (Dimension::Route, "default") => Some("Main destination"),
        (Dimension::Route, "fallback") => Some("Fallback"),
        (Dimension::Route, numbered) if numbered != OTHER => {
            return numbered.replacen("rule-", "Rule ", 1).replacen("side-", "Side ", 1);
        }
        _ => None,
    };
    named.unwrap_or(plain_name(name)).to_owned()
}

struct Row {
    label: String,
    clicks: i64,
    filter: Option<String>,
}

/// What stands where a list has no rows.
pub(super) fn no_rows(counts: Counts) -> &'static str {
    if counts.unsorted > 0 { "Not known for these days." } else { "None in this range." }
}

#[component]
pub fn Cards(breakdowns: Breakdowns, counts: Counts, filters: Filters, address: Address) -> impl IntoView {
    let card = |(dimension, title): (Dimension, &'static str)| {
        let rows = breakdowns.by(dimension);
        let row = |row: &BreakdownRow| {
            // Among devices, "other" is televisions and consoles. Elsewhere it is whatever has no row.
            let is_name = row.name != OTHER || (dimension == Dimension::Device && filters.is_empty());
            let filter = (is_name && filters.get(dimension).is_none())
                .then(|| address.with([(dimension.as_str(), &*row.name)]).href());
            Row { label: name_of(dimension, &row.name), clicks: row.clicks, filter }
        };
        let is_used = dimension != Dimension::Route
            || rows.iter().any(|row| ![Choice::DEFAULT_NAME, OTHER].contains(&&*row.name));
        is_used.then(|| view! { <Card id=dimension.as_str() title counts rows=rows.iter().map(row).collect() /> })
    };
    let bot = |kind: &BreakdownRow| Row { label: plain_name(&kind.name).to_owned(), clicks: kind.clicks, filter: None };
    let bots = filters
        .is_empty()
        .then(|| view! { <Card id="bots" title="Bots" counts rows=breakdowns.bot_kinds.iter().map(bot).collect() /> });
    view! { <div class="breakdowns">{CARDS.map(card)}{bots}</div> }
}

#[component]
fn Card(id: &'static str, title: &'static str, counts: Counts, rows: Vec<Row>) -> impl IntoView {
    let most = rows.iter().map(|row| row.clicks).max().unwrap_or(0);
    let list = |rows: &[Row]| {
        let row = |Row { label, clicks, filter }: &Row| {
            let name = match filter.clone() {
                Some(filter) => {
                    view! { <a class="clip" href=filter title=format!("Show only {label}")>{label.clone()}</a> }
                        .into_any()
                }
                None => view! { <span class="clip" title=label.clone()>{label.clone()}</span> }.into_any(),
            };
            view! { <RankedRow count=*clicks most>{name}</RankedRow> }
        };
        view! { <ol class="ranked">{rows.iter().map(row).collect_view()}</ol> }
    };
    let (first, rest) = rows.split_at(rows.len().min(ROWS_SHOWN));
    let first = if first.is_empty() {
        view! { <p class="hint">{no_rows(counts)}</p> }.into_any()
    } else {
        list(first).into_any()
    };
    let rest = list(rest);
    view! {
        <Panel title>
            <div id=format!("by-{id}") data-live="">{first}</div>
            <details class="fold rest"><summary>"Show the rest"</summary><div id=format!("more-{id}") data-live="">{rest}</div></details>
        </Panel>
    }
}
