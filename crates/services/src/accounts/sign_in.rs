//! Getting in with a password.

use std::net::IpAddr;

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor, Email, NewPassword, Role},
    ids::AccountId,
};
use linkwren_store::Lock;

use super::{
    Accounts,
    records::{Credentials, by_email, insert_account, replace_password, require_active},
};
use crate::{
    access::{Action, Resource, authorize, current_actor, with_teams},
    disk_space::require_space,
};

pub(super) const SIGN_UP_OPTION: &str = "sign_up_open";

impl Accounts {
    pub async fn sign_in(&self, credentials: Credentials, client: IpAddr) -> Result<Account> {
        self.sign_ins_by_address.check_rate(&client.into()).await?;
        let account = self.verify_password(&Email::parse(&credentials.email)?, &credentials.password).await?;
        match account {
            Some(account) => require_active(account),
            None => Err(Error::new(ErrorKind::Unauthenticated, "The email address or the password is wrong.")),
        }
    }

    /// The account, if this is its password. An unknown address is throttled and timed like a known one.
    pub(super) async fn verify_password(&self, email: &Email, password: &str) -> Result<Option<Account>> {
        let name = email.as_str().to_owned();
        self.sign_ins_by_account.check_rate(&name).await?;
        let mut conn = self.store.read().await?;
        let account = conn.account_by_email(email).await?;
        let hash = match &account {
            Some(account) => Some(conn.password_hash(account.id).await?),
            None => None,
        };
        drop(conn);
        if !self.passwords.verify(password, hash).await? {
            return Ok(None);
        }
        self.sign_ins_by_account.reset(&name).await?;
        Ok(account)
    }

    /// Who a session belongs to, unless it has been ended since.
    pub async fn resume_session(&self, id: AccountId, epoch: i64) -> Result<Option<Actor>> {
        let mut conn = self.store.read().await?;
        match conn.account(id).await?.filter(|it| it.session_epoch == epoch && it.blocked_reason().is_none()) {
            Some(account) => with_teams(&mut conn, &account).await.map(Some),
            None => Ok(None),
        }
    }

    /// For the command line, which does some things as the account would.
    pub async fn act_as(&self, actor: &Actor, email: &str) -> Result<Actor> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut conn = self.store.read().await?;
        let account = by_email(&mut conn, email).await?;
        current_actor(&mut conn, account.id).await
    }

    pub async fn sign_up_is_open(&self) -> Result<bool> {
        Ok(self.store.read().await?.option(SIGN_UP_OPTION).await?.is_some_and(|value| value == "true"))
    }

    pub async fn sign_up(&self, credentials: Credentials, client: IpAddr) -> Result<Account> {
        if !self.sign_up_is_open().await? {
            return Err(Error::forbidden("Sign-up is closed. Ask an admin for an invitation."));
        }
        let email = Email::parse(&credentials.email)?;
        NewPassword::parse(&credentials.password)?;
        require_space(&self.store)?;
        self.sign_ups.check_rate(&client.into()).await?;
        let hash = self.passwords.hash(&credentials.password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = insert_account(&mut tx, &email, &hash, Role::Creator, true).await?;
        tx.commit().await?;
        Ok(account)
    }

    /// Ends every session of the account. The caller starts a new one from what is returned.
    pub async fn change_password(&self, actor: &Actor, current: &str, new: &str) -> Result<Account> {
        authorize(actor, Action::ManageOwnAccount, Resource::Workspace(actor.id.into()))?;
        if self.verify_password(&Email::parse(&actor.name)?, current).await?.is_none() {
            return Err(Error::invalid("current", "This is not your current password."));
        }
        self.store_password(&actor.name, new).await
    }

    pub async fn reset_password(&self, actor: &Actor, credentials: Credentials) -> Result<Account> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        self.store_password(&credentials.email, &credentials.password).await
    }

    async fn store_password(&self, email: &str, password: &str) -> Result<Account> {
        let hash = self.passwords.hash(password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = by_email(&mut tx, email).await?;
        let account = replace_password(&mut tx, &account, &hash).await?;
        tx.commit().await?;
        Ok(account)
    }
}
