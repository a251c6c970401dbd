//! The navigation and the workspace switcher. What an installation does not use has no entry.

use leptos::prelude::*;
use linkwren_domain::{accounts::Actor, ids::WorkspaceId, workspaces::Workspace};
use linkwren_services::access::{Action, Resource, can};

use crate::{
    features::accounts::sign_in::SignOut,
    ui::{Form, FormAction, Icon, IconKind, KeyList},
    web::{RequestContext, Section, path_in},
};

/// The rest are on the page of workspaces.
const TEAMS_SHOWN: usize = 12;

const NAVIGATION: [(Section, &str, &str, IconKind); 13] = [
    (Section::Links, "Links", "/", IconKind::Link),
    (Section::Overview, "Overview", "/overview", IconKind::Chart),
    (Section::Import, "Import", "/import", IconKind::Transfer),
    (Section::Keys, "API keys", "/keys", IconKind::Key),
    (Section::Webhooks, "Webhooks", "/webhooks", IconKind::Send),
    (Section::Docs, "API docs", "/docs", IconKind::Book),
    (Section::Workspace, "Preferences", "/workspace", IconKind::Sliders),
    (Section::Moderation, "Moderation", "/moderation", IconKind::Shield),
    (Section::People, "People", "/people", IconKind::People),
    (Section::Workspaces, "Workspaces", "/workspaces", IconKind::Grid),
    (Section::Domains, "Domains", "/domains", IconKind::Globe),
    (Section::System, "System", "/system", IconKind::Pulse),
    (Section::Account, "Account", "/account", IconKind::Person),
];

#[derive(Clone, Copy, Default)]
pub struct InUse {
    open_cases: i64,
    has_domains: bool,
    /// Known only to admins.
    has_teams: bool,
    has_webhooks: bool,
    webhooks_off: usize,
}

impl InUse {
    /// What cannot be read is left out, since the page itself may be about that failure.
    pub async fn read(context: &RequestContext) -> Self {
        let (Ok(actor), services) = (context.actor(), &context.services) else { return Self::default() };
        let sees_teams = can(&actor, Action::ListLinks, Resource::Site);
        let webhooks = services.webhooks.list(&actor).await.unwrap_or_default();
        Self {
            has_webhooks: !webhooks.is_empty(),
            webhooks_off: webhooks.iter().filter(|it| it.off_reason.is_some() && it.failing_since.is_some()).count(),
            open_cases: services.moderation.open_cases(&actor).await.unwrap_or(0),
            has_domains: services.domains.table().await.has_several(),
            has_teams: sees_teams && services.workspaces.has_teams().await.unwrap_or(false),
        }
    }

    /// It only hides a link. Each page has its own guard.
    fn offers(self, actor: &Actor, entry: Section) -> bool {
        let (workspace, on_site) = (actor.workspace.id, |action: Action| can(actor, action, Resource::Site));
        match entry {
            Section::Keys => workspace.is_team() || can(actor, Action::ManageApiKeys, Resource::Workspace(workspace)),
            Section::Workspace => workspace != WorkspaceId::ALL && (self.has_domains || has_switcher(actor)),
            Section::Webhooks => self.has_webhooks,
            Section::Moderation => on_site(Action::Moderate),
            Section::People => on_site(Action::ManageAccounts),
            Section::Workspaces => self.has_teams,
            Section::Domains => self.has_domains && on_site(Action::ManageDomains),
            Section::System => on_site(Action::ManageSystem),
            _ => true,
        }
    }
}

fn has_switcher(actor: &Actor) -> bool {
    !actor.memberships.is_empty() || actor.workspace.id != actor.id.into()
}

#[component]
pub fn Sidebar(actor: Actor, section: Section, in_use: InUse) -> impl IntoView {
    let entries = NAVIGATION.into_iter().filter(|(entry, ..)| *entry == section || in_use.offers(&actor, *entry));
    let entries = entries.map(|(entry, label, path, kind)| {
        let (count, what) = match entry {
            Section::Moderation => (in_use.open_cases, " open"),
            Section::Webhooks => (in_use.webhooks_off as i64, " switched off"),
            _ => (0, ""),
        };
        let count = (count > 0).then(|| view! { <span class="count">{count}<span class="unseen">{what}</span></span> });
        let label = if entry == Section::Workspace && actor.workspace.id.is_team() { "Members" } else { label };
        let key = (entry == Section::Links).then_some("c");
        view! { <a href=path_in(&actor, path) data-key=key aria-current=(entry == section).then_some("page")><Icon kind />{label}{count}</a> }
    });
    view! {
        {has_switcher(&actor).then(|| switcher(&actor, section))}
        <nav aria-label="Main">{entries.collect_view()}</nav>
        <KeyList moderates=can(&actor, Action::Moderate, Resource::Site) />
        <Form action={FormAction::of::<SignOut>()} class="whoami">
            <span title=actor.name.clone()>{actor.name.clone()}</span>
            <button class="icon-button" aria-label="Sign out" title="Sign out"><Icon kind=IconKind::SignOut /></button>
        </Form>
    }
}

fn switcher(actor: &Actor, section: Section) -> impl IntoView + use<> {
    let label = |workspace: &Workspace| match workspace.id {
        WorkspaceId::ALL => "All workspaces".to_owned(),
        id if id == actor.id.into() => "Personal".to_owned(),
        _ => workspace.name.clone(),
    };
    let page = if section == Section::Overview { "/overview" } else { "/" };
    let teams = actor.memberships.iter().take(TEAMS_SHOWN).map(|membership| membership.workspace.clone());
    let all = can(actor, Action::ListLinks, Resource::Site).then(Workspace::all);
    let choices = [actor.personal_workspace()].into_iter().chain(teams).chain(all).map(|workspace| {
        let (name, is_current) = (label(&workspace), workspace.id == actor.workspace.id);
        view! {
            <a href=path_in(&actor.within(workspace), page) aria-current=is_current.then_some("true")>
                <bdi class="clip">{name}</bdi>{is_current.then(|| view! { <Icon kind=IconKind::Check /> })}
            </a>
        }
    });
    view! {
        // Under another id it is another menu, and so closed again.
        <details class="switcher" id=format!("switcher-{}-{}", actor.workspace.id, section as u8)>
            <summary class="button"><span class="unseen">"Workspace: "</span><bdi class="clip">{label(&actor.workspace)}</bdi><Icon kind=IconKind::Unfold /></summary>
            <div class="card">
                {choices.collect_view()}
                <a class="hint" href=path_in(actor, "/workspaces")>"Manage workspaces"</a>
            </div>
        </details>
    }
}
