//! Workspaces, which own links, tags, keys and uploads.

use jiff::Timestamp;

use crate::{
    error::{Error, Result},
    ids::{AccountId, WorkspaceId},
    text,
};

const MAX_NAME: usize = 60;

crate::named_enum! {
    /// Each role may do all that the ones before it may.
    pub enum MemberRole {
        Viewer = "viewer",
        Editor = "editor",
        Owner = "owner",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    pub id: WorkspaceId,
    /// For a personal one, its account's address.
    pub name: String,
    /// Why its links are stopped, if they are.
    pub suspension: Option<String>,
}

impl Workspace {
    /// The name of [`WorkspaceId::ALL`].
    pub const ALL: &str = "all";

    pub fn all() -> Self {
        Self { id: WorkspaceId::ALL, name: Self::ALL.to_owned(), suspension: None }
    }

    /// A team's name. It is part of addresses, and must not pass for a personal workspace's.
    pub fn parse_name(typed: &str) -> Result<String> {
        let refuse = |rule: &str| Error::invalid("name", rule);
        let name = text::line("name", typed, MAX_NAME)?.ok_or_else(|| refuse("Give the workspace a name."))?;
        let is_plain = |c: char| text::is_word_character(c) || " -_.&'".contains(c);
        if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_plain) {
            return Err(refuse("A name starts with a letter or a digit, and holds only those, spaces and - _ . & '"));
        }
        if text::fold(&name) == Self::ALL {
            return Err(refuse("That name stands for all workspaces together. Choose another."));
        }
        Ok(name)
    }

    /// Whether links can be added to it.
    pub fn require_open(&self) -> Result<()> {
        match self.suspension {
            _ if self.id == WorkspaceId::ALL => Err(Error::invalid("workspace", "Choose one workspace first.")),
            Some(_) => Err(Error::conflict(format!("{} is suspended, and can have no new links.", self.name))),
            None => Ok(()),
        }
    }
}

/// A team, as one of its members has it.
#[derive(Clone, Debug)]
pub struct Membership {
    pub workspace: Workspace,
    pub role: MemberRole,
}

/// A role in a team that someone has from their groups at the provider.
pub struct GroupMembership {
    pub team: WorkspaceId,
    /// What they would have there without them.
    pub own_role: Option<MemberRole>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub account: AccountId,
    pub email: String,
    pub role: MemberRole,
    pub since: Timestamp,
    /// Their account is neither deactivated nor suspended.
    pub is_active: bool,
}
