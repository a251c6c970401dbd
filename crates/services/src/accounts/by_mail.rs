//! What anyone can ask for: an account, and a new password. With mail, the answer is alike for every address.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    accounts::{Actor, Email, NewPassword, OneTimeLink, Purpose, Role},
    audit::Topic,
    sessions::SignInMethod,
    urls::hostname,
};
use linkwren_store::Lock;

use super::{
    Accounts,
    invitations::{create_invited, is_reserved},
    one_time_links::{issue, new_link},
    records::Credentials,
    sessions::{Client, SignIn},
};
use crate::{
    audit::{AuditContext, SOMEONE},
    disk_space::require_space,
    mail::{Kind, Letter, may_queue, queue},
};

pub(super) const SIGN_UP_OPTION: &str = "sign_up_open";
const RESET_LASTS: SignedDuration = SignedDuration::from_hours(1);
const IF_NOT_YOU: &str = "If that was not you, you need do nothing.";

impl Accounts {
    pub async fn sign_up_is_open(&self) -> Result<bool> {
        Ok(!self.config.sign_in.refuses_passwords
            && self.store.read().await?.option(SIGN_UP_OPTION).await?.is_some_and(|it| it == "true"))
    }

    pub async fn require_open_sign_up(&self) -> Result<()> {
        self.sign_up_is_open()
            .await?
            .then_some(())
            .ok_or_else(|| Error::forbidden("Sign-up is closed. Ask an admin for an invitation."))
    }

    /// With mail it takes no password, and returns `None`: the account is made by the link that is sent.
    pub async fn sign_up(self: &Arc<Self>, credentials: Credentials, client: &Client) -> Result<Option<SignIn>> {
        self.require_open_sign_up().await?;
        let email = Email::parse(&credentials.email)?;
        if self.config.mail.is_none() {
            NewPassword::parse(&credentials.password)?;
        }
        require_space(&self.store)?;
        self.sign_ups.check_rate(&client.address.into()).await?;
        if self.config.mail.is_some() {
            let accounts = self.clone();
            unobserved(async move { accounts.mail_sign_up(&email).await });
            return Ok(None);
        }
        let hash = self.passwords.hash(&credentials.password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        if tx.account_by_email(&email).await?.is_none() && !tx.invitations_for(email.as_str()).await?.is_empty() {
            return Err(is_reserved());
        }
        let audit = AuditContext::new(email.as_str(), "By signing up").at(client.address);
        let account = create_invited(&mut tx, (&email, &hash), &[], false, audit).await?;
        tx.commit().await?;
        self.admit(account, SignInMethod::Password, client).await.map(Some)
    }

    async fn mail_sign_up(&self, email: &Email) -> Result<()> {
        let (mut tx, host) = (self.store.begin_with(Lock::Accounts).await?, hostname(&self.config.urls.dashboard));
        let (subject, asked) = (
            format!("Your account at {host}"),
            format!("Someone has asked for a Linkwren account at {host} with this address."),
        );
        if tx.account_by_email(email).await?.is_some() {
            let letter = Letter::new(
                subject,
                [asked, format!("It has one already. If you cannot get in, reset its password. {IF_NOT_YOU}")],
            );
            let letter = letter.leading_to("Sign in", self.config.urls.dashboard_url("/login"));
            queue(&mut tx, &self.config, Kind::SignUp, email.as_str(), &letter).await?;
        } else if may_queue(&mut tx, &self.config, Kind::SignUp, email.as_str()).await? {
            let letter = Letter::new(subject, [asked, format!("The link works once, for 24 hours. {IF_NOT_YOU}")]);
            let link = new_link(&Actor::operator(), Purpose::SignUp, Some(email.as_str()), Role::Creator);
            issue(&mut tx, &self.config, link, Some((Kind::SignUp, letter, "Choose a password"))).await?;
        }
        Ok(tx.commit().await?)
    }

    pub fn require_mailed_resets(&self) -> Result<()> {
        self.require_passwords()?;
        self.config
            .mail
            .as_ref()
            .map(drop)
            .ok_or_else(|| Error::not_found("This installation sends no mail. An admin can give you a reset link."))
    }

    pub async fn request_reset(self: &Arc<Self>, email: &str, client: &Client) -> Result<()> {
        self.require_mailed_resets()?;
        let (accounts, email, client) = (self.clone(), Email::parse(email)?, client.clone());
        self.reset_requests.check_rate(&client.address.into()).await?;
        unobserved(async move { accounts.mail_reset(&email, &client).await });
        Ok(())
    }

    /// It spoils no earlier link, or a stranger could.
    async fn mail_reset(&self, email: &Email, client: &Client) -> Result<()> {
        let (mut tx, host) = (self.store.begin_with(Lock::Accounts).await?, hostname(&self.config.urls.dashboard));
        let Some(account) = tx.account_by_email(email).await?.filter(|it| it.blocked_reason().is_none()) else {
            return Ok(());
        };
        if !may_queue(&mut tx, &self.config, Kind::Reset, email.as_str()).await? {
            return Ok(());
        }
        let (subject, asked) = (
            format!("Your password at {host}"),
            format!("Someone has asked to reset your Linkwren password at {host}."),
        );
        if account.has_password {
            let letter = Letter::new(subject, [asked, format!("The link works once, for an hour. {IF_NOT_YOU}")]);
            let link = new_link(&Actor::operator(), Purpose::Reset, Some(email.as_str()), account.role);
            let link = OneTimeLink { expires_at: Timestamp::now() + RESET_LASTS, ..link };
            issue(&mut tx, &self.config, link, Some((Kind::Reset, letter, "Choose a new password"))).await?;
        } else {
            // A password would still work after they had left the provider.
            let letter = Letter::new(
                subject,
                [asked, format!("Your account has none, since you use single sign-on. {IF_NOT_YOU}")],
            );
            let letter = letter.leading_to("Sign in", self.config.urls.dashboard_url("/login"));
            queue(&mut tx, &self.config, Kind::Reset, email.as_str(), &letter).await?;
        }
        let audit = AuditContext::new(SOMEONE, "").at(client.address).about(Topic::Account).within(account.id);
        audit.record(&mut tx, "asked for a reset link for", &account.email).await?;
        Ok(tx.commit().await?)
    }
}

/// So that not even the time of the answer tells who has an account. Its failure has been logged where it arose.
fn unobserved(work: impl Future<Output = Result<()>> + Send + 'static) {
    tokio::spawn(work);
}
