//! Getting in with a password.

use std::net::IpAddr;

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor, Email, NewPassword, Role},
    ids::AccountId,
};
use linkwren_store::Lock;

use super::{by_email, insert, replace_password};
use crate::Services;

pub(super) const SIGN_UP_OPTION: &str = "sign_up_open";

pub struct Credentials {
    pub email: String,
    pub password: String,
}

pub(super) fn admitted(account: Account) -> Result<Account> {
    match account.blocked_reason() {
        Some(state) => Err(Error::forbidden(format!("This account is {state}. Ask an admin."))),
        None => Ok(account),
    }
}

impl Services {
    pub async fn sign_in(&self, credentials: Credentials, client: IpAddr) -> Result<Account> {
        self.limits.sign_in_by_address.check_rate(&client.into())?;
        let account = self.prove(&Email::parse(&credentials.email)?, &credentials.password).await?;
        match account {
            Some(account) => admitted(account),
            None => Err(Error::new(ErrorKind::Unauthenticated, "The email address or the password is wrong.")),
        }
    }

    /// The account, if this is its password. An unknown address is throttled and timed like a known one.
    async fn prove(&self, email: &Email, password: &str) -> Result<Option<Account>> {
        let name = email.as_str().to_owned();
        self.limits.sign_in_by_account.check_rate(&name)?;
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
        self.limits.sign_in_by_account.reset(&name);
        Ok(account)
    }

    /// Who a session belongs to, unless it has been ended since.
    pub async fn resume_session(&self, id: AccountId, epoch: i64) -> Result<Option<Actor>> {
        let account = self.store.read().await?.account(id).await?;
        Ok(account
            .filter(|account| account.session_epoch == epoch && account.blocked_reason().is_none())
            .map(|account| account.actor()))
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
        self.require_space()?;
        self.limits.sign_up.check_rate(&client.into())?;
        let hash = self.passwords.hash(&credentials.password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = insert(&mut tx, &email, &hash, Role::Creator, true).await?;
        tx.commit().await?;
        Ok(account)
    }

    /// Ends every session of the account. The caller starts a new one from what is returned.
    pub async fn change_password(&self, actor: &Actor, current: &str, new: &str) -> Result<Account> {
        if self.prove(&Email::parse(&actor.name)?, current).await?.is_none() {
            return Err(Error::invalid("current", "This is not your current password."));
        }
        self.store_password(&actor.name, new).await
    }

    pub async fn reset_password(&self, actor: &Actor, credentials: Credentials) -> Result<Account> {
        actor.require(Role::Admin)?;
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
