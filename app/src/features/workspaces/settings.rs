//! The page of the workspace that the address names.

use leptos::prelude::*;
use linkwren_domain::ids::WorkspaceId;
use linkwren_services::{
    access::{Action, Resource, can},
    workspaces::Team,
};

use super::{
    hand_over::{HandOverStatus, MoveLinks},
    members::{AddPanel, MemberList, Newcomers, SharesToReview},
    suspension::Suspension,
};
use crate::{
    ui::{
        AskFirst, Confirm, Form, FormAction, MenuOrText, MoveTarget, Panel, Select, has_move_targets, scoped,
        tag_options,
    },
    web::{CurrentUser, FormOutcome, Page, PageResult, Problem, Section, current_user},
};

pub async fn show(CurrentUser(services, actor): CurrentUser) -> PageResult {
    let (workspace, is_team) = (actor.workspace.clone(), actor.workspace.id.is_team());
    let manages =
        workspace.id != WorkspaceId::ALL && can(&actor, Action::ManageTeam, Resource::Workspace(workspace.id));
    let team = if is_team { services.workspaces.team(&actor).await? } else { Team::default() };
    let usable = services.domains.usable(&actor).await?.into_iter().filter(|it| it.is_for(workspace.id) && !it.closed);
    let domains: Vec<(String, String)> = usable.map(|domain| (domain.host.clone(), domain.host)).collect();
    let default = services.domains.table().await.default_for(workspace.id).host.clone();
    let latest = if manages { services.workspaces.hand_over(&actor).await? } else { None };
    let (tags, moving) = (services.links.tags(&actor).await?, FormAction::asking::<MoveLinks>());
    let title = if workspace.id == actor.id.into() { "Personal workspace".to_owned() } else { workspace.name.clone() };
    Ok(Page::new(Section::Workspace, title.clone(), move || {
        let (mover, tag) = (actor.clone(), moving.typed("tag").unwrap_or_default());
        let has_choice = domains.iter().any(|(host, _)| *host != default);
        let mut tags = tag_options(tags, &tag);
        tags.iter_mut().take(1).for_each(|(_, label)| "All links".clone_into(label));
        view! {
            <header class="heading">
                <h1 class="wrap"><bdi>{title}</bdi></h1>
                {(is_team && manages).then(|| view! { <p class="hint">"Changes to its members and keys are in its "<a href=scoped("/audit")>"audit log"</a>"."</p> })}
                {(!is_team).then(|| view! { <p class="hint">"It has no members. To work with others, "<a href="/workspaces">"make or open a workspace"</a>"."</p> })}
            </header>
            <AskFirst action=moving question="Move these links?" />
            <Newcomers />
            <SharesToReview shares=team.shares_to_review />
            {(manages && is_team).then(|| view! { <AddPanel invitations=team.invitations /> })}
            {is_team.then(|| view! { <MemberList actor=actor.clone() members=team.members manages /> })}
            {(manages && has_choice).then(|| view! {
                <Panel title="Default domain" lead="New links go on it, unless another is chosen.">
                    <Form action={FormAction::of::<SetDefaultDomain>()} class="inline">
                        <MenuOrText name="domain" label="Domain" options=domains value=default />
                        <button class="button">"Save default"</button>
                    </Form>
                </Panel>
            })}
            {(manages && has_move_targets(&actor)).then(|| view! {
                <Panel title="Move links" lead="They go with their tags, history and figures. Visitors notice nothing.">
                    <Form action=moving class="inline">
                        <Select name="tag" label="Links, by tag" options=tags value=tag />
                        <MoveTarget actor=mover value=moving.typed("to") />
                        <button class="button">"Move links"</button>
                    </Form>
                    <HandOverStatus latest />
                </Panel>
            })}
            {(is_team && can(&actor, Action::Moderate, Resource::Site)).then(|| view! { <Suspension team=workspace.clone() /> })}
            {(manages && is_team).then(|| view! {
                <Panel title="Delete this workspace" lead="Its links must be moved to another first, as they may be in print.">
                    <Form action={FormAction::of::<DeleteWorkspace>()}>
                        <Confirm id="delete" label="Delete" question="Delete this workspace?"
                            consequence="Its members, keys, invitations and uploads go with it. This cannot be undone.">
                            <button class="button destroy">"Delete workspace"</button>
                        </Confirm>
                    </Form>
                </Panel>
            })}
        }
    }))
}

#[server(prefix = "/fn", endpoint = "set_default_domain")]
pub async fn set_default_domain(#[server(default)] domain: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::notice(format!("New links go on {}.", services.domains.set_default(&actor, &domain).await?)))
}

#[server(prefix = "/fn", endpoint = "delete_workspace")]
pub async fn delete_workspace() -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.workspaces.delete(&actor).await?;
    Ok(FormOutcome::redirect_with_notice("/", format!("Deleted {}.", actor.workspace.name)))
}
