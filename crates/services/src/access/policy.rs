//! The one table of permissions.

use linkwren_domain::{
    Error, Result,
    accounts::{Actor, ApiKey, Role},
    ids::AccountId,
    links::Link,
};
use linkwren_store::StoredUpload;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    CreateLink,
    /// Search an account's links, and read their tags and totals.
    ListLinks,
    /// Read a link, its history and its clicks.
    ReadLink,
    /// Change, delete, share or appeal for a link.
    EditLink,
    ImportLinks,
    /// With no quota, and with codes that could not be aliases.
    ImportWithoutLimits,
    ExportLinks,
    ManageUploads,
    ManageApiKeys,
    ChangePassword,
    /// Work the queue and the rules, and read the audit log.
    Moderate,
    ManageAccounts,
    ManageAliasWords,
    /// Read the System page, and end the precautions that follow a restore.
    ManageSystem,
}

/// What an action is done to.
#[derive(Clone, Copy)]
pub enum Resource<'a> {
    /// The installation, which nobody owns.
    Site,
    /// An account, with all that it owns.
    Account(AccountId),
    Link(&'a Link),
    ApiKey(&'a ApiKey),
    Upload(&'a StoredUpload),
}

/// Who gets in. A role stands for those above it too.
#[derive(Clone, Copy)]
enum Allowed {
    Owner,
    OwnerOr(Role),
    Role(Role),
}

impl Action {
    fn allowed(self) -> Allowed {
        match self {
            Self::CreateLink | Self::ListLinks => Allowed::Owner,
            Self::ManageUploads | Self::ManageApiKeys | Self::ChangePassword => Allowed::Owner,
            Self::ReadLink => Allowed::OwnerOr(Role::Moderator),
            Self::EditLink | Self::ImportLinks | Self::ExportLinks => Allowed::OwnerOr(Role::Admin),
            Self::Moderate => Allowed::Role(Role::Moderator),
            Self::ImportWithoutLimits => Allowed::Role(Role::Admin),
            Self::ManageAccounts | Self::ManageAliasWords | Self::ManageSystem => Allowed::Role(Role::Admin),
        }
    }
}

impl Resource<'_> {
    fn owner(self) -> Option<AccountId> {
        match self {
            Self::Site => None,
            Self::Account(account) => Some(account),
            Self::Link(link) => Some(link.owner),
            Self::ApiKey(key) => Some(key.owner),
            Self::Upload(upload) => Some(upload.owner),
        }
    }
}

/// For deciding what to show. Before doing anything, ask [`authorize`].
pub fn can(actor: &Actor, action: Action, resource: Resource<'_>) -> bool {
    let is_owner = resource.owner() == Some(actor.id);
    match action.allowed() {
        Allowed::Owner => is_owner,
        Allowed::OwnerOr(role) => is_owner || actor.role >= role,
        Allowed::Role(role) => actor.role >= role,
    }
}

/// What the actor may not even see is refused in the same words as what does not exist.
pub fn authorize(actor: &Actor, action: Action, resource: Resource<'_>) -> Result<()> {
    if can(actor, action, resource) {
        return Ok(());
    }
    Err(match (resource, action.allowed()) {
        (Resource::Link(_), _) if !can(actor, Action::ReadLink, resource) => no_such_link(actor),
        (Resource::Link(_), Allowed::OwnerOr(_)) => {
            Error::forbidden("Only its owner or an admin can change this link.")
        }
        (Resource::ApiKey(_), _) => no_such_api_key(),
        (Resource::Upload(_), _) => no_such_upload(),
        (_, Allowed::Owner) => Error::forbidden("Only its owner can do this."),
        (_, Allowed::OwnerOr(role) | Allowed::Role(role)) => {
            Error::forbidden(format!("This needs the {role} role, and your role is {}.", actor.role))
        }
    })
}

pub(crate) fn no_such_link(actor: &Actor) -> Error {
    let whose = if can(actor, Action::ReadLink, Resource::Site) { "There is" } else { "You have" };
    Error::not_found(format!("{whose} no link with this code."))
}

pub(super) fn no_such_api_key() -> Error {
    Error::not_found("You have no such key.")
}

pub(crate) fn no_such_upload() -> Error {
    Error::not_found("You have no such upload. One is kept for a day.")
}
