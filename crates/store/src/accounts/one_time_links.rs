//! One-time links, in the table `passes`.

use jiff::Timestamp;
use linkwren_domain::{
    accounts::OneTimeLink,
    ids::{AccountId, OneTimeLinkId, WorkspaceId},
};

use crate::db::{Conn, Result, Row, Tx, sql::sql};

fn one_time_link(row: &Row) -> Result<OneTimeLink> {
    Ok(OneTimeLink {
        id: row.get("id")?,
        purpose: row.get("purpose")?,
        email: row.get("email")?,
        role: row.get("role")?,
        team: Option::zip(row.get("team_id")?, row.get("member_role")?),
        issued_by: row.get("issued_by")?,
        expires_at: row.get("expires_at")?,
    })
}

impl Conn {
    pub async fn one_time_link(&mut self, secret_hash: &[u8], now: Timestamp) -> Result<Option<OneTimeLink>> {
        let query = sql!("SELECT * FROM passes WHERE secret_hash = $1 AND expires_at > $2", secret_hash, now);
        query.optional(self, one_time_link).await
    }

    /// Whether an admin has invited this address, to no team.
    pub async fn is_invited(&mut self, email: &str) -> Result<bool> {
        let query = "SELECT COUNT(*) FROM passes WHERE purpose = 'invite' AND team_id IS NULL AND email = $1 AND expires_at > $2";
        Ok(sql!(query, email, Timestamp::now()).number(self).await? > 0)
    }

    /// To one team, or all of them and those to none.
    pub async fn open_invitations(&mut self, team: Option<WorkspaceId>, limit: usize) -> Result<Vec<OneTimeLink>> {
        let mut query = sql!("SELECT * FROM passes WHERE purpose = 'invite' AND expires_at > $1", Timestamp::now());
        if let Some(team) = team {
            query.push(" AND team_id = ").bind(team);
        }
        query.push(" ORDER BY id DESC LIMIT ").bind(limit);
        query.all(self, one_time_link).await
    }
}

impl Tx {
    /// It replaces the address's earlier one to the same team, or to none. The link's id is not used.
    pub async fn insert_one_time_link(&mut self, secret_hash: &[u8], link: &OneTimeLink) -> Result<()> {
        let (email, (team, member_role)) = (link.email.as_deref(), link.team.unzip());
        let earlier = "DELETE FROM passes WHERE email = $1 AND COALESCE(team_id, 0) = COALESCE($2, 0)";
        sql!(earlier, email, team).run(self).await?;
        sql!(
            "INSERT INTO passes (secret_hash, purpose, email, role, team_id, member_role, issued_by, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
            secret_hash,
            link.purpose.as_str(),
            email,
            link.role.as_str(),
            team,
            member_role.map(|role| role.as_str()),
            link.issued_by,
            link.expires_at,
        )
        .run(self)
        .await
        .map(drop)
    }

    /// Returns whether it was still there, which is what makes it good for one use.
    pub async fn delete_one_time_link(&mut self, id: OneTimeLinkId) -> Result<bool> {
        Ok(sql!("DELETE FROM passes WHERE id = $1", id).run(self).await? == 1)
    }

    /// Invitations to teams stay, as an account can still take them up.
    pub async fn delete_one_time_links_for(&mut self, email: &str) -> Result<()> {
        sql!("DELETE FROM passes WHERE email = $1 AND team_id IS NULL", email).run(self).await.map(drop)
    }

    pub async fn delete_one_time_links_issued_by(&mut self, account: AccountId) -> Result<()> {
        sql!("DELETE FROM passes WHERE issued_by = $1", account).run(self).await.map(drop)
    }
}
