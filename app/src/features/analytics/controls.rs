//! What chooses the figures on a page: the range, the filters in force, and the files of the same.

use leptos::prelude::*;
use linkwren_domain::analytics::{DayRange, Dimension, Filters};

use super::{
    breakdowns::{label_of, name_of},
    files::ReportFile,
    params::ReportParams,
};
use crate::ui::{Address, Icon, IconKind, RangePicker, installation_zone, name_of_zone, range_in_words};

/// The children choose among links.
#[component]
pub fn Controls(
    params: ReportParams,
    address: Address,
    shown: DayRange,
    filters: Filters,
    files: &'static [ReportFile],
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let (from, to) = (shown.from.to_string(), shown.to.to_string());
    let dated =
        address.with([("range", ""), ("compare", ""), ("links", ""), ("rows", ""), ("from", &*from), ("to", &to)]);
    let file = |file: &ReportFile| {
        let target = dated.at(format!("{}{}", address.path, file.path())).href();
        view! { <a href=target download="">{file.label()}</a> }
    };
    let files = files.iter().map(file).collect_view();
    let basis = format!("{}, with days cut in {}", range_in_words(shown), name_of_zone(&installation_zone()));
    view! {
        <div class="controls">
            <RangePicker params=params.range address=address.clone() shown />
            <div class="buttons">
                {children.map(|children| children())}
                <details class="menu">
                    <summary class="button"><Icon kind=IconKind::Download />"CSV"</summary>
                    // Live, so that past midnight they still have the days that are on the screen.
                    <div class="card files" id="files" data-live="">{files}</div>
                </details>
            </div>
        </div>
        <p class="printed" id="basis" data-live="">{basis}</p>
        {(!filters.is_empty()).then(|| view! { <Chips filters address /> })}
    }
}

#[component]
fn Chips(filters: Filters, address: Address) -> impl IntoView {
    let chip = |(dimension, name): (Dimension, &str)| {
        let (label, name) = (label_of(dimension), name_of(dimension, name));
        view! {
            <a class="chip" href=address.without(&[dimension.as_str()]).href() aria-label=format!("{label} {name}: remove this filter")>
                <span class="hint">{label}</span>" "<bdi class="clip">{name.clone()}</bdi><span aria-hidden="true" class="remove">"×"</span>
            </a>
        }
    };
    let all: Vec<&str> = filters.iter().map(|(dimension, _)| dimension.as_str()).collect();
    view! {
        <nav class="chips" aria-label="Filters">
            {filters.iter().map(chip).collect_view()}
            {(all.len() > 1).then(|| view! { <a class="clear" href=address.without(&all).href()>"Clear all"</a> })}
        </nav>
    }
}
