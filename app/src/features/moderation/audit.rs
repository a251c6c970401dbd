use leptos::prelude::*;
use linkwren_domain::moderation::AuditEntry;

use super::{
    parts::Heading,
    undo::{ConfirmUndo, UndoFromLog},
};
use crate::{
    ui::{Empty, Pager, Search, SearchBar, When, case_path, or_fault},
    web::{CurrentUser, Page, PageResult, Params, Section},
};

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(search): Params<Search>) -> PageResult {
    let (log, fault) = or_fault(services.moderation.audit_log(&actor, &search.q, &search.cursor).await)?;
    let (first, next) = search.pages("/moderation/audit", log.next_cursor.as_deref());
    Ok(Page::new(Section::Moderation, "Audit log", move || {
        let list = if fault.is_some() {
            ().into_any()
        } else if log.items.is_empty() {
            view! { <Empty title="Nothing here">"Every decision is recorded, automatic ones too."</Empty> }.into_any()
        } else {
            view! { <ol class="timeline padded">{log.items.into_iter().map(|logged| entry(logged, true)).collect_view()}
            </ol> }
            .into_any()
        };
        view! {
            <Heading actor current="Audit log" />
            <ConfirmUndo />
            <section class="card" aria-label="Audit log"><SearchBar label="Person, code, domain or reason"
                value=search.q fault />{list}</section>
            <Pager first next />
        }
    }))
}

/// With `linked`, its subject leads to the case.
pub fn entry(entry: AuditEntry, linked: bool) -> impl IntoView {
    let target = entry.subject.as_deref().filter(|_| linked).map(case_path);
    let label = format!("Undo: {} {}", entry.action, entry.title);
    let undo = entry.decision.map(|decision| match entry.is_undone {
        true => view! { <span class="badge">"undone"</span> }.into_any(),
        false => view! { <UndoFromLog decision label /> }.into_any(),
    });
    view! {
        <li class="logged">
            <div>
                <p class="wrap"><strong>{entry.by}</strong>{format!(" {} ", entry.action)}<a href=target>{entry.title}</a></p>
                <p class="lines" dir="auto">{entry.reason}</p>
                <p class="hint wrap"><When at=entry.at />{entry.destination.map(|url| view! { " · "<code>{url}</code> })}</p>
            </div>
            {undo}
        </li>
    }
}
