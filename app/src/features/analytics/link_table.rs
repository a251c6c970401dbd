//! Figures link by link: the top few, or all of them in a table.

use leptos::prelude::*;
use linkwren_domain::{
    Result,
    analytics::{Counts, LinkFigures, ReportSort, Stats},
    text::grouped,
    urls::encode_segment,
};
use linkwren_services::analytics::{LinkTable, Report, TopLinks};

use super::{breakdowns::no_rows, params::ReportParams};
use crate::ui::{Address, Pager, Panel, RankedRow, ShortLink, local_time, scoped, without_scheme};

const PAGE: u32 = 50;
const LONG_PAGE: u32 = 1000;

pub(super) async fn load_table(report: &Report, stats: &Stats, params: &ReportParams) -> Result<LinkTable> {
    report
        .table(params.order(), &params.cursor, Some(if params.rows.is_empty() { PAGE } else { LONG_PAGE }), Some(stats))
        .await
}

/// With the same days and filters.
fn page_of(link: &LinkFigures, address: &Address) -> String {
    let own = address.without(&["tag", "domain", "links", "rows", "sort", "order"]);
    own.at(scoped(&format!("/links/{}", encode_segment(&link.name)))).href()
}

fn about(link: &LinkFigures) -> Option<String> {
    link.title.clone().or(link.long_url.as_deref().map(without_scheme))
}

#[component]
pub fn TopList(top: TopLinks, counts: Counts, address: Address, why_no_table: Option<String>) -> impl IntoView {
    let (most, all) = (top.rows.first().map_or(0, |link| link.counts.clicks), address.with([("links", "all")]).href());
    let row = |link: &LinkFigures| {
        let (target, label, about) = (page_of(link, &address), link.label.clone(), about(link));
        view! {
            <RankedRow count=link.counts.clicks most>
                <a class="clip" href=target><strong>{label}</strong>" "<bdi class="hint">{about}</bdi></a>
            </RankedRow>
        }
    };
    let rows = top.rows.iter().map(row).collect_view();
    let among = top
        .among
        .map(|links| format!("Among the {} that have had the most clicks of all time.", grouped(links as u64)));
    view! {
        <Panel title="Top links">
            <div id="top-links" data-live="" class="stack">
                {(most == 0).then(|| view! { <p class="hint">{no_rows(counts)}</p> })}
                <ol class="ranked">{rows}</ol>
                {among.map(|among| view! { <p class="hint">{among}</p> })}
            </div>
            {match why_no_table {
                Some(why) => view! { <p class="banner">{format!("There can be no table of them all. {why}")}</p> }.into_any(),
                None => view! { <p class="unprinted"><a href=all>"All links in a table"</a></p> }.into_any(),
            }}
        </Panel>
    }
}

/// For a guest, no row leads anywhere.
#[component]
pub fn Table(
    table: LinkTable,
    params: ReportParams,
    address: Address,
    is_filtered: bool,
    is_for_guest: bool,
) -> impl IntoView {
    let order = params.order();
    let columns = [
        Some((ReportSort::CreatedAt, "Made")),
        Some((ReportSort::Clicks, "Clicks")),
        (!is_filtered).then_some((ReportSort::UniqueVisitors, "Visitors")),
        (!is_filtered).then_some((ReportSort::Bots, "Bots")),
    ];
    let heading = |(sort, label): (ReportSort, &'static str)| {
        let direction = (order.sort == sort).then_some(if order.ascending { "ascending" } else { "descending" });
        let next = if direction == Some("descending") { "asc" } else { "" };
        let target = address.with([("sort", sort.as_str()), ("order", next)]).href();
        view! { <th scope="col" aria-sort=direction class:wide=sort == ReportSort::CreatedAt><a href=target>{label}</a></th> }
    };
    let headings = columns.into_iter().flatten().map(heading).collect_view();
    let row = |link: &LinkFigures| {
        let counts = link.counts;
        let clicks = counts.known_clicks().map_or("Unknown".to_owned(), |clicks| {
            format!("{}{}", grouped(clicks), if counts.unsorted > 0 { "+" } else { "" })
        });
        let more = [counts.unique_visitors, counts.bots]
            .into_iter()
            .flatten()
            .map(|figure| view! { <td>{grouped(figure)}</td> });
        view! {
            <tr>
                <th scope="row">
                    <a class="strong" href=(!is_for_guest).then(|| page_of(link, &address))><ShortLink url=link.short_url.clone() /></a>
                    <bdi class="hint clip">{about(link)}</bdi>
                </th>
                <td class="wide hint">{local_time(link.created_at, "%-d %b %Y")}</td>
                <td>{clicks}</td>
                {more.collect_view()}
            </tr>
        }
    };
    let rows = table.rows.items.iter().map(row).collect_view();
    let (first, last) = (table.before as u64 + 1, (table.before + table.rows.items.len()) as u64);
    let (total, is_short) = (table.total as u64, params.rows.is_empty());
    let lead = (first > 1 || last < total).then(|| {
        let more = if total <= u64::from(LONG_PAGE) { "Show all".to_owned() } else { format!("Show {} at a time", grouped(LONG_PAGE)) };
        let more = is_short.then(|| view! { <a class="unprinted" href=address.with([("rows", "more")]).href()>{more}</a> });
        view! { <p class="hint">{format!("{} to {} of {}. ", grouped(first.min(last)), grouped(last), grouped(total))}{more}</p> }
    });
    let start = (!params.cursor.is_empty()).then(|| address.href());
    let next = table.rows.next_cursor.map(|cursor| address.with([("cursor", &*cursor)]).href());
    view! {
        <Panel title="Links">
            <div id="link-table" data-live="" class="stack">
                {lead}
                {(total == 0).then(|| view! { <p class="hint">"There are none."</p> })}
                <table class="figures by-link">
                    <thead><tr><th scope="col">"Link"</th>{headings}</tr></thead>
                    <tbody>{rows}</tbody>
                </table>
                <Pager first=start next />
            </div>
        </Panel>
    }
}
