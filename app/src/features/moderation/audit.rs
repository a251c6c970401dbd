use leptos::prelude::*;
use linkwren_domain::audit::AuditEntry;

use super::{
    parts::Heading,
    undo::{ConfirmUndo, UndoFromLog},
};
use crate::{
    features::audit::{AuditParams, Entry, Listing, Log},
    web::{CurrentUser, Page, PageResult, Params, Section},
};

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(params): Params<AuditParams>) -> PageResult {
    let listing = Listing::load(&services, &actor, params, "/moderation/audit".to_owned(), true).await?;
    Ok(Page::new(Section::Moderation, "Audit log", move || {
        view! {
            <Heading actor current="Audit log" />
            <ConfirmUndo />
            <Log listing row=|logged| entry(logged, true).into_any() />
        }
    }))
}

/// With `linked`, its subject leads to the case.
pub fn entry(entry: AuditEntry, linked: bool) -> impl IntoView {
    let label = format!("Undo: {} {}", entry.action, entry.title);
    let undo = entry.decision.map(|decision| match entry.is_undone {
        true => view! { <span class="badge">"undone"</span> }.into_any(),
        false => view! { <UndoFromLog decision label /> }.into_any(),
    });
    view! { <Entry entry linked>{undo}</Entry> }
}
