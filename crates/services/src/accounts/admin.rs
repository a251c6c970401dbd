//! What admins do to accounts.

use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Email, MAX_EMAIL, OneTimeLink, Role},
    audit::Topic,
    paging::Paged,
    text,
};
use linkwren_store::Lock;

use super::{
    Accounts,
    by_mail::SIGN_UP_OPTION,
    records::{Credentials, by_email, insert_account, log, save_role},
};
use crate::{
    access::{Action, Resource, authorize},
    audit::AuditContext,
};

const PAGE: usize = 50;
const INVITATIONS_SHOWN: usize = 200;

pub struct People {
    pub accounts: Paged<Account>,
    pub invitations: Vec<OneTimeLink>,
    pub sign_up_open: bool,
    pub requires_second_factor: bool,
}

fn is_active_admin(account: &Account) -> bool {
    account.role == Role::Admin && account.blocked_reason().is_none()
}

impl Accounts {
    /// Where passwords are not used, the password can be empty.
    pub async fn add(&self, actor: &Actor, credentials: Credentials, role: Role) -> Result<Account> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let email = Email::parse(&credentials.email)?;
        let hash = match self.config.sign_in.refuses_passwords && credentials.password.is_empty() {
            true => String::new(),
            false => self.passwords.hash(&credentials.password).await?,
        };
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = insert_account(&mut tx, &email, &hash, role, false).await?;
        log(&mut tx, AuditContext::by(actor, &format!("As {role}")), "made the account", &account).await?;
        tx.commit().await?;
        Ok(account)
    }

    pub async fn people(&self, actor: &Actor, search: &str, cursor: &str) -> Result<People> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let search = text::fold(&text::line("search", search, MAX_EMAIL)?.unwrap_or_default());
        let cursor = text::line("cursor", cursor, MAX_EMAIL)?.unwrap_or_default();
        let sign_up_open = self.sign_up_is_open().await?;
        let mut conn = self.store.read().await?;
        Ok(People {
            accounts: Paged::from_overfetch(conn.accounts(&search, &cursor, PAGE + 1).await?, PAGE, |last| {
                last.email.clone()
            }),
            invitations: conn.open_invitations(None, INVITATIONS_SHOWN).await?,
            sign_up_open,
            requires_second_factor: self.is_factor_required(&mut conn).await?,
        })
    }

    pub async fn get(&self, actor: &Actor, email: &str) -> Result<Account> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        by_email(&mut self.store.read().await?, email).await
    }

    pub async fn set_role(&self, actor: &Actor, email: &str, role: Role) -> Result<()> {
        self.alter_account(actor, email, |account| (account.role, account.own_role) = (role, None)).await
    }

    /// Deactivating ends the account's sessions and stops its keys. Its links keep working, and its invitations wait.
    pub async fn set_deactivated(&self, actor: &Actor, email: &str, deactivated: bool) -> Result<()> {
        self.alter_account(actor, email, |account| {
            account.deactivated = deactivated;
            account.session_epoch += i64::from(deactivated);
        })
        .await
    }

    async fn alter_account(&self, actor: &Actor, email: &str, change: impl FnOnce(&mut Account)) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let mut account = by_email(&mut tx, email).await?;
        let before = account.clone();
        change(&mut account);
        save_role(&mut tx, before.role, &account).await?;
        if is_active_admin(&before) && tx.active_admins().await? == 0 {
            return Err(Error::conflict("This is the last admin. Make someone else an admin first."));
        }
        if (account.role, account.own_role) != (before.role, before.own_role) {
            let was = if account.role == before.role { before.own_role.unwrap_or(before.role) } else { before.role };
            let change = format!("From {was} to {}", account.role);
            log(&mut tx, AuditContext::by(actor, &change), "changed the role of", &account).await?;
        }
        if account.deactivated != before.deactivated {
            log(
                &mut tx,
                AuditContext::by(actor, ""),
                if account.deactivated { "deactivated" } else { "reactivated" },
                &account,
            )
            .await?;
        }
        if account.deactivated {
            tx.delete_one_time_links_for(&account.email).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Shuts every way into the account, so that whoever the provider next verifies at its address can safely have it.
    pub async fn release_to_provider(&self, actor: &Actor, email: &str, password: &str) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        self.provider()?;
        self.reconfirm(actor, password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = by_email(&mut tx, email).await?;
        if account.id == actor.id {
            return Err(Error::conflict("This would shut you out. Have another admin do it."));
        }
        tx.update_account(&Account { is_proven: true, ..account.clone() }).await?;
        tx.set_password(account.id, "").await?;
        tx.set_totp_secret(account.id, None).await?;
        tx.delete_keys_of(account.id).await?;
        tx.delete_webhooks_of(account.id.into()).await?;
        tx.delete_identities(account.id).await?;
        tx.delete_one_time_links_for(&account.email).await?;
        tx.delete_one_time_links_issued_by(account.id).await?;
        log(&mut tx, AuditContext::by(actor, ""), "released to single sign-on the account", &account).await?;
        Ok(tx.commit().await?)
    }

    pub async fn set_sign_up_open(&self, actor: &Actor, open: bool) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut tx = self.store.begin().await?;
        tx.set_option(SIGN_UP_OPTION, &open.to_string()).await?;
        AuditContext::by(actor, "")
            .about(Topic::Account)
            .record(&mut tx, if open { "opened" } else { "closed" }, "sign-up")
            .await?;
        Ok(tx.commit().await?)
    }
}
