//! The first rows of an upload, as they were understood.

use leptos::prelude::*;
use linkwren_domain::text::{count, grouped};
use linkwren_services::imports::RowPreview;

use crate::ui::{StatusBadge, When, without_scheme};

#[component]
pub fn Rows(title: &'static str, rows: Vec<RowPreview>, total: u64) -> impl IntoView {
    let more = (total > rows.len() as u64)
        .then(|| format!("The first {} of {}. The sheet has them all.", rows.len(), grouped(total)));
    (!rows.is_empty()).then(|| {
        view! {
            <section class="card import-rows" aria-label=title>
                <header class="padded"><h2>{title}</h2>{more.map(|more| view! { <p class="hint">{more}</p> })}</header>
                <ul class="rows">{rows.into_iter().map(row).collect_view()}</ul>
            </section>
        }
    })
}

fn row(note: RowPreview) -> impl IntoView {
    let short = note.short_links.split(' ').map(without_scheme).collect::<Vec<String>>().join(", ");
    let lead = match note.refusal {
        Some(cause) => view! { <p class="wrap">{cause}</p> }.into_any(),
        None => view! {
            <p class="row-line">
                <strong class="clip">{if short.is_empty() { "A new code".to_owned() } else { short }}</strong>
                <StatusBadge status=note.status />
            </p>
        }
        .into_any(),
    };
    let words =
        note.title.into_iter().chain((!note.tags.is_empty()).then(|| format!("tagged {}", note.tags.join(", "))));
    let mut facts: Vec<AnyView> = words.map(|text| view! { <bdi>{text}</bdi> }.into_any()).collect();
    facts.extend((note.clicks > 0).then(|| count(note.clicks, "click").into_any()));
    facts.extend(note.created_at.map(|at| view! { "made "<When at /> }.into_any()));
    facts.extend(note.expires_at.map(|at| view! { "expires "<When at /> }.into_any()));
    let facts = facts.into_iter().enumerate().map(|(index, fact)| view! { {(index > 0).then_some(" · ")}{fact} });
    view! {
        <li class="row">
            <span class="hint place">{note.place}</span>
            <div class="row-text">
                {lead}
                <span class="hint clip">{note.long_url}</span>
                {note.remarks.into_iter().map(|remark| view! { <span class="hint wrap" dir="auto">{remark}</span> }).collect_view()}
                <span class="hint wrap">{facts.collect_view()}</span>
            </div>
        </li>
    }
}
