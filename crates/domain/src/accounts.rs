use std::{net::IpAddr, ops::RangeInclusive, sync::Arc};

use jiff::Timestamp;

use crate::{
    error::{Error, Result},
    ids::{AccountId, ApiKeyId, OneTimeLinkId, WorkspaceId},
    sessions::Session,
    workspaces::{MemberRole, Membership, Workspace},
};

pub const PASSWORD_LENGTH: RangeInclusive<usize> = 10..=256;
pub const MAX_EMAIL: usize = 254;

crate::named_enum! {
    /// Each role may do all that the ones before it may.
    pub enum Role {
        Creator = "creator",
        Moderator = "moderator",
        Admin = "admin",
    }
}

/// An account's name, in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Email(String);

impl Email {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().to_lowercase();
        let shaped = text
            .split_once('@')
            .is_some_and(|(name, host)| !name.is_empty() && !host.is_empty() && !host.contains('@'));
        if shaped && text.len() <= MAX_EMAIL && !text.chars().any(|c| c.is_whitespace() || c.is_control()) {
            Ok(Self(text))
        } else {
            Err(Error::invalid("email", "Give an email address, such as name@example.com."))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A password that is acceptable as a new one. It has no `Debug`, so it cannot reach a log.
pub struct NewPassword(String);

impl NewPassword {
    pub fn parse(text: &str) -> Result<Self> {
        if PASSWORD_LENGTH.contains(&text.chars().count()) {
            return Ok(Self(text.to_owned()));
        }
        let (least, most) = PASSWORD_LENGTH.into_inner();
        Err(Error::invalid("password", format!("Use a password of {least} to {most} characters.")))
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

#[derive(Clone, Debug)]
pub struct Account {
    pub id: AccountId,
    pub email: String,
    pub role: Role,
    pub created_at: Timestamp,
    /// A deactivated account cannot sign in or use its keys. Its links keep working.
    pub deactivated: bool,
    /// A suspended account cannot either, and its links are stopped too.
    pub suspended: bool,
    pub signed_itself_up: bool,
    /// Sessions carry this number, so raising it ends them all.
    pub session_epoch: i64,
    /// It stands for one service key. Its name is no address, so nobody can sign in as it.
    pub is_service: bool,
    /// The name of the zone in which they read times, if it is not the installation's.
    pub time_zone: Option<String>,
    /// They have followed a link that was mailed to the address, or a provider has verified it.
    pub is_proven: bool,
    pub has_password: bool,
    pub has_second_factor: bool,
    /// The role that they would have without their groups at the provider, if those give them a higher one.
    pub own_role: Option<Role>,
    pub muted: Vec<Note>,
}

crate::named_enum! {
    /// Mail that people can turn off.
    pub enum Note {
        Decisions = "decisions",
        Broken = "broken",
        Cases = "cases",
    }
}

impl Account {
    /// Whether there is reason to believe that its address is its holder's.
    pub fn has_trusted_address(&self) -> bool {
        self.is_proven || !self.signed_itself_up
    }

    /// In its personal workspace, and without its teams.
    pub fn actor(&self) -> Actor {
        Actor {
            id: self.id,
            name: self.email.clone(),
            role: self.role,
            signed_up_at: self.signed_itself_up.then_some(self.created_at),
            is_service: self.is_service,
            time_zone: self.time_zone.clone(),
            workspace: self.workspace(),
            memberships: Arc::default(),
            key_scope: None,
            key_hash: None,
            session: None,
            address: None,
        }
    }

    pub fn workspace(&self) -> Workspace {
        let suspension = self.suspended.then(|| "Its account is suspended.".to_owned());
        Workspace { id: self.id.into(), name: self.email.clone(), suspension }
    }

    /// The word for why it cannot be used, if it cannot.
    pub fn blocked_reason(&self) -> Option<&'static str> {
        self.suspended.then_some("suspended").or(self.deactivated.then_some("deactivated"))
    }
}

/// Whoever is calling a service, once authenticated.
#[derive(Clone, Debug)]
pub struct Actor {
    pub id: AccountId,
    pub name: String,
    pub role: Role,
    /// When the account signed itself up. `None` if someone vouched for it.
    pub signed_up_at: Option<Timestamp>,
    pub is_service: bool,
    pub time_zone: Option<String>,
    /// Where they list and make links.
    pub workspace: Workspace,
    /// Their teams, by name. With a key, only the one that it acts in.
    pub memberships: Arc<[Membership]>,
    /// `None` unless they came with a key.
    pub key_scope: Option<KeyScope>,
    pub key_hash: Option<[u8; 32]>,
    /// `None` unless they are at a browser.
    pub session: Option<Arc<Session>>,
    /// Where their request came from.
    pub address: Option<IpAddr>,
}

impl Actor {
    /// Someone with a shell on the server. No account has this id.
    pub fn operator() -> Self {
        Self {
            id: AccountId(0),
            name: "command line".to_owned(),
            role: Role::Admin,
            signed_up_at: None,
            is_service: false,
            time_zone: None,
            workspace: Workspace::all(),
            memberships: Arc::default(),
            key_scope: None,
            key_hash: None,
            session: None,
            address: None,
        }
    }

    /// This grants nothing. Each action is authorized by itself.
    pub fn within(&self, workspace: Workspace) -> Self {
        Self { workspace, ..self.clone() }
    }

    pub fn personal_workspace(&self) -> Workspace {
        Workspace { id: self.id.into(), name: self.name.clone(), suspension: None }
    }

    pub fn membership(&self, team: WorkspaceId) -> Option<&Membership> {
        self.memberships.iter().find(|membership| membership.workspace.id == team)
    }

    /// A key has a role in one workspace alone. While a team is suspended, its members can only look.
    pub fn role_in(&self, workspace: WorkspaceId) -> Option<MemberRole> {
        match self.membership(workspace) {
            _ if self.key_scope.is_some() && workspace != self.workspace.id => None,
            Some(membership) if membership.workspace.suspension.is_some() => Some(MemberRole::Viewer),
            Some(membership) => Some(membership.role),
            None => (workspace == self.id.into()).then_some(MemberRole::Owner),
        }
    }

    /// Whose rate limits and turns they use. A team's service keys have one share together.
    pub fn share(&self) -> AccountId {
        if self.is_service { AccountId(self.workspace.id.0) } else { self.id }
    }
}

crate::named_enum! {
    /// What a key is for.
    #[derive(Default)]
    pub enum KeyScope {
        Read = "read",
        /// It makes links, and reads none.
        Create = "create",
        #[default]
        Write = "write",
    }
}

crate::named_enum! {
    /// What a one-time link lets its holder do.
    pub enum Purpose {
        Setup = "setup",
        Invite = "invite",
        Reset = "reset",
        /// Finish signing up, now that their address is proven.
        SignUp = "welcome",
        SignIn = "enter",
    }
}

/// An open one-time link, without its secret.
#[derive(Clone, Debug)]
pub struct OneTimeLink {
    pub id: OneTimeLinkId,
    pub purpose: Purpose,
    /// Whose it is. The set-up link is nobody's yet.
    pub email: Option<String>,
    pub role: Role,
    /// The team that an invitation is to.
    pub team: Option<(WorkspaceId, MemberRole)>,
    pub issued_by: AccountId,
    pub expires_at: Timestamp,
    /// Its issuer is deactivated or suspended. It works again if they are back in time.
    pub is_paused: bool,
}

/// An API key, without its secret.
#[derive(Clone, Debug)]
pub struct ApiKey {
    pub id: ApiKeyId,
    pub holder: AccountId,
    /// `None` for a service key.
    pub holder_email: Option<String>,
    pub workspace: WorkspaceId,
    pub scope: KeyScope,
    pub expires_at: Option<Timestamp>,
    pub name: String,
    /// Its last characters, to tell it from the others.
    pub hint: String,
    pub created_at: Timestamp,
    pub last_used_at: Option<Timestamp>,
}
