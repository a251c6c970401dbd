//! The one table of permissions.

use linkwren_domain::{
    Error, Result,
    accounts::{Actor, ApiKey, KeyScope, Role},
    domains::Domain,
    ids::WorkspaceId,
    links::Link,
    workspaces::{MemberRole, Workspace},
};
use linkwren_store::StoredUpload;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    CreateLink,
    /// Search a workspace's links, and read its tags, totals, members and domains.
    ListLinks,
    /// Read a link, its history and its clicks.
    ReadLink,
    /// Change, delete, share or appeal for a link.
    EditLink,
    /// Take links out of their workspace.
    MoveLinks,
    UnlockLink,
    ImportLinks,
    /// With no quota, and with codes that could not be aliases.
    ImportWithoutLimits,
    ExportLinks,
    ManageUploads,
    /// One's own.
    ManageApiKeys,
    /// Its ways in, its sessions and its preferences.
    ManageOwnAccount,
    /// Its members, their keys, its service keys and its default domain.
    ManageTeam,
    /// Their addresses may hold secrets, so reading them is part of it.
    ManageWebhooks,
    /// A workspace's part of the audit log, or all of it.
    ReadAudit,
    /// List the queue and the decisions, and read the moderators' part of the audit log.
    ReadCases,
    /// Work the queue and the rules.
    Moderate,
    ManageAccounts,
    ManageAliasWords,
    /// Also use any of them, in any workspace.
    ManageDomains,
    /// Read the System page, and end the precautions that follow a restore.
    ManageSystem,
}

/// What an action is done to.
#[derive(Clone, Copy)]
pub enum Resource<'a> {
    /// The installation, which nobody owns.
    Site,
    /// With all that it owns.
    Workspace(WorkspaceId),
    Link(&'a Link),
    ApiKey(&'a ApiKey),
    Upload(&'a StoredUpload),
}

impl Action {
    /// Who gets in: a member of the thing's workspace, or anyone with a site role. A role stands for those above it too.
    fn allowed(self) -> (Option<MemberRole>, Option<Role>) {
        use MemberRole::{Editor, Owner, Viewer};
        match self {
            Self::ManageApiKeys => (Some(Viewer), None),
            Self::ManageUploads => (Some(Editor), None),
            Self::ManageOwnAccount => (Some(Owner), None),
            Self::ReadLink => (Some(Viewer), Some(Role::Moderator)),
            Self::ListLinks | Self::ExportLinks => (Some(Viewer), Some(Role::Admin)),
            Self::CreateLink | Self::EditLink | Self::ImportLinks => (Some(Editor), Some(Role::Admin)),
            Self::MoveLinks | Self::UnlockLink | Self::ManageTeam => (Some(Owner), Some(Role::Admin)),
            Self::ManageWebhooks | Self::ReadAudit => (Some(Owner), Some(Role::Admin)),
            Self::ReadCases | Self::Moderate => (None, Some(Role::Moderator)),
            Self::ImportWithoutLimits | Self::ManageAccounts | Self::ManageAliasWords => (None, Some(Role::Admin)),
            Self::ManageDomains | Self::ManageSystem => (None, Some(Role::Admin)),
        }
    }

    /// The narrowest scope of a key that may do it.
    fn scope(self) -> KeyScope {
        match self {
            Self::ListLinks | Self::ReadLink | Self::ExportLinks | Self::ReadCases | Self::ReadAudit => KeyScope::Read,
            Self::CreateLink => KeyScope::Create,
            _ => KeyScope::Write,
        }
    }
}

impl Resource<'_> {
    fn owner(self) -> Option<WorkspaceId> {
        match self {
            Self::Site => None,
            Self::Workspace(workspace) => Some(workspace),
            Self::Link(link) => Some(link.owner),
            Self::ApiKey(key) => Some(key.workspace),
            Self::Upload(upload) => Some(upload.owner),
        }
    }
}

pub(crate) fn require_scope(actor: &Actor, action: Action) -> Result<()> {
    match actor.key_scope {
        Some(scope) if scope != KeyScope::Write && scope != action.scope() => {
            Err(Error::forbidden(format!("This needs a key of scope {}, and this one's is {scope}.", action.scope())))
        }
        _ => Ok(()),
    }
}

/// For deciding what to show. Before doing anything, ask [`authorize`].
pub fn can(actor: &Actor, action: Action, resource: Resource<'_>) -> bool {
    let ((as_member, on_site), owner) = (action.allowed(), resource.owner());
    let as_member = as_member.is_some_and(|least| owner.and_then(|owner| actor.role_in(owner)) >= Some(least));
    // An admin manages a team's keys, and not a person's own.
    let is_private = matches!(resource, Resource::ApiKey(key) if !key.workspace.is_team());
    let on_site = on_site.is_some_and(|least| actor.role >= least && !is_private);
    (as_member || on_site) && require_scope(actor, action).is_ok()
}

/// What the actor may not even see is refused in the same words as what does not exist.
pub fn authorize(actor: &Actor, action: Action, resource: Resource<'_>) -> Result<()> {
    if can(actor, action, resource) {
        return Ok(());
    }
    require_scope(actor, action)?;
    let membership =
        resource.owner().filter(|owner| actor.role_in(*owner).is_some()).and_then(|it| actor.membership(it));
    Err(match (resource, action.allowed(), membership) {
        (Resource::Link(_), ..) if !can(actor, Action::ReadLink, resource) => no_such_link(actor),
        (Resource::ApiKey(_), ..) => no_such_api_key(),
        (Resource::Upload(_), ..) => no_such_upload(),
        (_, (Some(_), _), Some(member)) if member.workspace.suspension.is_some() => {
            Error::forbidden(format!("{} is suspended, so nothing in it can be changed.", member.workspace.name))
        }
        (_, (Some(least), _), Some(member)) => Error::forbidden(format!(
            "This needs the {least} role in {}, and your role there is {}.",
            member.workspace.name, member.role
        )),
        (Resource::Link(_), (Some(_), _), _) => Error::forbidden("Only its owner or an admin can change this link."),
        (_, (_, None), _) => Error::forbidden("Only the members of a workspace can do this."),
        (_, (_, Some(role)), _) if actor.key_scope.is_some() && actor.workspace.id.is_team() => {
            Error::forbidden(format!("This needs a personal key of someone with the {role} role."))
        }
        (_, (_, Some(role)), _) => {
            Error::forbidden(format!("This needs the {role} role, and your role is {}.", actor.role))
        }
    })
}

/// Whether the actor may put a link of this domain into that workspace.
pub fn may_use_domain(actor: &Actor, domain: &Domain, workspace: WorkspaceId) -> bool {
    domain.is_for(workspace) || Action::ManageDomains.allowed().1.is_some_and(|least| actor.role >= least)
}

pub(crate) fn require_domain_usable(actor: &Actor, domain: &Domain, workspace: &Workspace) -> Result<()> {
    let refusal = || format!("{} may not have links on {}. An admin can allow that.", workspace.name, domain.host);
    may_use_domain(actor, domain, workspace.id).then_some(()).ok_or_else(|| Error::forbidden(refusal()).on("domain"))
}

/// For a new link.
pub(crate) fn require_domain_open(actor: &Actor, domain: &Domain, workspace: &Workspace) -> Result<()> {
    require_domain_usable(actor, domain, workspace)?;
    let refusal =
        || Error::invalid("domain", format!("{} is closed to new links. Choose another domain.", domain.host));
    (!domain.closed).then_some(()).ok_or_else(refusal)
}

fn whose(sees_all: bool) -> &'static str {
    if sees_all { "There is" } else { "You have" }
}

pub(crate) fn no_such_link(actor: &Actor) -> Error {
    Error::not_found(format!("{} no link with this code.", whose(can(actor, Action::ReadLink, Resource::Site))))
}

pub(super) fn no_such_workspace(actor: &Actor, name: &str) -> Error {
    if actor.key_scope.is_some() && actor.role < Role::Admin {
        let own = &actor.workspace.name;
        return Error::not_found(format!(
            "This key acts in {own} alone, and not in “{name:.80}”. Use a key that was made there."
        ))
        .on("workspace");
    }
    let whose = whose(can(actor, Action::ListLinks, Resource::Site));
    Error::not_found(format!("{whose} no workspace called “{name:.80}”.")).on("workspace")
}

pub(super) fn no_such_api_key() -> Error {
    Error::not_found("You have no such key.")
}

pub(crate) fn no_such_upload() -> Error {
    Error::not_found("You have no such upload. One is kept for a day.")
}
