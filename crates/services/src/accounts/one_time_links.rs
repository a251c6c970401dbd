//! Making one-time links.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, Result,
    accounts::{Actor, OneTimeLink, Purpose, Role},
    ids::OneTimeLinkId,
};
use linkwren_store::{Lock, Tx};

use super::{
    Accounts,
    records::{by_email, log},
};
use crate::{
    access::{Action, Resource, authorize},
    audit::AuditContext,
    config::Config,
    mail::{Button, Kind, Letter, queue},
    secret,
};

pub struct Issued {
    /// To pass on by hand.
    pub url: String,
    pub is_mailed: bool,
}

pub(super) fn used_up() -> Error {
    Error::not_found("This link has been used already, or has expired or been withdrawn. Ask for a new one.")
}

pub(super) fn new_link(actor: &Actor, purpose: Purpose, email: Option<&str>, role: Role) -> OneTimeLink {
    let lasts = match purpose {
        Purpose::Invite => SignedDuration::from_hours(7 * 24),
        Purpose::SignIn => SignedDuration::from_mins(15),
        Purpose::Setup | Purpose::Reset | Purpose::SignUp => SignedDuration::from_hours(24),
    };
    let (email, expires_at) = (email.map(str::to_owned), Timestamp::now() + lasts);
    OneTimeLink {
        id: OneTimeLinkId(0),
        purpose,
        email,
        role,
        team: None,
        issued_by: actor.id,
        expires_at,
        is_paused: false,
    }
}

/// With `mail`, whose last part is the button's label, it is mailed too, as far as the limits allow.
pub(super) async fn issue(
    tx: &mut Tx,
    config: &Config,
    link: OneTimeLink,
    mail: Option<(Kind<'_>, Letter, &str)>,
) -> Result<Issued> {
    let (token, url) = (secret::generate(), config.urls.dashboard_url(&format!("/{}?token=", link.purpose)));
    let id = tx.insert_one_time_link(&secret::digest(&token), &link).await?;
    let mut is_mailed = false;
    if let Some(((kind, letter, label), email)) = mail.zip(link.email) {
        let button = Some(Button { label: label.to_owned(), url: url.clone(), one_time_link: Some(id) });
        is_mailed = queue(tx, config, kind, &email, &Letter { button, ..letter }).await?;
    }
    Ok(Issued { url: url + &token, is_mailed })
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
        let mut tx = self.store.begin().await?;
        let issued =
            issue(&mut tx, &self.config, new_link(&Actor::operator(), Purpose::Setup, None, Role::Admin), None).await?;
        Ok(tx.commit().await.map(|()| Some(issued.url))?)
    }

    pub async fn password_reset_link(&self, actor: &Actor, email: &str) -> Result<String> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        self.require_passwords()?;
        self.link_into(actor, email, Purpose::Reset, "made a reset link for").await
    }

    /// For when the provider is down, or nobody is an admin there. Only the command line has a door to it.
    pub async fn sign_in_link(&self, email: &str) -> Result<String> {
        self.link_into(&Actor::operator(), email, Purpose::SignIn, "made a sign-in link for").await
    }

    /// It replaces the one before.
    async fn link_into(&self, actor: &Actor, email: &str, purpose: Purpose, action: &str) -> Result<String> {
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = by_email(&mut tx, email).await?;
        if account.deactivated {
            return Err(Error::conflict("This account is deactivated. Reactivate it first."));
        }
        let link = new_link(actor, purpose, Some(&account.email), account.role);
        tx.delete_one_time_links_like(&link).await?;
        let issued = issue(&mut tx, &self.config, link, None).await?;
        log(&mut tx, AuditContext::by(actor, ""), action, &account).await?;
        Ok(tx.commit().await.map(|()| issued.url)?)
    }
}
