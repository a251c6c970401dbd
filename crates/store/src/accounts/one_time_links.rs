//! One-time links, in the table `passes`.

use jiff::Timestamp;
use linkwren_domain::{
    accounts::OneTimeLink,
    ids::{AccountId, OneTimeLinkId, WorkspaceId},
};

use crate::db::{Conn, Result, Row, Tx, sql::sql};

const SELECT: &str = "SELECT p.*,
    EXISTS (SELECT 1 FROM accounts a WHERE a.id = p.issued_by AND (a.deactivated OR a.suspended)) AS is_paused
    FROM passes p WHERE expires_at > $1";
const MOST_FOR_ONE_ADDRESS: usize = 200;

fn one_time_link(row: &Row) -> Result<OneTimeLink> {
    Ok(OneTimeLink {
        id: row.get("id")?,
        purpose: row.get("purpose")?,
        email: row.get("email")?,
        role: row.get("role")?,
        team: Option::zip(row.get("team_id")?, row.get("member_role")?),
        issued_by: row.get("issued_by")?,
        expires_at: row.get("expires_at")?,
        is_paused: row.get("is_paused")?,
    })
}

impl Conn {
    /// With whether that is the secret which was mailed.
    pub async fn one_time_link(&mut self, secret_hash: &[u8]) -> Result<Option<(OneTimeLink, bool)>> {
        for (column, was_mailed) in [("secret_hash", false), ("mailed_hash", true)] {
            let mut query = sql!(SELECT, Timestamp::now(), secret_hash);
            query.push(" AND ").push(column).push(" = $2");
            if let Some(link) = query.optional(self, one_time_link).await? {
                return Ok(Some((link, was_mailed)));
            }
        }
        Ok(None)
    }

    /// The one to no team first.
    pub async fn invitations_for(&mut self, email: &str) -> Result<Vec<OneTimeLink>> {
        let mut query = sql!(SELECT, Timestamp::now(), email, MOST_FOR_ONE_ADDRESS);
        query.push(" AND purpose = 'invite' AND email = $2 ORDER BY team_id IS NOT NULL, id LIMIT $3");
        query.all(self, one_time_link).await
    }

    /// To one team, or all of them and those to none.
    pub async fn open_invitations(&mut self, team: Option<WorkspaceId>, limit: usize) -> Result<Vec<OneTimeLink>> {
        let mut query = sql!(SELECT, Timestamp::now());
        query.push(" AND purpose = 'invite'");
        if let Some(team) = team {
            query.push(" AND team_id = ").bind(team);
        }
        query.push(" ORDER BY id DESC LIMIT ").bind(limit);
        query.all(self, one_time_link).await
    }
}

impl Tx {
    /// Those that are for the same address, purpose and team as this one.
    pub async fn delete_one_time_links_like(&mut self, link: &OneTimeLink) -> Result<()> {
        let delete = "DELETE FROM passes WHERE email = $1 AND purpose = $2 AND COALESCE(team_id, 0) = COALESCE($3, 0)";
        sql!(delete, link.email.as_deref(), link.purpose.as_str(), link.team.unzip().0).run(self).await.map(drop)
    }

    /// Returns false if the link is gone. `email` guards against an id that has been used again.
    pub async fn set_mailed_secret(&mut self, id: OneTimeLinkId, email: &str, secret_hash: &[u8]) -> Result<bool> {
        let update = "UPDATE passes SET mailed_hash = $3 WHERE id = $1 AND email = $2 AND expires_at > $4";
        Ok(sql!(update, id, email, secret_hash, Timestamp::now()).run(self).await? == 1)
    }

    /// The link's own id is not used.
    pub async fn insert_one_time_link(&mut self, secret_hash: &[u8], link: &OneTimeLink) -> Result<OneTimeLinkId> {
        let (email, (team, member_role)) = (link.email.as_deref(), link.team.unzip());
        sql!(
            "INSERT INTO passes (secret_hash, purpose, email, role, team_id, member_role, issued_by, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id",
            secret_hash,
            link.purpose.as_str(),
            email,
            link.role.as_str(),
            team,
            member_role.map(|role| role.as_str()),
            link.issued_by,
            link.expires_at,
        )
        .scalar(self)
        .await
    }

    /// Returns its address, if it was still there.
    pub async fn withdraw_invitation(&mut self, id: OneTimeLinkId) -> Result<Option<String>> {
        sql!("DELETE FROM passes WHERE id = $1 AND purpose = 'invite' RETURNING email", id).optional_scalar(self).await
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
