use leptos::prelude::*;
use linkwren_domain::{
    links::{Status, Verdict},
    moderation::{Case, Category, Cause, CauseKind, FiledFinding, Report},
    text::{count, grouped},
};

use super::report::category_label;
use crate::ui::{Ago, Pager, Panel, StatusBadge, case_path};

fn label(category: Option<Category>) -> &'static str {
    category.map_or("Appeal by the owner", category_label)
}

/// What stands against a link or an account now.
#[component]
pub fn Causes(causes: Vec<Cause>) -> impl IntoView {
    let cause = |Cause { kind, sanction, reason }: Cause| {
        let name = match (kind, sanction) {
            (CauseKind::Verdict, Verdict::TakenDown) => "Taken down",
            (CauseKind::Verdict, Verdict::Warned) => "Warned about",
            (CauseKind::Suspension, _) => "Suspension",
            (CauseKind::Rule, _) => "Block rule",
            (CauseKind::Screening, Verdict::TakenDown) => "Stopped by screening",
            (CauseKind::Screening, Verdict::Warned) => "Warning by screening",
        };
        view! { <dt class="cause">{name}</dt><dd class="lines" dir="auto">{reason}</dd> }
    };
    causes.into_iter().map(cause).collect_view()
}

/// Each piece keeps the destination that the link had at the time, which is shown unless it is the `current` one.
/// `reports` are a page of `total`, and `pages` the paths of the first and the next.
#[component]
pub fn Evidence(
    findings: Vec<FiledFinding>,
    reports: Vec<Report>,
    total: i64,
    pending: Vec<(Option<Category>, i64)>,
    pages: (Option<String>, Option<String>),
    current: Option<String>,
) -> impl IntoView {
    let waiting: Vec<String> =
        pending.iter().map(|(category, number)| format!("{} ({})", label(*category), grouped(*number))).collect();
    let lead = match (total, findings.len()) {
        (0, 0) => "None.".to_owned(),
        _ if waiting.is_empty() => format!("{}.", count(total, "report")),
        _ => format!("{}. Not yet decided: {}.", count(total, "report"), waiting.join(", ")),
    };
    let findings = findings.into_iter().map(|filed| {
        let state = if filed.cleared {
            " · cleared"
        } else if filed.lapsed {
            " · no longer applies"
        } else {
            ""
        };
        ("Screening", Some(filed.finding.detail), Some(filed.destination), filed.at, state)
    });
    let reports = reports.into_iter().map(|report| {
        (
            label(report.category),
            report.details,
            report.destination,
            report.at,
            if report.settled { " · decided" } else { "" },
        )
    });
    let pieces = findings.chain(reports).map(|(kind, words, destination, at, state)| {
        view! {
            <li>
                <p><strong>{kind}</strong>" "<span class="hint"><Ago at />{state}</span></p>
                {words.map(|words| view! { <p class="lines" dir="auto">{words}</p> })}
                {destination.filter(|url| !url.is_empty() && Some(url) != current.as_ref()).map(|url| view! {
                    <p class="hint">"It led to "<code>{url}</code></p>
                })}
            </li>
        }
    });
    let pieces = pieces.collect_view();
    view! {
        <Panel title="Findings and reports" lead>
            <ul class="evidence">{pieces}</ul>
            <Pager first=pages.0 next=pages.1 />
        </Panel>
    }
}

/// On an account's page.
#[component]
pub fn LinkCases(cases: Vec<Case>) -> impl IntoView {
    let row = |case: Case| {
        view! {
            <li class="row">
                <div class="row-text">
                    <a class="clip strong" href=case_path(&case.subject)>{case.title}</a>
                    <div class="row-line hint"><span class="clip">{case.summary}</span><Ago at=case.opened_at /></div>
                </div>
                <StatusBadge status=case.status.unwrap_or(Status::Live) />
            </li>
        }
    };
    (!cases.is_empty()).then(|| view! {
        <Panel title="Undecided evidence on its links" lead="These cases leave the queue while the account is suspended, and come back when it is reinstated.">
            <ul class="rows inset">{cases.into_iter().map(row).collect_view()}</ul>
        </Panel>
    })
}
