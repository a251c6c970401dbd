//! One-time links, which stand in for mail: set-up, invitations and password resets.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Email, OneTimeLink, Purpose, Role},
    ids::OneTimeLinkId,
};
use linkwren_store::{Lock, Tx};

use super::{already_exists, by_email, insert, replace_password, sign_in::Credentials};
use crate::{Services, secret};

fn spent() -> Error {
    Error::not_found("This link has been used already, or has expired. Ask an admin for a new one.")
}

impl Services {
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
        actor.require(Role::Admin)?;
        let email = Email::parse(email)?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        if tx.account_by_email(&email).await?.is_some() {
            return Err(already_exists(&email));
        }
        self.issue(tx, actor, Purpose::Invite, (Some(email.as_str()), role)).await
    }

    pub async fn withdraw_invitation(&self, actor: &Actor, id: OneTimeLinkId) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.store.begin().await?;
        tx.delete_one_time_link(id).await?;
        Ok(tx.commit().await?)
    }

    pub async fn password_reset_link(&self, actor: &Actor, email: &str) -> Result<String> {
        actor.require(Role::Admin)?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = by_email(&mut tx, email).await?;
        if account.deactivated {
            return Err(Error::conflict("This account is deactivated. Reactivate it first."));
        }
        self.issue(tx, actor, Purpose::Reset, (Some(&account.email), account.role)).await
    }

    /// A new link for an address replaces the one before.
    async fn issue(&self, mut tx: Tx, actor: &Actor, purpose: Purpose, holder: (Option<&str>, Role)) -> Result<String> {
        let lasts = SignedDuration::from_hours(if purpose == Purpose::Invite { 7 * 24 } else { 24 });
        let token = secret::generate();
        if let Some(email) = holder.0 {
            tx.delete_one_time_links_for(email).await?;
        }
        tx.insert_one_time_link(&secret::digest(&token), purpose, holder, actor.id, Timestamp::now() + lasts).await?;
        tx.commit().await?;
        Ok(self.urls().dashboard_url(&format!("/{purpose}?token={token}")))
    }

    /// What a link is for. Looking does not use it up, so a chat's link preview cannot.
    pub async fn one_time_link(&self, token: &str) -> Result<OneTimeLink> {
        let mut conn = self.store.read().await?;
        let link = conn.one_time_link(&secret::digest(token), Timestamp::now()).await?.ok_or_else(spent)?;
        if link.purpose == Purpose::Setup && conn.has_accounts().await? {
            return Err(spent());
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
            return Err(spent());
        }
        let account = match link.purpose {
            Purpose::Setup | Purpose::Invite => insert(&mut tx, &email, &hash, link.role, false).await?,
            Purpose::Reset => {
                let account = super::sign_in::admitted(by_email(&mut tx, email.as_str()).await?)?;
                replace_password(&mut tx, &account, &hash).await?
            }
        };
        tx.commit().await?;
        self.limits.sign_in_by_account.reset(&account.email);
        Ok(account)
    }
}
