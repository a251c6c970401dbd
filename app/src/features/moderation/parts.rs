//! What several of the moderators' pages show.

use leptos::prelude::*;
use linkwren_domain::{accounts::Actor, links::LinkView, moderation::Subject};
use linkwren_services::access::{Action, Resource, can};

use crate::ui::{Ago, StatusBadge, Tabs, case_path, href};

const TABS: [(&str, &str, Action); 5] = [
    ("Queue", "/moderation", Action::Moderate),
    ("Links", "/moderation/links", Action::Moderate),
    ("Rules", "/moderation/rules", Action::Moderate),
    ("Aliases", "/moderation/aliases", Action::ManageAliasWords),
    ("Audit log", "/moderation/audit", Action::Moderate),
];

#[component]
pub fn Heading(actor: Actor, current: &'static str) -> impl IntoView {
    let tabs = TABS
        .iter()
        .filter(|(.., needs)| can(&actor, *needs, Resource::Site))
        .map(|(label, path, _)| (*label, (*path).to_owned(), *label == current))
        .collect();
    view! {
        <header class="heading"><h1>"Moderation"</h1></header>
        <Tabs label="Moderation" class="tabs" tabs />
    }
}

/// A case's page, from which the next case and the way back keep to the queue's search.
pub fn filtered_case_path(subject: &str, search: &str) -> String {
    href("/moderation/case", [("subject", subject), ("q", search)])
}

pub fn case_or_queue_path(subject: Option<&str>, search: &str) -> String {
    subject.map_or_else(|| href("/moderation", [("q", search)]), |subject| filtered_case_path(subject, search))
}

/// `note` stands at the right.
pub fn link_row(link: LinkView, note: Option<String>) -> impl IntoView {
    view! {
        <li class="row">
            <div class="row-text">
                <a class="clip strong" href=case_path(&Subject::Link(link.id).to_string())>{link.label()}</a>
                <div class="row-line hint"><span class="clip">{link.long_url()}</span><Ago at=link.created_at /></div>
            </div>
            <StatusBadge status=link.status />
            {note.map(|note| view! { <span class="hint">{note}</span> })}
        </li>
    }
}
