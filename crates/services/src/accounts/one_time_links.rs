//! One-time links, which stand in for mail: set-up, invitations and password resets.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Email, OneTimeLink, Purpose, Role},
    ids::OneTimeLinkId,
};
use linkwren_store::{Lock, Tx};

use super::{
    Accounts,
    records::{Credentials, already_exists, by_email, insert_account, replace_password, require_active},
};
use crate::{
    access::{Action, Resource, authorize},
    secret,
};

const INVITATION_LASTS: SignedDuration = SignedDuration::from_hours(7 * 24);
const OTHER_LINKS_LAST: SignedDuration = SignedDuration::from_hours(24);

fn used_up() -> Error {
    Error::not_found("This link has been used already, or has expired. Ask an admin for a new one.")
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
        let lasts = if purpose == Purpose::Invite { INVITATION_LASTS } else { OTHER_LINKS_LAST };
        let token = secret::generate();
        if let Some(email) = holder.0 {
            tx.delete_one_time_links_for(email).await?;
        }
        tx.insert_one_time_link(&secret::digest(&token), purpose, holder, actor.id, Timestamp::now() + lasts).await?;
        tx.commit().await?;
        Ok(self.config.urls.dashboard_url(&format!("/{purpose}?token={token}")))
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
        let hash = self.passwords.hash(&credentials.password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        if !tx.delete_one_time_link(link.id).await? || (link.purpose == Purpose::Setup && tx.has_accounts().await?) {
            return Err(used_up());
        }
        let account = match link.purpose {
            Purpose::Setup | Purpose::Invite => insert_account(&mut tx, &email, &hash, link.role, false).await?,
            Purpose::Reset => {
                let account = require_active(by_email(&mut tx, email.as_str()).await?)?;
                replace_password(&mut tx, &account, &hash).await?
            }
        };
        tx.commit().await?;
        self.sign_ins_by_account.reset(&account.email);
        Ok(account)
    }
}
