//! Groups give roles at each sign-in, and take away only what they gave.

use std::{collections::BTreeMap, net::IpAddr};

use linkwren_domain::{
    Result,
    accounts::{Account, Actor},
    audit::Topic,
    ids::WorkspaceId,
    workspaces::{GroupMembership, MemberRole},
};
use linkwren_store::Tx;

use crate::{
    accounts::records::{log, save_role},
    audit::AuditContext,
    config::{Grant, GroupRule},
};

const BY: &str = "Single sign-on";

pub(super) async fn apply(
    tx: &mut Tx,
    rules: &[GroupRule],
    groups: &[String],
    mut account: Account,
    address: IpAddr,
) -> Result<Account> {
    // Keycloak names a group by its path.
    let holds = |rule: &&GroupRule| {
        groups.iter().any(|group| *group == rule.group || group.strip_prefix('/') == Some(&rule.group))
    };
    let (was, own) = (account.role, account.own_role.unwrap_or(account.role));
    let (mut role, mut teams, audit) =
        (own, BTreeMap::<WorkspaceId, MemberRole>::new(), AuditContext::new(BY, "").at(address));
    for rule in rules.iter().filter(holds) {
        match &rule.grant {
            Grant::Site(granted) => role = role.max(*granted),
            Grant::Team(name, granted) => {
                if let Some(team) = team_named(tx, name, audit).await? {
                    teams.entry(team).and_modify(|role| *role = (*role).max(*granted)).or_insert(*granted);
                }
            }
        }
    }
    (account.role, account.own_role) = (role, (role > own).then_some(own));
    save_role(tx, was, &account).await?;
    if role != was {
        log(
            tx,
            AuditContext { reason: &format!("From {was} to {role}, by their groups"), ..audit },
            "changed the role of",
            &account,
        )
        .await?;
    }
    apply_to_teams(tx, &account, teams, audit).await.map(|()| account)
}

/// It is made if it is not there.
async fn team_named(tx: &mut Tx, name: &str, audit: AuditContext<'_>) -> Result<Option<WorkspaceId>> {
    if let Some(team) = tx.team_named(name).await? {
        return Ok(Some(team.id));
    }
    let Some(team) = tx.insert_team(name, Actor::operator().id).await? else { return Ok(None) };
    audit.about(Topic::Workspace).within(team.id).record(tx, "made the workspace", name).await.map(|()| Some(team.id))
}

async fn apply_to_teams(
    tx: &mut Tx,
    account: &Account,
    granted: BTreeMap<WorkspaceId, MemberRole>,
    audit: AuditContext<'_>,
) -> Result<()> {
    let held: BTreeMap<WorkspaceId, MemberRole> =
        tx.memberships(account.id).await?.into_iter().map(|it| (it.workspace.id, it.role)).collect();
    let mut own_roles: BTreeMap<WorkspaceId, Option<MemberRole>> =
        granted.keys().map(|team| (*team, held.get(team).copied())).collect();
    own_roles.extend(tx.group_memberships(account.id).await?.into_iter().map(|it| (it.team, it.own_role)));
    for (team, own_role) in own_roles {
        let (was, role) = (held.get(&team).copied(), own_role.max(granted.get(&team).copied()));
        if role == was {
            continue;
        }
        match role {
            Some(role) => tx.set_member(team, account.id, role).await?,
            None => tx.remove_member(team, account.id).await?,
        }
        if role > own_role {
            tx.mark_from_group(account.id, &GroupMembership { team, own_role }).await?;
        }
        let action = match (was, role) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed the role of",
        };
        let (name, standing) = (tx.workspace(team).await?.map(|it| it.name), role.map(|role| format!(", as {role}")));
        let reason = format!("Workspace {}{}, by their groups", name.unwrap_or_default(), standing.unwrap_or_default());
        AuditContext { reason: &reason, ..audit }
            .about(Topic::Workspace)
            .within(team)
            .record(tx, action, &account.email)
            .await?;
    }
    Ok(())
}
