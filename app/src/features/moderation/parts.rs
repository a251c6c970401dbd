//! What several of the moderators' pages show.

use leptos::prelude::*;
use linkwren_domain::{accounts::Role, links::LinkView, moderation::Subject};

use crate::ui::{Ago, StatusBadge, Tabs, case_path};

const TABS: [(&str, &str, Role); 5] = [
    ("Queue", "/moderation", Role::Moderator),
    ("Links", "/moderation/links", Role::Moderator),
    ("Rules", "/moderation/rules", Role::Moderator),
    ("Aliases", "/moderation/aliases", Role::Admin),
    ("Audit log", "/moderation/audit", Role::Moderator),
];

#[component]
pub fn Heading(role: Role, current: &'static str) -> impl IntoView {
    let tabs = TABS
        .iter()
        .filter(|tab| role >= tab.2)
        .map(|(label, path, _)| (*label, (*path).to_owned(), *label == current))
        .collect();
    view! {
        <header class="heading"><h1>"Moderation"</h1></header>
        <Tabs label="Moderation" class="tabs" tabs />
    }
}

/// `note` stands at the right.
pub fn link_row(link: LinkView, note: Option<String>) -> impl IntoView {
    view! {
        <li class="row">
            <div class="row-text">
                <a class="clip strong" href=case_path(&Subject::Link(link.id).to_string())>{link.code}</a>
                <div class="row-line hint"><span class="clip">{link.long_url}</span><Ago at=link.created_at /></div>
            </div>
            <StatusBadge status=link.status />
            {note.map(|note| view! { <span class="hint">{note}</span> })}
        </li>
    }
}
