//! Steps that several ways of making or changing an account share.

use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Email, Role},
    audit::Topic,
};
use linkwren_store::{Conn, Tx};

use crate::{
    access::{Action, Resource, authorize},
    audit::AuditContext,
};

pub(super) fn require_own_account(actor: &Actor) -> Result<()> {
    authorize(actor, Action::ManageOwnAccount, Resource::Workspace(actor.id.into()))
}

/// The account's holder can read it too.
pub(super) async fn log(tx: &mut Tx, audit: AuditContext<'_>, action: &str, account: &Account) -> Result<()> {
    audit.about(Topic::Account).within(account.id).record(tx, action, &account.email).await
}

/// Under [`linkwren_store::Lock::Accounts`]. Returns it as it is now.
pub(super) async fn mark_proven(tx: &mut Tx, account: Account) -> Result<Account> {
    let account = Account { is_proven: true, ..account };
    Ok(tx.update_account(&account).await.map(|()| account)?)
}

/// A former admin's invitations go, or they could come back through one.
pub(super) async fn save_role(tx: &mut Tx, was: Role, account: &Account) -> Result<()> {
    if was == Role::Admin && account.role != Role::Admin {
        tx.delete_one_time_links_issued_by(account.id).await?;
    }
    Ok(tx.update_account(account).await?)
}

pub(crate) async fn by_email(conn: &mut Conn, email: &str) -> Result<Account> {
    let email = Email::parse(email)?;
    let account = conn.account_by_email(&email).await?;
    account.ok_or_else(|| Error::not_found(format!("There is no account for {}.", email.as_str())).on("email"))
}

pub(super) fn already_exists(email: &Email) -> Error {
    Error::conflict(format!("{} already has an account.", email.as_str())).on("email")
}

pub(super) async fn insert_account(
    tx: &mut Tx,
    email: &Email,
    password_hash: &str,
    role: Role,
    signed_itself_up: bool,
) -> Result<Account> {
    let account =
        tx.insert_account(email, password_hash, role, signed_itself_up).await?.ok_or_else(|| already_exists(email))?;
    tx.delete_one_time_links_for(email.as_str()).await?;
    Ok(account)
}

/// Ends the account's sessions, and any link that could reset its password again.
pub(super) async fn replace_password(tx: &mut Tx, account: &Account, password_hash: &str) -> Result<Account> {
    tx.delete_one_time_links_for(&account.email).await?;
    Ok(tx.set_password(account.id, password_hash).await?)
}

pub(super) fn require_active(account: Account) -> Result<Account> {
    match account.blocked_reason() {
        Some(state) => Err(Error::forbidden(format!("This account is {state}. Ask an admin."))),
        None => Ok(account),
    }
}

pub struct Credentials {
    pub email: String,
    pub password: String,
}
