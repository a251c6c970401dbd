//! Passwords: getting in with one, being asked for it again, and changing it.

use std::net::IpAddr;

use jiff::Timestamp;
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor, Email},
    sessions::SignInMethod,
};
use linkwren_store::Lock;

use super::{
    Accounts,
    records::{Credentials, by_email, log, replace_password, require_own_account},
    sessions::{Client, SignIn, keep_browser},
};
use crate::{
    access::{Action, Resource, authorize, current_actor, require_session_live},
    audit::AuditContext,
};

impl Accounts {
    pub fn require_passwords(&self) -> Result<()> {
        match self.config.sign_in.refuses_passwords {
            true => Err(Error::forbidden("Passwords are not used here. Sign in with single sign-on.")),
            false => Ok(()),
        }
    }

    pub async fn sign_in(&self, credentials: Credentials, client: &Client) -> Result<SignIn> {
        self.require_passwords()?;
        let wrong = || Error::new(ErrorKind::Unauthenticated, "The email address or the password is wrong.");
        let account = self.verify_password(&Email::parse(&credentials.email)?, &credentials.password, client).await?;
        let account = account.ok_or_else(wrong)?;
        if let Some(state) = account.blocked_reason() {
            self.note_failure(
                Some(&account),
                "was refused as",
                &format!("The account is {state}."),
                Some(client.address),
            )
            .await;
        }
        self.admit(account, SignInMethod::Password, client).await
    }

    /// The account, if this is its password. An unknown address is throttled and timed like a known one.
    pub(super) async fn verify_password(
        &self,
        email: &Email,
        password: &str,
        client: &Client,
    ) -> Result<Option<Account>> {
        self.sign_ins_by_address.check_rate(&client.address.into()).await?;
        let account = self.store.read().await?.account_by_email(email).await?;
        let guesser = self.guesser(email.as_str(), account.as_ref().map(|it| it.id), client).await?;
        let is_right = self.guess_password(account.as_ref(), password, &guesser, Some(client.address)).await?;
        Ok(account.filter(|_| is_right))
    }

    async fn guess_password(
        &self,
        account: Option<&Account>,
        password: &str,
        guesser: &String,
        address: Option<IpAddr>,
    ) -> Result<bool> {
        self.password_guesses.check_rate(guesser).await?;
        let hash = match account {
            Some(account) => Some(self.store.read().await?.password_hash(account.id).await?),
            None => None,
        };
        let is_right = self.passwords.verify(password, hash).await?;
        match is_right {
            true => self.password_guesses.reset(guesser).await?,
            false => self.note_failure(account, "gave a wrong password for", "", address).await,
        }
        Ok(is_right)
    }

    /// Before what an unattended browser must not do. A session that began with a password is asked for it again, and any
    /// other must be new.
    pub(super) async fn reconfirm(&self, actor: &Actor, password: &str) -> Result<()> {
        match &actor.session {
            None => Ok(()),
            Some(session) if session.method == SignInMethod::Password => {
                self.require_current_password(actor, password).await
            }
            Some(session) if session.is_fresh(Timestamp::now()) => self.changes.check_rate(&actor.id).await,
            Some(_) => Err(Error::forbidden("Sign in again first, to show that it is you. Nothing was changed.")),
        }
    }

    async fn require_current_password(&self, actor: &Actor, password: &str) -> Result<()> {
        let (account, guesser) =
            (self.store.read().await?.account(actor.id).await?, format!("{} signed in", actor.name));
        if password.is_empty() || !self.guess_password(account.as_ref(), password, &guesser, actor.address).await? {
            return Err(Error::invalid("current", "This is not your current password."));
        }
        self.changes.check_rate(&actor.id).await
    }

    /// For the command line, which does some things as the account would.
    pub async fn act_as(&self, actor: &Actor, email: &str) -> Result<Actor> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut conn = self.store.read().await?;
        let account = by_email(&mut conn, email).await?;
        current_actor(&mut conn, account.id).await
    }

    /// Ends the account's other sessions.
    pub async fn change_password(&self, actor: &Actor, current: &str, new: &str) -> Result<Option<SignIn>> {
        require_own_account(actor)?;
        self.require_passwords()?;
        self.require_current_password(actor, current).await?;
        Ok(Self::keep_session(actor, &self.store_password(actor, &actor.name, new).await?))
    }

    pub async fn reset_password(&self, actor: &Actor, credentials: Credentials) -> Result<Account> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        self.store_password(actor, &credentials.email, &credentials.password).await
    }

    async fn store_password(&self, actor: &Actor, email: &str, password: &str) -> Result<Account> {
        let hash = self.passwords.hash(password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        require_session_live(&mut tx, actor).await?;
        let account = by_email(&mut tx, email).await?;
        let account = replace_password(&mut tx, &account, &hash).await?;
        keep_browser(&mut tx, actor).await?;
        log(&mut tx, AuditContext::by(actor, ""), "changed the password of", &account).await?;
        tx.commit().await?;
        Ok(account)
    }
}
