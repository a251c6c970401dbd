//! One-time links, which stand in for mail: set-up, invitations and password resets.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor, Email, OneTimeLink, Purpose, Role},
    ids::{OneTimeLinkId, WorkspaceId},
    workspaces::MemberRole,
};
use linkwren_store::{Lock, Tx};

use super::{
    Accounts,
    records::{Credentials, already_exists, by_email, insert_account, replace_password, require_active},
};
use crate::{
    access::{Action, Resource, authorize, current_actor},
    config::Config,
    secret,
};

const INVITATION_LASTS: SignedDuration = SignedDuration::from_hours(7 * 24);
const OTHER_LINKS_LAST: SignedDuration = SignedDuration::from_hours(24);

fn used_up() -> Error {
    Error::not_found(
        "This link has been used already, or has expired or been withdrawn. Ask whoever sent it for a new one.",
    )
}

fn new_link(actor: &Actor, purpose: Purpose, (email, role): (Option<&str>, Role)) -> OneTimeLink {
    let lasts = if purpose == Purpose::Invite { INVITATION_LASTS } else { OTHER_LINKS_LAST };
    let (email, expires_at) = (email.map(str::to_owned), Timestamp::now() + lasts);
    OneTimeLink { id: OneTimeLinkId(0), purpose, email, role, team: None, issued_by: actor.id, expires_at }
}

/// Returns its address.
async fn save(tx: &mut Tx, config: &Config, link: OneTimeLink) -> Result<String> {
    let token = secret::generate();
    tx.insert_one_time_link(&secret::digest(&token), &link).await?;
    Ok(config.urls.dashboard_url(&format!("/{}?token={token}", link.purpose)))
}

/// To the actor's team. If the address has an account when the link is used, its password is asked for.
pub(crate) async fn invite_to_team(
    tx: &mut Tx,
    config: &Config,
    actor: &Actor,
    email: &Email,
    role: MemberRole,
) -> Result<String> {
    let link = new_link(actor, Purpose::Invite, (Some(email.as_str()), Role::Creator));
    save(tx, config, OneTimeLink { team: Some((actor.workspace.id, role)), ..link }).await
}

/// An invitation to a team is worth what its issuer's word is worth now. Returns the issuer.
async fn require_standing(tx: &mut Tx, link: &OneTimeLink, team: WorkspaceId) -> Result<Actor> {
    let issuer = match current_actor(tx, link.issued_by).await {
        Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
        issuer => issuer.map_err(|_| used_up())?,
    };
    authorize(&issuer, Action::ManageTeam, Resource::Workspace(team)).map_err(|_| used_up()).map(|()| issuer)
}

/// Only an admin vouches for the newcomer.
async fn create_account(tx: &mut Tx, link: &OneTimeLink, email: &Email, hash: &str) -> Result<Account> {
    let Some((team, role)) = link.team else { return insert_account(tx, email, hash, link.role, false).await };
    let is_vouched = require_standing(tx, link, team).await?.role == Role::Admin;
    let account = insert_account(tx, email, hash, link.role, !is_vouched).await?;
    tx.set_member(team, account.id, role).await?;
    Ok(account)
}

/// What the page of an invitation to a team says.
pub struct TeamInvitation {
    pub team: String,
    pub role: MemberRole,
    pub has_account: bool,
}

impl Accounts {
    pub async fn needs_setup(&self) -> Result<bool> {
        Ok(!self.store.read().await?.has_accounts().await?)
    }

    /// A link that makes the first admin, if there is no account yet.
    pub async fn setup_link(&self) -> Result<Option<String>> {
        if !self.needs_setup().await? {
            return Ok(None);
        }
        let tx = self.store.begin().await?;
        self.issue(tx, &Actor::operator(), Purpose::Setup, (None, Role::Admin)).await.map(Some)
    }

    pub async fn invite(&self, actor: &Actor, email: &str, role: Role) -> Result<String> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let email = Email::parse(email)?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        if tx.account_by_email(&email).await?.is_some() {
            return Err(already_exists(&email));
        }
        self.issue(tx, actor, Purpose::Invite, (Some(email.as_str()), role)).await
    }

    pub async fn withdraw_invitation(&self, actor: &Actor, id: OneTimeLinkId) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut tx = self.store.begin().await?;
        tx.delete_one_time_link(id).await?;
        Ok(tx.commit().await?)
    }

    pub async fn password_reset_link(&self, actor: &Actor, email: &str) -> Result<String> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = by_email(&mut tx, email).await?;
        if account.deactivated {
            return Err(Error::conflict("This account is deactivated. Reactivate it first."));
        }
        self.issue(tx, actor, Purpose::Reset, (Some(&account.email), account.role)).await
    }

    /// A new link for an address replaces the one before.
    async fn issue(&self, mut tx: Tx, actor: &Actor, purpose: Purpose, holder: (Option<&str>, Role)) -> Result<String> {
        let url = save(&mut tx, &self.config, new_link(actor, purpose, holder)).await?;
        tx.commit().await?;
        Ok(url)
    }

    pub async fn team_invitation(&self, link: &OneTimeLink) -> Result<Option<TeamInvitation>> {
        let (Some((team, role)), Some(email)) = (link.team, &link.email) else { return Ok(None) };
        let mut conn = self.store.read().await?;
        let has_account = conn.account_named(email).await?.is_some();
        Ok(conn.workspace(team).await?.map(|team| TeamInvitation { team: team.name, role, has_account }))
    }

    /// For an account that exists. It takes both the link and the password.
    async fn join_team(&self, link: &OneTimeLink, email: &Email, password: &str) -> Result<Account> {
        let wrong =
            || Error::invalid("password", "This is not the account's password. An admin can give you a reset link.");
        let account = require_active(self.verify_password(email, password).await?.ok_or_else(wrong)?)?;
        let ((team, role), mut tx) = (link.team.ok_or_else(used_up)?, self.store.begin_with(Lock::Accounts).await?);
        require_standing(&mut tx, link, team).await?;
        if !tx.delete_one_time_link(link.id).await? {
            return Err(used_up());
        }
        tx.set_member(team, account.id, role).await?;
        Ok(tx.commit().await.map(|()| account)?)
    }

    /// What a link is for. Looking does not use it up, so a chat's link preview cannot.
    pub async fn one_time_link(&self, token: &str) -> Result<OneTimeLink> {
        let mut conn = self.store.read().await?;
        let link = conn.one_time_link(&secret::digest(token), Timestamp::now()).await?.ok_or_else(used_up)?;
        if link.purpose == Purpose::Setup && conn.has_accounts().await? {
            return Err(used_up());
        }
        Ok(link)
    }

    /// Uses a link up. The address in `credentials` counts only for the set-up link; the others name their own.
    pub async fn redeem(&self, token: &str, credentials: Credentials) -> Result<Account> {
        let link = self.one_time_link(token).await?;
        let email = Email::parse(link.email.as_ref().unwrap_or(&credentials.email))?;
        if self.team_invitation(&link).await?.is_some_and(|invitation| invitation.has_account) {
            return self.join_team(&link, &email, &credentials.password).await;
        }
        let hash = self.passwords.hash(&credentials.password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        if !tx.delete_one_time_link(link.id).await? || (link.purpose == Purpose::Setup && tx.has_accounts().await?) {
            return Err(used_up());
        }
        let account = match link.purpose {
            Purpose::Setup | Purpose::Invite => create_account(&mut tx, &link, &email, &hash).await?,
            Purpose::Reset => {
                let account = require_active(by_email(&mut tx, email.as_str()).await?)?;
                replace_password(&mut tx, &account, &hash).await?
            }
        };
        tx.commit().await?;
        self.sign_ins_by_account.reset(&account.email).await?;
        Ok(account)
    }
}
