//! Choosing a domain or a workspace, of which there may be two or a thousand.

use leptos::prelude::*;
use linkwren_domain::{accounts::Actor, domains::Domain, ids::WorkspaceId};
use linkwren_services::access::{Action, Resource, can};

use super::form::Select;

/// With more choices than this, one is typed.
pub const MENU_LENGTH: usize = 100;

/// A menu, or a text field that suggests the first options if there are too many or `is_open` to others.
#[component]
pub fn MenuOrText(
    name: &'static str,
    label: &'static str,
    options: Vec<(String, String)>,
    #[prop(into)] value: String,
    #[prop(optional)] compact: bool,
    #[prop(optional)] is_open: bool,
) -> impl IntoView {
    if options.len() <= MENU_LENGTH && !is_open {
        return view! { <Select name label options value compact /> }.into_any();
    }
    let (id, list) = (format!("text-{name}"), format!("suggested-{name}"));
    let suggested = options.into_iter().filter(|(value, _)| !value.is_empty()).take(MENU_LENGTH);
    view! {
        <div class="field">
            <label for=id.clone() class=compact.then_some("unseen")>{label}</label>
            <input id=id name=name value=value list=list.clone() placeholder=compact.then_some(label) autocomplete="off" />
            <datalist id=list>{suggested.map(|(value, _)| view! { <option value=value></option> }).collect_view()}</datalist>
        </div>
    }
    .into_any()
}

/// Narrows a page to one of these hosts. With only one, there is nothing to show.
#[component]
pub fn DomainFilter(hosts: Vec<String>, chosen: String) -> impl IntoView {
    (hosts.len() > 1 || !chosen.is_empty()).then(|| {
        let missing = Some(chosen.clone()).filter(|host| !host.is_empty() && !hosts.contains(host));
        let hosts = missing.into_iter().chain(hosts).map(|host| (host.clone(), host));
        let options = [(String::new(), "All domains".to_owned())].into_iter().chain(hosts).collect();
        view! { <MenuOrText name="domain" label="On domain" options value=chosen compact=true /> }
    })
}

/// The first of the domains on which a workspace can have links.
pub fn hosts_for(workspace: WorkspaceId, domains: Vec<Domain>) -> Vec<String> {
    let listed = domains.into_iter().filter(|domain| workspace == WorkspaceId::ALL || domain.is_for(workspace));
    listed.take(MENU_LENGTH).map(|domain| domain.host).collect()
}

fn move_targets(actor: &Actor) -> impl Iterator<Item = (String, String)> {
    let personal = (actor.workspace.id != actor.id.into()).then(|| (actor.name.clone(), "Personal".to_owned()));
    let teams = actor.memberships.iter().map(|membership| &membership.workspace);
    let open = teams
        .filter(|team| team.id != actor.workspace.id && can(actor, Action::CreateLink, Resource::Workspace(team.id)));
    personal.into_iter().chain(open.map(|team| (team.name.clone(), team.name.clone())))
}

/// Whether the actor may move links out of their workspace, and has somewhere to move them.
pub fn has_move_targets(actor: &Actor) -> bool {
    can(actor, Action::MoveLinks, Resource::Workspace(actor.workspace.id)) && move_targets(actor).next().is_some()
}

/// An admin can name any workspace.
#[component]
pub fn MoveTarget(actor: Actor, value: Option<String>, #[prop(optional)] compact: bool) -> impl IntoView {
    let is_open = can(&actor, Action::MoveLinks, Resource::Site);
    let options = [(String::new(), "Choose a workspace".to_owned())].into_iter().chain(move_targets(&actor)).collect();
    view! { <MenuOrText name="to" label="To workspace" options value=value.unwrap_or_default() compact is_open /> }
}
