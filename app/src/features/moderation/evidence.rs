use leptos::prelude::*;
use linkwren_domain::moderation::{FiledFinding, Report};

use super::report::category_label;
use crate::ui::{Ago, Panel};

/// Each piece keeps the destination that the link had at the time, which is shown unless it is the `current` one.
#[component]
pub fn Evidence(findings: Vec<FiledFinding>, reports: Vec<Report>, current: Option<String>) -> impl IntoView {
    let none = findings.is_empty() && reports.is_empty();
    let findings = findings
        .into_iter()
        .map(|filed| ("Screening", Some(filed.finding.detail), Some(filed.destination), filed.at, filed.cleared));
    let reports = reports.into_iter().map(|report| {
        (
            report.category.map_or("Appeal by the owner", category_label),
            report.details,
            report.destination,
            report.at,
            report.settled,
        )
    });
    let pieces = findings.chain(reports).map(|(kind, words, destination, at, settled)| {
        view! {
            <li>
                <p><strong>{kind}</strong>" "<span class="hint"><Ago at />{settled.then_some(" · decided")}</span></p>
                {words.map(|words| view! { <p class="lines" dir="auto">{words}</p> })}
                {destination.filter(|url| Some(url) != current.as_ref()).map(|url| view! { <p class="hint">"It led to "
                    <code>{url}</code></p> })}
            </li>
        }
    });
    let pieces = pieces.collect_view();
    view! {
        <Panel title="Findings and reports">
            {none.then(|| view! { <p class="hint">"None."</p> })}
            <ul class="evidence">{pieces}</ul>
        </Panel>
    }
}
