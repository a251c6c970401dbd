//! Using one-time links.

use linkwren_domain::{
    Error, Result,
    accounts::{Account, Email, OneTimeLink, Purpose, Role},
    sessions::SignInMethod,
    workspaces::MemberRole,
};
use linkwren_store::{Lock, Tx};

use super::{
    Accounts,
    invitations::{create_invited, is_reserved, join_teams, standing, standing_invitations},
    one_time_links::used_up,
    records::{Credentials, by_email, insert_account, log, mark_proven, replace_password, require_active},
    sessions::{Client, SignIn, needs_provider},
};
use crate::{audit::AuditContext, secret};

pub struct TeamInvitation {
    pub team: String,
    pub role: MemberRole,
}

/// What a link's page says and asks for.
pub struct LinkOffer {
    pub link: OneTimeLink,
    pub team: Option<TeamInvitation>,
    /// The one that its address has.
    pub account: Option<Account>,
    was_mailed: bool,
}

impl Accounts {
    /// Looking does not use a link up, so a chat's link preview cannot.
    pub async fn one_time_link(&self, token: &str) -> Result<LinkOffer> {
        let mut conn = self.store.read().await?;
        let (link, was_mailed) = conn.one_time_link(&secret::digest(token)).await?.ok_or_else(used_up)?;
        if link.is_paused {
            return Err(Error::not_found(
                "This link does not work while the account that made it is closed. Ask for a new one.",
            ));
        }
        let account = conn.account_named(link.email.as_deref().unwrap_or_default()).await?;
        let is_overtaken = match link.purpose {
            Purpose::Setup => conn.has_accounts().await?,
            Purpose::Invite | Purpose::SignUp => account.is_some() && link.team.is_none(),
            Purpose::Reset | Purpose::SignIn => account.is_none(),
        };
        if is_overtaken {
            return Err(used_up());
        }
        let team = match link.team {
            Some((team, role)) => conn.workspace(team).await?.map(|team| TeamInvitation { team: team.name, role }),
            None => None,
        };
        Ok(LinkOffer { link, team, account, was_mailed })
    }

    /// Uses a link up. The address in `credentials` counts only for the set-up link; the others name their own. An account
    /// that has a second factor needs its `code` before anything is changed.
    pub async fn redeem(&self, token: &str, credentials: Credentials, code: &str, client: &Client) -> Result<SignIn> {
        let LinkOffer { link, account, was_mailed, .. } = self.one_time_link(token).await?;
        let email = Email::parse(link.email.as_ref().unwrap_or(&credentials.email))?;
        let is_passwordless = link.purpose == Purpose::SignIn
            || (link.purpose == Purpose::Setup && self.config.sign_in.refuses_passwords);
        let mut hash = String::new();
        if !is_passwordless {
            self.require_passwords()?;
            if link.purpose == Purpose::SignUp {
                self.require_open_sign_up().await?;
            }
            match account.is_some() && link.purpose == Purpose::Invite {
                true => {
                    let wrong = || Error::invalid("password", "This is not the account's password.");
                    self.verify_password(&email, &credentials.password, client).await?.ok_or_else(wrong)?;
                }
                false => hash = self.passwords.hash(&credentials.password).await?,
            }
        }
        if let Some(account) = &account {
            if !is_passwordless
                && self.needs_provider(&mut self.store.read().await?, account, SignInMethod::Password).await?
            {
                return Err(needs_provider());
            }
            self.require_code(&require_active(account.clone())?, code, client).await?;
        }

        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        // What was checked above must still be so.
        let now = tx.account_by_email(&email).await?;
        let is_unchanged = now.as_ref().map(|it| it.session_epoch) == account.as_ref().map(|it| it.session_epoch);
        if !is_unchanged || !tx.delete_one_time_link(link.id).await? {
            return Err(used_up());
        }
        let audit = AuditContext::new(email.as_str(), "").at(client.address);
        let mut account = apply(&mut tx, link, (&email, &hash), was_mailed, audit).await?;
        if was_mailed {
            account = mark_proven(&mut tx, account).await?;
        }
        tx.commit().await?;
        self.password_guesses.reset(&account.email).await?;
        self.start_session(&account, if is_passwordless { SignInMethod::Link } else { SignInMethod::Password }, client)
            .await
    }
}

async fn apply(
    tx: &mut Tx,
    link: OneTimeLink,
    (email, hash): (&Email, &str),
    was_mailed: bool,
    audit: AuditContext<'_>,
) -> Result<Account> {
    match link.purpose {
        Purpose::Setup if tx.has_accounts().await? => Err(used_up()),
        Purpose::Setup => {
            let account = insert_account(tx, email, hash, Role::Admin, false).await?;
            log(tx, AuditContext { reason: "By the set-up link, as admin", ..audit }, "made the account", &account)
                .await
                .map(|()| account)
        }
        Purpose::Invite => {
            let is_handed_on = link.team.is_some() && !was_mailed;
            let invitation = [standing(tx, link).await?.ok_or_else(used_up)?];
            match tx.account_by_email(email).await? {
                Some(account) => join_teams(tx, &account, &invitation, audit).await.map(|()| account),
                // Any owner can get such a link for any address.
                None if is_handed_on
                    && tx.invitations_for(email.as_str()).await?.iter().any(|it| it.team.is_none()) =>
                {
                    Err(is_reserved())
                }
                None => {
                    create_invited(
                        tx,
                        (email, hash),
                        &invitation,
                        false,
                        AuditContext { reason: "By invitation", ..audit },
                    )
                    .await
                }
            }
        }
        Purpose::SignUp => {
            let invitations = standing_invitations(tx, email).await?;
            create_invited(tx, (email, hash), &invitations, false, AuditContext { reason: "By signing up", ..audit })
                .await
        }
        Purpose::Reset => {
            let account = by_email(tx, email.as_str()).await?;
            // Whoever made the account may not be who reads its mail.
            let is_reclaimed = was_mailed && !account.has_trusted_address();
            if is_reclaimed {
                tx.delete_keys_of(account.id).await?;
                tx.delete_webhooks_of(account.id.into()).await?;
            }
            let reason = if is_reclaimed {
                "Its address was unproven until now, so its API keys and webhooks were removed."
            } else {
                ""
            };
            log(tx, AuditContext { reason, ..audit }, "reset the password of", &account).await?;
            replace_password(tx, &account, hash).await
        }
        Purpose::SignIn => by_email(tx, email.as_str()).await,
    }
}
