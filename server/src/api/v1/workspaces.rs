//! Teams and their members. A team's key reaches that team alone, and an admin's personal key all of them.

use axum::{Json, http::StatusCode};
use jiff::Timestamp;
use linkwren_domain::{Result, accounts::Actor, ids::OneTimeLinkId, paging, workspaces};
use linkwren_services::{
    Services,
    access::{Action, Resource, authorize, can},
    workspaces::Added,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    extract::{At, Body, Caller, Params, Routes},
    wire::{MemberRole, Paged},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    [routes!(create_workspace, list_workspaces), routes!(get_workspace, update_workspace, delete_workspace)]
        .into_iter()
        .chain([
            routes!(add_members, list_members),
            routes!(update_member, remove_member),
            routes!(withdraw_invitation),
        ])
        .fold(Routes::new(), Routes::routes)
}

#[derive(Serialize, ToSchema)]
struct Workspace {
    /// For a personal one, its account's address.
    name: String,
    /// Where its links go when no domain is named.
    default_domain: String,
    suspended: bool,
}

async fn wire(services: &Services, workspace: workspaces::Workspace) -> Workspace {
    let default_domain = services.domains.table().await.default_for(workspace.id).host.clone();
    Workspace { name: workspace.name, default_domain, suspended: workspace.suspension.is_some() }
}

async fn enter(Caller(services, actor): &Caller, name: &str) -> Result<Actor> {
    let actor = services.workspaces.enter(actor, name).await?;
    authorize(&actor, Action::ListLinks, Resource::Workspace(actor.workspace.id)).map(|()| actor)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewWorkspace {
    /// Up to 60 letters, digits, spaces and `- _ . & '`.
    name: String,
    /// An account's address. Only an admin can name another than their own.
    owner: Option<String>,
}

/// Make a workspace
///
/// With a personal key.
#[utoipa::path(
    post, path = "/v1/workspaces", tag = "workspaces",
    request_body(content = NewWorkspace, example = json!({"name": "spring-sale"})),
    responses((status = 201, description = "The new team", body = Workspace), (status = 409, description = "The name is taken")),
)]
async fn create_workspace(
    Caller(services, actor): Caller,
    Body(body): Body<NewWorkspace>,
) -> Reply<(StatusCode, Json<Workspace>)> {
    let team = services.workspaces.create(&actor, &body.name, body.owner.as_ref().unwrap_or(&actor.name)).await?;
    Ok((StatusCode::CREATED, Json(wire(&services, team).await)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct After {
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

/// List workspaces
///
/// An admin's personal key gets every team, and any other key its own workspace.
#[utoipa::path(get, path = "/v1/workspaces", tag = "workspaces", params(After),
    responses((status = 200, description = "A page of workspaces", body = Paged<Workspace>)))]
async fn list_workspaces(
    Caller(services, actor): Caller,
    Params(after): Params<After>,
) -> Reply<Json<Paged<Workspace>>> {
    authorize(&actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
    let found = match can(&actor, Action::ListLinks, Resource::Site) {
        true => services.workspaces.list(&actor, "", &after.cursor.unwrap_or_default()).await?.map(|(team, _)| team),
        false => paging::Paged::whole(vec![actor.workspace]),
    };
    let mut items = Vec::new();
    for workspace in found.items {
        items.push(wire(&services, workspace).await);
    }
    Ok(Json(paging::Paged { items, next_cursor: found.next_cursor }.into()))
}

/// Read a workspace
#[utoipa::path(get, path = "/v1/workspaces/{workspace}", tag = "workspaces", params(("workspace" = String, Path)),
    responses((status = 200, description = "The workspace", body = Workspace), (status = 404, description = "This key reaches no such workspace")))]
async fn get_workspace(caller: Caller, At(name): At<String>) -> Reply<Json<Workspace>> {
    Ok(Json(wire(&caller.0, enter(&caller, &name).await?.workspace).await))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WorkspaceChange {
    /// One that the workspace may use.
    default_domain: Option<String>,
}

/// Change a workspace
///
/// For owners.
#[utoipa::path(
    patch, path = "/v1/workspaces/{workspace}", tag = "workspaces", params(("workspace" = String, Path)),
    request_body(content = WorkspaceChange, example = json!({"default_domain": "spring-sale.example.com"})),
    responses((status = 200, description = "The workspace as it is now", body = Workspace)),
)]
async fn update_workspace(
    caller: Caller,
    At(name): At<String>,
    Body(body): Body<WorkspaceChange>,
) -> Reply<Json<Workspace>> {
    let actor = enter(&caller, &name).await?;
    if let Some(host) = &body.default_domain {
        caller.0.domains.set_default(&actor, host).await?;
    }
    Ok(Json(wire(&caller.0, actor.workspace).await))
}

/// Delete a workspace
///
/// For owners. Its members, keys and webhooks go with it.
#[utoipa::path(delete, path = "/v1/workspaces/{workspace}", tag = "workspaces", params(("workspace" = String, Path)),
    responses((status = 204, description = "Deleted"), (status = 409, description = "It has links, or a domain is given to it")))]
async fn delete_workspace(caller: Caller, At(name): At<String>) -> Reply<StatusCode> {
    caller.0.workspaces.delete(&enter(&caller, &name).await?).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
struct Member {
    email: String,
    role: MemberRole,
    #[schema(value_type = String, format = DateTime)]
    since: Timestamp,
    /// Their account is neither deactivated nor suspended.
    active: bool,
}

#[derive(Serialize, ToSchema)]
struct Invitation {
    id: i64,
    email: Option<String>,
    role: Option<MemberRole>,
    #[schema(value_type = String, format = DateTime)]
    expires_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
struct Members {
    items: Vec<Member>,
    /// Those that are open. Only owners get them, with a key of scope `write`.
    invitations: Vec<Invitation>,
}

/// List a team's members
#[utoipa::path(get, path = "/v1/workspaces/{workspace}/members", tag = "workspaces", params(("workspace" = String, Path)),
    responses((status = 200, description = "All of them", body = Members)))]
async fn list_members(caller: Caller, At(name): At<String>) -> Reply<Json<Members>> {
    let team = caller.0.workspaces.team(&enter(&caller, &name).await?).await?;
    let items = team.members.into_iter().map(|it| Member {
        email: it.email,
        role: it.role.into(),
        since: it.since,
        active: it.is_active,
    });
    let invitations = team.invitations.into_iter().map(|it| Invitation {
        id: it.id.0,
        email: it.email,
        role: it.team.map(|(_, role)| role.into()),
        expires_at: it.expires_at,
    });
    Ok(Json(Members { items: items.collect(), invitations: invitations.collect() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewMembers {
    #[schema(min_items = 1, max_items = 50)]
    emails: Vec<String>,
    role: MemberRole,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Admission {
    Added,
    AlreadyMember,
    Invited,
    /// An admin has invited them to the installation. Add them once they have an account.
    Skipped,
}

#[derive(Serialize, ToSchema)]
struct Newcomer {
    email: String,
    outcome: Admission,
    /// The invitation to pass on, unless it was mailed.
    invitation_url: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Newcomers {
    items: Vec<Newcomer>,
}

/// Add people to a team
///
/// For owners. Those whose accounts are trusted join at once, and the others are invited. It is done for all or for none.
#[utoipa::path(
    post, path = "/v1/workspaces/{workspace}/members", tag = "workspaces", params(("workspace" = String, Path)),
    request_body(content = NewMembers, example = json!({"emails": ["colleague@example.com"], "role": "editor"})),
    responses((status = 200, description = "What became of each", body = Newcomers)),
)]
async fn add_members(caller: Caller, At(name): At<String>, Body(body): Body<NewMembers>) -> Reply<Json<Newcomers>> {
    let added = caller
        .0
        .workspaces
        .add_people(&enter(&caller, &name).await?, &body.emails.join("\n"), body.role.into())
        .await?;
    let newcomer = |(email, added): (String, Added)| {
        let (outcome, invitation_url) = match added {
            Added::Member => (Admission::Added, None),
            Added::Already(_) => (Admission::AlreadyMember, None),
            Added::Expected => (Admission::Skipped, None),
            Added::Invited(link) | Added::Unvouched(link) => {
                (Admission::Invited, (!link.is_mailed).then_some(link.url))
            }
        };
        Newcomer { email, outcome, invitation_url }
    };
    Ok(Json(Newcomers { items: added.into_iter().map(newcomer).collect() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct MemberChange {
    role: MemberRole,
}

/// Change a member's role
///
/// For owners.
#[utoipa::path(
    patch, path = "/v1/workspaces/{workspace}/members/{email}", tag = "workspaces",
    params(("workspace" = String, Path), ("email" = String, Path)),
    request_body(content = MemberChange, example = json!({"role": "viewer"})),
    responses((status = 204, description = "They have it"), (status = 409, description = "They are the last owner")),
)]
async fn update_member(
    caller: Caller,
    At((name, email)): At<(String, String)>,
    Body(body): Body<MemberChange>,
) -> Reply<StatusCode> {
    caller.0.workspaces.set_member(&enter(&caller, &name).await?, &email, Some(body.role.into()), false).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Remove a member
///
/// For owners, and for anyone who leaves. Their keys in the team stop working.
#[utoipa::path(
    delete, path = "/v1/workspaces/{workspace}/members/{email}", tag = "workspaces",
    params(("workspace" = String, Path), ("email" = String, Path)),
    responses((status = 204, description = "Removed"), (status = 409, description = "They are the last owner")),
)]
async fn remove_member(caller: Caller, At((name, email)): At<(String, String)>) -> Reply<StatusCode> {
    caller.0.workspaces.set_member(&enter(&caller, &name).await?, &email, None, false).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Withdraw an invitation
///
/// For owners. Its `id` is in the list of members.
#[utoipa::path(
    delete, path = "/v1/workspaces/{workspace}/invitations/{invitation}", tag = "workspaces",
    params(("workspace" = String, Path), ("invitation" = i64, Path)),
    responses((status = 204, description = "It is not open any more")),
)]
async fn withdraw_invitation(caller: Caller, At((name, id)): At<(String, OneTimeLinkId)>) -> Reply<StatusCode> {
    caller.0.workspaces.withdraw_invitation(&enter(&caller, &name).await?, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
