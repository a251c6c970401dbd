//! Teams and their members. They are written under [`crate::Lock::Accounts`].

use jiff::Timestamp;
use linkwren_domain::{
    accounts::Account,
    ids::{AccountId, WorkspaceId},
    text::fold,
    workspaces::{GroupMembership, Member, MemberRole, Membership, Workspace},
};

use crate::{
    db::{
        Conn, Result, Row, Tx,
        sql::{self, sql},
    },
    journal::{JournalEntry, JournalEvent},
};

fn team(row: &Row) -> Result<Workspace> {
    Ok(Workspace { id: row.get("id")?, name: row.get("name")?, suspension: row.get("suspension")? })
}

fn member(row: &Row) -> Result<Member> {
    Ok(Member {
        account: row.get("id")?,
        email: row.get("email")?,
        role: row.get("role")?,
        since: row.get("since")?,
        is_active: row.get("is_active")?,
    })
}

impl Conn {
    /// A team, or a personal one.
    pub async fn workspace(&mut self, id: WorkspaceId) -> Result<Option<Workspace>> {
        match id.account() {
            Some(account) => Ok(self.account(account).await?.as_ref().map(Account::workspace)),
            None => sql!("SELECT * FROM workspaces WHERE id = $1", id).optional(self, team).await,
        }
    }

    pub async fn team_named(&mut self, name: &str) -> Result<Option<Workspace>> {
        sql!("SELECT * FROM workspaces WHERE folded_name = $1", fold(name)).optional(self, team).await
    }

    pub async fn has_teams(&mut self) -> Result<bool> {
        Ok(sql!("SELECT id FROM workspaces LIMIT 1").optional_scalar::<i64>(self).await?.is_some())
    }

    /// Those whose names hold `search`, in the order of their names, each with its number of people.
    pub async fn teams(&mut self, search: &str, after: &str, limit: usize) -> Result<Vec<(Workspace, i64)>> {
        let query = "SELECT w.*, (SELECT COUNT(*) FROM members m JOIN accounts a ON a.id = m.account_id
                WHERE m.workspace_id = w.id AND NOT a.is_service) AS people
            FROM workspaces w WHERE folded_name > $1 AND folded_name LIKE $2 ESCAPE '\\' ORDER BY folded_name LIMIT $3";
        sql!(query, fold(after), sql::containing(&fold(search)), limit)
            .all(self, |row| Ok((team(row)?, row.get("people")?)))
            .await
    }

    pub async fn count_teams_made_by(&mut self, account: AccountId) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM workspaces WHERE created_by = $1", account).number(self).await
    }

    /// In the order of their names.
    pub async fn memberships(&mut self, account: AccountId) -> Result<Vec<Membership>> {
        let query =
            "SELECT w.id, w.name, w.suspension, m.role FROM members m JOIN workspaces w ON w.id = m.workspace_id
            WHERE m.account_id = $1 ORDER BY w.folded_name";
        sql!(query, account).all(self, |row| Ok(Membership { workspace: team(row)?, role: row.get("role")? })).await
    }

    pub async fn group_memberships(&mut self, account: AccountId) -> Result<Vec<GroupMembership>> {
        let query = sql!("SELECT workspace_id, own_role FROM members WHERE account_id = $1 AND is_from_group", account);
        query
            .all(self, |row| Ok(GroupMembership { team: row.get("workspace_id")?, own_role: row.get("own_role")? }))
            .await
    }

    /// People's addresses, each with the role that they have there without their groups at the provider.
    pub async fn own_memberships_in(&mut self, team: WorkspaceId) -> Result<Vec<(String, MemberRole)>> {
        let query = "SELECT a.email, CASE WHEN m.is_from_group THEN m.own_role ELSE m.role END AS role
            FROM members m JOIN accounts a ON a.id = m.account_id
            WHERE m.workspace_id = $1 AND NOT a.is_service AND (m.own_role IS NOT NULL OR NOT m.is_from_group) ORDER BY a.email";
        sql!(query, team).all(self, |row| Ok((row.get("email")?, row.get("role")?))).await
    }

    /// People, in the order of their addresses.
    pub async fn members(&mut self, team: WorkspaceId) -> Result<Vec<Member>> {
        let query = "SELECT a.id, a.email, m.role, m.since, NOT (a.deactivated OR a.suspended) AS is_active
            FROM members m JOIN accounts a ON a.id = m.account_id WHERE m.workspace_id = $1 AND NOT a.is_service
            ORDER BY a.email";
        sql!(query, team).all(self, member).await
    }
}

impl Tx {
    /// `None` if the name is taken.
    pub async fn insert_team(&mut self, name: &str, by: AccountId) -> Result<Option<Workspace>> {
        let insert = "INSERT INTO workspaces (id, name, folded_name, created_by, created_at)
            VALUES ((SELECT COALESCE(MIN(id), 0) - 1 FROM workspaces), $1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING *";
        sql!(insert, name, fold(name), by, Timestamp::now()).optional(self, team).await
    }

    /// It must have no links, under [`crate::Lock::NewLinks`] and [`crate::Lock::Changes`]. Its id may be used again.
    pub async fn delete_team(&mut self, team: WorkspaceId) -> Result<()> {
        self.delete_webhooks_of(team).await?;
        for statement in [
            "DELETE FROM api_keys WHERE team_id = $1",
            "DELETE FROM passes WHERE team_id = $1",
            "DELETE FROM members WHERE workspace_id = $1",
            "DELETE FROM uploads WHERE account_id = $1",
            "DELETE FROM imported_ranges WHERE account_id = $1",
            "DELETE FROM imported_links WHERE import_id IN (SELECT id FROM imports WHERE owner_id = $1)",
            "DELETE FROM imports WHERE owner_id = $1",
            "DELETE FROM hand_overs WHERE from_id = $1 OR to_id = $1",
            "DELETE FROM replaced_links WHERE replacement_id IN (SELECT id FROM replacements WHERE owner_id = $1)",
            "DELETE FROM replacements WHERE owner_id = $1",
            "DELETE FROM campaign_shares WHERE owner_id = $1",
            "DELETE FROM workspace_rollups WHERE owner_id = $1",
            "DELETE FROM untold WHERE workspace_id = $1",
            "DELETE FROM workspaces WHERE id = $1",
        ] {
            sql!(statement, team).run(self).await?;
        }
        self.set_default_domain(team, linkwren_domain::ids::DomainId::MAIN).await
    }

    /// Any invitation for them ends, and so do those by them, unless they are an owner.
    pub async fn set_member(&mut self, team: WorkspaceId, account: AccountId, role: MemberRole) -> Result<()> {
        let upsert = "INSERT INTO members (workspace_id, account_id, role, since) VALUES ($1, $2, $3, $4)
            ON CONFLICT (workspace_id, account_id) DO UPDATE SET role = $3, own_role = NULL, is_from_group = FALSE";
        sql!(upsert, team, account, role.as_str(), Timestamp::now()).run(self).await?;
        let spent = "DELETE FROM passes WHERE team_id = $1
            AND (email = (SELECT email FROM accounts WHERE id = $2) OR ($3 AND issued_by = $2))";
        sql!(spent, team, account, role != MemberRole::Owner).run(self).await.map(drop)
    }

    /// After [`Self::set_member`], which makes a role their own.
    pub async fn mark_from_group(&mut self, account: AccountId, membership: &GroupMembership) -> Result<()> {
        let update =
            "UPDATE members SET is_from_group = TRUE, own_role = $3 WHERE workspace_id = $1 AND account_id = $2";
        sql!(update, membership.team, account, membership.own_role.map(MemberRole::as_str)).run(self).await.map(drop)
    }

    /// Their keys and invitations go with them, and their share links are marked for review.
    pub async fn remove_member(&mut self, team: WorkspaceId, account: AccountId) -> Result<()> {
        for statement in [
            "DELETE FROM members WHERE workspace_id = $1 AND account_id = $2",
            "DELETE FROM api_keys WHERE team_id = $1 AND account_id = $2",
            "DELETE FROM passes WHERE team_id = $1 AND issued_by = $2",
            "UPDATE shares SET sharer_has_left = TRUE WHERE shared_by = $2
                AND (SELECT owner_id FROM listings i WHERE i.link_id = shares.link_id) = $1",
        ] {
            sql!(statement, team, account).run(self).await?;
        }
        Ok(())
    }

    /// Stops or releases all the team's links, as one entry of the feed, whose place it returns.
    pub async fn set_team_suspension(&mut self, team: &Workspace, reason: Option<&str>) -> Result<i64> {
        sql!("UPDATE workspaces SET suspension = $2 WHERE id = $1", team.id, reason).run(self).await?;
        let event = JournalEvent::TeamSuspension { name: team.name.clone(), suspended: reason.is_some() };
        self.entries.push(JournalEntry { reason: reason.map(str::to_owned), ..event.into() });
        self.publish(None, true).await
    }
}
