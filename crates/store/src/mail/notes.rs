use jiff::Timestamp;
use linkwren_domain::{
    accounts::Account,
    ids::{LinkId, WorkspaceId},
};

use crate::{
    accounts::account,
    db::{
        Conn, Result, Tx,
        sql::{MOST_ROWS, sql},
    },
};

const MOST_RECIPIENTS: usize = 100;

pub struct Untold {
    pub workspace: WorkspaceId,
    /// A sentence without its full stop.
    pub what: String,
    pub reason: String,
}

impl Conn {
    /// A personal workspace's account, or a team's owners.
    pub async fn owners_of(&mut self, workspace: WorkspaceId) -> Result<Vec<Account>> {
        let query = "SELECT * FROM accounts
            WHERE id IN (SELECT account_id FROM members WHERE workspace_id = $1 AND role = 'owner' UNION ALL SELECT $1) LIMIT $2";
        sql!(query, workspace, MOST_RECIPIENTS).all(self, account).await
    }

    /// Admins too.
    pub async fn moderators(&mut self) -> Result<Vec<Account>> {
        sql!("SELECT * FROM accounts WHERE role <> 'creator' AND NOT deactivated LIMIT $1", MOST_RECIPIENTS)
            .all(self, account)
            .await
    }

    pub async fn has_untold(&mut self) -> Result<bool> {
        sql!("SELECT EXISTS (SELECT 1 FROM untold)").scalar(self).await
    }

    pub async fn has_untold_cases(&mut self) -> Result<bool> {
        sql!("SELECT EXISTS (SELECT 1 FROM cases WHERE is_open AND NOT is_told)").scalar(self).await
    }

    /// Those of a workspace come together.
    pub async fn untold_broken_links(&mut self, limit: usize) -> Result<Vec<LinkId>> {
        let query = "SELECT h.link_id FROM link_health h CROSS JOIN listings i
            WHERE h.health = 'broken' AND NOT h.is_told AND i.link_id = h.link_id ORDER BY i.owner_id, i.clicks DESC LIMIT $1";
        sql!(query, limit).scalars(self).await
    }
}

impl Tx {
    /// Each workspace with what it is to be told.
    pub async fn add_untold(&mut self, news: &[(WorkspaceId, String)], reason: &str) -> Result<()> {
        let now = Timestamp::now();
        for news in news.chunks(MOST_ROWS) {
            let mut insert = sql!("INSERT INTO untold (at, workspace_id, what, reason) VALUES ");
            insert.rows(news.iter().map(|(to, what)| [now.into(), (*to).into(), what.as_str().into(), reason.into()]));
            insert.run(self).await?;
        }
        Ok(())
    }

    /// The oldest first.
    pub async fn take_untold(&mut self, limit: usize) -> Result<Vec<Untold>> {
        let take =
            sql!("DELETE FROM untold WHERE id IN (SELECT id FROM untold ORDER BY id LIMIT $1) RETURNING *", limit);
        let mut taken: Vec<(i64, Untold)> = take
            .all(self, |row| {
                Ok((
                    row.get("id")?,
                    Untold { workspace: row.get("workspace_id")?, what: row.get("what")?, reason: row.get("reason")? },
                ))
            })
            .await?;
        taken.sort_unstable_by_key(|(id, _)| *id);
        Ok(taken.into_iter().map(|(_, untold)| untold).collect())
    }

    /// Returns how many there were.
    pub async fn mark_cases_told(&mut self) -> Result<u64> {
        sql!("UPDATE cases SET is_told = TRUE WHERE is_open AND NOT is_told").run(self).await
    }

    /// There must be at least one.
    pub async fn mark_broken_told(&mut self, links: &[LinkId]) -> Result<()> {
        let mut update = sql!("UPDATE link_health SET is_told = TRUE WHERE link_id IN ");
        update.list(links.iter().copied());
        update.run(self).await.map(drop)
    }
}
