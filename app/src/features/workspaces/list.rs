//! One's own workspaces, and for admins all of them.

use leptos::prelude::*;
use linkwren_domain::{paging::Paged, text::count, workspaces::Workspace};
use linkwren_services::access::{Action, Resource, can};

use crate::{
    ui::{Empty, Field, Form, FormAction, Pager, Panel, Search, SearchBar, Switch, or_fault},
    web::{
        CurrentUser, FormOutcome, Page, PageResult, Params, Problem, Section, current_user, path_in, workspace_path,
    },
};

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(search): Params<Search>) -> PageResult {
    let (is_admin, is_open) =
        (can(&actor, Action::ManageAccounts, Resource::Site), services.workspaces.are_open().await?);
    let role_in =
        |team: &Workspace| actor.membership(team.id).map(|membership| format!("Your role: {}", membership.role));
    let (teams, fault) = match is_admin {
        true => or_fault(
            services
                .workspaces
                .list(&actor, &search.q, &search.cursor)
                .await
                .map(|page| page.map(|(team, people)| ([Some(count(people, "member")), role_in(&team)], team))),
        )?,
        false => {
            let own = actor.memberships.iter().map(|it| ([None, role_in(&it.workspace)], it.workspace.clone()));
            (Paged { items: own.collect(), next_cursor: None }, None)
        }
    };
    let (first, next) = search.pages(&path_in(&actor, "/workspaces"), teams.next_cursor.as_deref());
    let action = FormAction::of::<CreateWorkspace>();
    Ok(Page::new(Section::Workspaces, "Workspaces", move || {
        let is_searched = is_admin && (!teams.items.is_empty() || !search.q.is_empty());
        let list = match teams.items {
            none if none.is_empty() && is_searched => view! { <Empty title="No workspace matches">"Search for a part of its name."</Empty> }.into_any(),
            none if none.is_empty() => view! { <Empty title="No workspaces yet">"Your links are in your personal one, which only you work in."</Empty> }.into_any(),
            some => view! { <ul class="rows">{some.into_iter().map(row).collect_view()}</ul> }.into_any(),
        };
        view! {
            <header class="heading">
                <h1>"Workspaces"</h1>
                {is_admin.then(|| view! {
                    <p class="hint">"Across all of them, the personal ones too, you can see "<a href=workspace_path(Workspace::ALL, "/")>"every link"</a>
                        " and "<a href=workspace_path(Workspace::ALL, "/overview")>"the figures"</a>"."</p>
                })}
            </header>
            {(is_admin || is_open).then(|| view! {
                <Panel title="New workspace" lead="Its members share its links, tags and figures. You will be its owner.">
                    <Form action class="inline">
                        <Field action name="name" label="Name" placeholder="Marketing" required=true />
                        <button class="button primary">"Create workspace"</button>
                    </Form>
                </Panel>
            })}
            <section class="card" aria-label="Workspaces">
                {is_searched.then(|| view! { <SearchBar label="Search by name" value=search.q fault /> })}
                {list}
            </section>
            <Pager first next />
            {is_admin.then(|| view! {
                <Form action={FormAction::of::<SetWorkspacesOpen>()} class="card panel">
                    <Switch is_on=is_open state=if is_open { "Anyone can make a workspace" } else { "Only admins make workspaces" }
                        hint="A workspace's owners can invite people who have no account yet."
                        label=if is_open { "Leave it to admins" } else { "Let anyone" } />
                </Form>
            })}
        }
    }))
}

fn row((facts, team): ([Option<String>; 2], Workspace)) -> impl IntoView {
    view! {
        <li class="row" id=format!("workspace{}", team.id)>
            <div class="row-text">
                <a class="clip strong" dir="auto" href=workspace_path(&team.name, "/")>{team.name.clone()}</a>
                <span class="hint">{facts.into_iter().flatten().collect::<Vec<String>>().join(" · ")}</span>
            </div>
            {team.suspension.is_some().then(|| view! { <span class="badge" data-status="taken_down">"Suspended"</span> })}
            <a class="button" href=workspace_path(&team.name, "/workspace") aria-label=format!("Members of {}", team.name)>"Members"</a>
        </li>
    }
}

#[server(prefix = "/fn", endpoint = "create_workspace")]
pub async fn create_workspace(name: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let name = services.workspaces.create(&actor, &name, &actor.name).await?.name;
    Ok(FormOutcome::redirect_with_notice(
        workspace_path(&name, "/workspace"),
        format!("Created {name}. Now add its people."),
    ))
}

#[server(prefix = "/fn", endpoint = "set_workspaces_open")]
pub async fn set_workspaces_open(on: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.workspaces.set_open(&actor, on).await?;
    Ok(FormOutcome::notice(if on { "Anyone can make a workspace." } else { "Only admins make workspaces." }))
}
