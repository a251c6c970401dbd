//! What admins do to accounts.

use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Email, MAX_EMAIL, OneTimeLink, Role},
    paging::Paged,
    text,
};
use linkwren_store::Lock;

use super::{
    Accounts,
    records::{Credentials, by_email, insert_account},
    sign_in::SIGN_UP_OPTION,
};
use crate::access::{Action, Resource, authorize};

const PAGE: usize = 50;
const INVITATIONS_SHOWN: usize = 200;

pub struct People {
    pub accounts: Paged<Account>,
    pub invitations: Vec<OneTimeLink>,
    pub sign_up_open: bool,
}

fn is_active_admin(account: &Account) -> bool {
    account.role == Role::Admin && account.blocked_reason().is_none()
}

impl Accounts {
    pub async fn add(&self, actor: &Actor, credentials: Credentials, role: Role) -> Result<Account> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let email = Email::parse(&credentials.email)?;
        let hash = self.passwords.hash(&credentials.password).await?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        let account = insert_account(&mut tx, &email, &hash, role, false).await?;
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
        })
    }

    pub async fn get(&self, actor: &Actor, email: &str) -> Result<Account> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        by_email(&mut self.store.read().await?, email).await
    }

    pub async fn set_role(&self, actor: &Actor, email: &str, role: Role) -> Result<()> {
        self.alter_account(actor, email, |account| account.role = role).await
    }

    /// Deactivating ends the account's sessions and stops its keys. Its links keep working.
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
        let was_admin = is_active_admin(&account);
        change(&mut account);
        tx.update_account(&account).await?;
        if was_admin && !is_active_admin(&account) {
            if tx.active_admins().await? == 0 {
                return Err(Error::conflict("This is the last admin. Make someone else an admin first."));
            }
            // Or a former admin could come back through an invitation made beforehand.
            tx.delete_one_time_links_issued_by(account.id).await?;
        }
        if account.deactivated {
            tx.delete_one_time_links_for(&account.email).await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn set_sign_up_open(&self, actor: &Actor, open: bool) -> Result<()> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut tx = self.store.begin().await?;
        tx.set_option(SIGN_UP_OPTION, &open.to_string()).await?;
        Ok(tx.commit().await?)
    }
}
