//! Find and replace in destinations: the jobs, and what each does to each link. Writes need [`crate::Lock::Changes`].

use linkwren_domain::{
    ids::{LinkId, ReplacementId, WorkspaceId},
    links::replacement::{Outcome, ReplacedLink, Replacement},
};

use crate::db::{
    Conn, Result, Row, Tx,
    sql::{MOST_ROWS, Sql, sql},
};

fn replacement(row: &Row) -> Result<Replacement> {
    Ok(Replacement {
        id: row.get("id")?,
        owner: row.get("owner_id")?,
        actor: row.get("actor_id")?,
        find: row.get("old_text")?,
        replace: row.get("new_text")?,
        created_at: row.get("created_at")?,
        stage: row.get("stage")?,
        stopped: row.get("stopped")?,
        counts: Vec::new(),
    })
}

fn replaced_link(row: &Row) -> Result<ReplacedLink> {
    Ok(ReplacedLink {
        link: row.get("link_id")?,
        changes: row.get("changes")?,
        outcome: row.get("outcome")?,
        reason: row.get("reason")?,
    })
}

impl Conn {
    async fn counted(&mut self, query: Sql) -> Result<Vec<Replacement>> {
        let mut found = query.all(self, replacement).await?;
        for replacement in &mut found {
            let count =
                "SELECT outcome, COUNT(*) AS links FROM replaced_links WHERE replacement_id = $1 GROUP BY outcome";
            replacement.counts =
                sql!(count, replacement.id).all(self, |row| Ok((row.get("outcome")?, row.get("links")?))).await?;
        }
        Ok(found)
    }

    pub async fn replacement(&mut self, id: ReplacementId) -> Result<Option<Replacement>> {
        Ok(self.counted(sql!("SELECT * FROM replacements WHERE id = $1", id)).await?.pop())
    }

    /// The newest first. A workspace keeps only a few.
    pub async fn replacements(&mut self, owner: WorkspaceId) -> Result<Vec<Replacement>> {
        self.counted(sql!("SELECT * FROM replacements WHERE owner_id = $1 ORDER BY id DESC LIMIT $2", owner, MOST_ROWS))
            .await
    }

    /// Some of those that are being applied or undone.
    pub async fn replacements_under_way(&mut self) -> Result<Vec<ReplacementId>> {
        sql!("SELECT id FROM replacements WHERE stage IN ('applying', 'undoing') LIMIT $1", MOST_ROWS)
            .scalars(self)
            .await
    }

    /// In the order of their ids.
    pub async fn replaced_links(
        &mut self,
        id: ReplacementId,
        only: Option<Outcome>,
        after: LinkId,
        limit: usize,
    ) -> Result<Vec<ReplacedLink>> {
        let query = "SELECT * FROM replaced_links WHERE replacement_id = $1 AND link_id > $2 AND outcome = COALESCE($3, outcome)
            ORDER BY link_id LIMIT $4";
        sql!(query, id, after, only.map(Outcome::as_str), limit).all(self, replaced_link).await
    }
}

impl Tx {
    /// Its own id and counts are ignored.
    pub async fn add_replacement(&mut self, new: &Replacement, links: &[ReplacedLink]) -> Result<ReplacementId> {
        let insert = "INSERT INTO replacements (owner_id, actor_id, old_text, new_text, created_at, stage)
            VALUES ($1, $2, $3, $4, $5, $6) RETURNING id";
        let insert = sql!(insert, new.owner, new.actor, &*new.find, &*new.replace, new.created_at, new.stage.as_str());
        let id: ReplacementId = insert.scalar(self).await?;
        for links in links.chunks(MOST_ROWS) {
            let mut insert =
                sql!("INSERT INTO replaced_links (replacement_id, link_id, changes, outcome, reason) VALUES ");
            insert.rows(links.iter().map(|ReplacedLink { link, changes, outcome, reason }| {
                let changes = serde_json::to_string(changes).ok();
                [id.into(), (*link).into(), changes.into(), outcome.as_str().into(), reason.as_deref().into()]
            }));
            insert.run(self).await?;
        }
        // Of a link that was deleted after it was read, nothing may be kept.
        let erase = "DELETE FROM replaced_links WHERE replacement_id = $1
            AND (SELECT destination FROM whole_links l WHERE l.id = link_id) IS NULL";
        sql!(erase, id).run(self).await.map(|_| id)
    }

    /// Its stage, who asked for that, and why it stopped.
    pub async fn save_replacement(&mut self, job: &Replacement) -> Result<()> {
        let update = "UPDATE replacements SET stage = $2, actor_id = $3, stopped = $4 WHERE id = $1";
        sql!(update, job.id, job.stage.as_str(), job.actor, job.stopped.as_deref()).run(self).await.map(drop)
    }

    /// Whether nobody has dealt with the link since it was read.
    pub async fn is_unsettled(&mut self, id: ReplacementId, link: &ReplacedLink) -> Result<bool> {
        let query = "SELECT COUNT(*) FROM replaced_links WHERE replacement_id = $1 AND link_id = $2 AND outcome = $3";
        Ok(sql!(query, id, link.link, link.outcome.as_str()).number(self).await? == 1)
    }

    pub async fn settle(
        &mut self,
        id: ReplacementId,
        link: LinkId,
        outcome: Outcome,
        reason: Option<&str>,
    ) -> Result<()> {
        let update = "UPDATE replaced_links SET outcome = $3, reason = $4 WHERE replacement_id = $1 AND link_id = $2";
        sql!(update, id, link, outcome.as_str(), reason).run(self).await.map(drop)
    }

    pub async fn reconsider_kept(&mut self, id: ReplacementId) -> Result<()> {
        let update = "UPDATE replaced_links SET outcome = $2, reason = NULL WHERE replacement_id = $1 AND outcome = $3";
        sql!(update, id, Outcome::Changed.as_str(), Outcome::Kept.as_str()).run(self).await.map(drop)
    }

    pub async fn delete_replacement(&mut self, id: ReplacementId) -> Result<()> {
        sql!("DELETE FROM replaced_links WHERE replacement_id = $1", id).run(self).await?;
        sql!("DELETE FROM replacements WHERE id = $1", id).run(self).await.map(drop)
    }
}
