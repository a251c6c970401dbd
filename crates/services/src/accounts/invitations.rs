//! Inviting people, to the installation or to a team, and what they get by it.

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Account, Actor, Email, OneTimeLink, Purpose, Role},
    audit::Topic,
    ids::OneTimeLinkId,
    urls::hostname,
    workspaces::MemberRole,
};
use linkwren_store::{Conn, Lock, Tx};

use super::{
    Accounts,
    one_time_links::{Issued, issue, new_link},
    records::{already_exists, insert_account, log},
};
use crate::{
    access::{Action, Resource, authorize, can, current_actor},
    audit::AuditContext,
    config::Config,
    mail::{Kind, Letter},
};

/// An invitation whose issuer could still make it, and whether that is an admin, who vouches for the newcomer.
pub(super) struct Standing {
    link: OneTimeLink,
    is_vouched: bool,
}

/// It replaces the one before. `place` is what they are invited to.
async fn send(
    tx: &mut Tx,
    config: &Config,
    actor: &Actor,
    link: OneTimeLink,
    place: &str,
    by_hand: bool,
) -> Result<Issued> {
    let host = hostname(&config.urls.dashboard);
    let letter = Letter::new(
        format!("You are invited to Linkwren at {host}"),
        [
            format!("{} has invited you to {place}. Linkwren is where they make short links.", actor.name),
            "The link works once, for 7 days. If you did not expect this, you need do nothing.".to_owned(),
        ],
    );
    tx.delete_one_time_links_like(&link).await?;
    issue(tx, config, link, (!by_hand).then_some((Kind::Invitation(actor), letter, "Accept the invitation"))).await
}

/// To the actor's team. If the address has an account when the link is used, its password is asked for.
pub(crate) async fn invite_to_team(
    tx: &mut Tx,
    config: &Config,
    actor: &Actor,
    email: &Email,
    role: MemberRole,
) -> Result<Issued> {
    let link = OneTimeLink {
        team: Some((actor.workspace.id, role)),
        ..new_link(actor, Purpose::Invite, Some(email.as_str()), Role::Creator)
    };
    send(tx, config, actor, link, &format!("the workspace “{}”, as {role}", actor.workspace.name), false).await
}

/// An invitation is worth what its issuer's word is worth now.
pub(super) async fn standing(conn: &mut Conn, link: OneTimeLink) -> Result<Option<Standing>> {
    let issuer = match current_actor(conn, link.issued_by).await {
        Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
        issuer => issuer.ok(),
    };
    let may_invite = |issuer: &Actor| match link.team {
        Some((team, _)) => can(issuer, Action::ManageTeam, Resource::Workspace(team)),
        None => can(issuer, Action::ManageAccounts, Resource::Site),
    };
    Ok(issuer.filter(may_invite).map(|issuer| Standing { link, is_vouched: issuer.role == Role::Admin }))
}

/// For someone who has proven that address.
pub(super) async fn standing_invitations(conn: &mut Conn, email: &Email) -> Result<Vec<Standing>> {
    let mut all = Vec::new();
    for link in conn.invitations_for(email.as_str()).await? {
        all.extend(standing(conn, link).await?);
    }
    Ok(all)
}

/// With what the invitations give. `audit` is the newcomer's own.
pub(super) async fn create_invited(
    tx: &mut Tx,
    (email, password_hash): (&Email, &str),
    invitations: &[Standing],
    is_vouched: bool,
    audit: AuditContext<'_>,
) -> Result<Account> {
    let role = invitations.iter().map(|it| it.link.role).max().unwrap_or(Role::Creator);
    let is_vouched = is_vouched || invitations.iter().any(|it| it.is_vouched);
    let account = insert_account(tx, email, password_hash, role, !is_vouched).await?;
    log(tx, AuditContext { reason: &format!("{}, as {role}", audit.reason), ..audit }, "made the account", &account)
        .await?;
    join_teams(tx, &account, invitations, audit).await.map(|()| account)
}

pub(super) async fn join_teams(
    tx: &mut Tx,
    account: &Account,
    invitations: &[Standing],
    audit: AuditContext<'_>,
) -> Result<()> {
    for (team, role) in invitations.iter().filter_map(|it| it.link.team) {
        tx.set_member(team, account.id, role).await?;
        let (name, reason) =
            (tx.workspace(team).await?.map(|team| team.name).unwrap_or_default(), format!("By invitation, as {role}"));
        AuditContext { reason: &reason, ..audit }
            .about(Topic::Workspace)
            .within(team)
            .record(tx, "joined", &name)
            .await?;
    }
    Ok(())
}

impl Accounts {
    pub async fn invite(&self, actor: &Actor, email: &str, role: Role, by_hand: bool) -> Result<Issued> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let email = Email::parse(email)?;
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        if tx.account_by_email(&email).await?.is_some() {
            return Err(already_exists(&email));
        }
        let link = new_link(actor, Purpose::Invite, Some(email.as_str()), role);
        let issued = send(&mut tx, &self.config, actor, link, &format!("make an account, as {role}"), by_hand).await?;
        AuditContext::by(actor, &format!("As {role}"))
            .about(Topic::Account)
            .record(&mut tx, "invited", email.as_str())
            .await?;
        Ok(tx.commit().await.map(|()| issued)?)
    }

    /// Returns whether it was still open.
    pub async fn withdraw_invitation(&self, actor: &Actor, id: OneTimeLinkId) -> Result<bool> {
        authorize(actor, Action::ManageAccounts, Resource::Site)?;
        let mut tx = self.store.begin().await?;
        let Some(email) = tx.withdraw_invitation(id).await? else { return Ok(false) };
        AuditContext::by(actor, "").about(Topic::Account).record(&mut tx, "withdrew the invitation of", &email).await?;
        Ok(tx.commit().await.map(|()| true)?)
    }
}

pub(super) fn is_reserved() -> Error {
    Error::conflict("This address has been invited. Use the link in the invitation, or ask for a new one.").on("email")
}
