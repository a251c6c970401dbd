//! Which import made which links.

use jiff::Timestamp;
use linkwren_domain::{
    ids::{ImportId, LinkId, WorkspaceId},
    imports::ImportRecord,
};

use super::progress::ImportFile;
use crate::db::{
    Conn, Result, Row, Store, Tx,
    sql::{MOST_ROWS, sql},
};

/// What an undo does in one transaction.
const LONGEST_RUN: usize = 250;

/// Links whose ids follow each other.
pub struct LinkRun {
    pub first: LinkId,
    /// For each, whether the undo has disabled it.
    pub marks: Vec<bool>,
}

impl LinkRun {
    pub fn links(&self) -> Vec<LinkId> {
        (self.first.0..).take(self.marks.len()).map(LinkId).collect()
    }
}

fn link_run(row: &Row) -> Result<LinkRun> {
    let marks = row.get::<String>("marks")?.bytes().map(|mark| mark == b'1').collect();
    Ok(LinkRun { first: row.get("first_link")?, marks })
}

fn record(row: &Row) -> Result<ImportRecord> {
    Ok(ImportRecord {
        id: row.get("id")?,
        owner: row.get("owner_id")?,
        name: row.get("name")?,
        made_by: row.get("made_by")?,
        made_at: row.get("made_at")?,
        stage: row.get("stage")?,
        links: row.get("links")?,
        disabled: row.get("disabled")?,
        actor: row.get("actor_id")?,
        after: row.get("after_link")?,
    })
}

impl Conn {
    pub async fn import(&mut self, id: ImportId) -> Result<Option<ImportRecord>> {
        sql!("SELECT * FROM imports WHERE id = $1", id).optional(self, record).await
    }

    pub async fn latest_import_of(&mut self, file: &ImportFile) -> Result<Option<ImportRecord>> {
        let query = "SELECT * FROM imports WHERE file = $1 AND owner_id = $2 ORDER BY id DESC LIMIT 1";
        sql!(query, &file.digest[..], file.owner).optional(self, record).await
    }

    /// Newest first.
    pub async fn imports(&mut self, owner: WorkspaceId, limit: usize) -> Result<Vec<ImportRecord>> {
        let mut query = sql!("SELECT * FROM imports");
        if owner != WorkspaceId::ALL {
            query.push(" WHERE owner_id = ").bind(owner);
        }
        query.push(" ORDER BY id DESC LIMIT ").bind(limit);
        query.all(self, record).await
    }

    /// One that is being undone or redone.
    pub async fn switching_import(&mut self) -> Result<Option<ImportId>> {
        sql!("SELECT id FROM imports WHERE stage IN ('undoing', 'redoing') LIMIT 1").optional_scalar(self).await
    }

    pub async fn next_run(&mut self, import: ImportId, after: LinkId) -> Result<Option<LinkRun>> {
        let query = "SELECT * FROM imported_links WHERE import_id = $1 AND first_link > $2 ORDER BY first_link LIMIT 1";
        sql!(query, import, after).optional(self, link_run).await
    }
}

impl Tx {
    pub async fn insert_import(&mut self, file: &ImportFile, name: &str, by: &str) -> Result<ImportId> {
        let insert = "INSERT INTO imports (owner_id, file, name, made_by, made_at, stage)
            VALUES ($1, $2, $3, $4, $5, 'adding') RETURNING id";
        sql!(insert, file.owner, &file.digest[..], name, by, Timestamp::now()).scalar(self).await
    }

    /// Returns false if it has been undone.
    pub async fn add_to_import(&mut self, import: ImportId, links: &[LinkId]) -> Result<bool> {
        let runs = links.chunk_by(|a, b| a.0 + 1 == b.0).flat_map(|run| run.chunks(LONGEST_RUN));
        for runs in Vec::from_iter(runs).chunks(MOST_ROWS) {
            let mut insert = sql!("INSERT INTO imported_links (import_id, first_link, marks) VALUES ");
            insert.rows(runs.iter().map(|run| [import.into(), run[0].into(), "0".repeat(run.len()).into()]));
            insert.run(self).await?;
        }
        let count =
            "UPDATE imports SET links = links + $2, stage = 'adding' WHERE id = $1 AND stage IN ('adding', 'imported')";
        Ok(sql!(count, import, links.len()).run(self).await? == 1)
    }

    pub async fn conclude_import(&mut self, import: ImportId) -> Result<()> {
        sql!("UPDATE imports SET stage = 'imported' WHERE id = $1 AND stage = 'adding'", import)
            .run(self)
            .await
            .map(drop)
    }

    /// Under [`crate::Lock::Changes`].
    pub async fn save_import(&mut self, it: &ImportRecord) -> Result<()> {
        let update = "UPDATE imports SET stage = $2, disabled = $3, actor_id = $4, after_link = $5 WHERE id = $1";
        sql!(update, it.id, it.stage.as_str(), it.disabled, it.actor, it.after).run(self).await.map(drop)
    }

    /// These links are disabled for a cause of their own now, whatever an undo did. Under [`crate::Lock::Changes`].
    pub async fn keep_from_redo(&mut self, links: &[LinkId]) -> Result<()> {
        let undone = "SELECT id FROM imports WHERE disabled > 0 LIMIT 1";
        if sql!(undone).optional_scalar::<ImportId>(self).await?.is_none() {
            return Ok(());
        }
        for link in links {
            let query =
                sql!("SELECT * FROM imported_links WHERE first_link <= $1 ORDER BY first_link DESC LIMIT 1", *link);
            let found = query.optional(self, |row| Ok((row.get::<ImportId>("import_id")?, link_run(row)?))).await?;
            let Some((import, mut run)) = found else { continue };
            if run.marks.get_mut((link.0 - run.first.0) as usize).is_some_and(std::mem::take) {
                self.save_run(import, &run).await?;
                sql!("UPDATE imports SET disabled = disabled - 1 WHERE id = $1", import).run(self).await?;
            }
        }
        Ok(())
    }

    pub async fn save_run(&mut self, import: ImportId, run: &LinkRun) -> Result<()> {
        let marks: String = run.marks.iter().map(|mark| if *mark { '1' } else { '0' }).collect();
        let update = "UPDATE imported_links SET marks = $3 WHERE import_id = $1 AND first_link = $2";
        sql!(update, import, run.first, marks).run(self).await.map(drop)
    }
}

impl Store {
    /// After very many new links. Until its own round, Postgres would go on with plans for tables that were small.
    pub async fn refresh_statistics(&self) -> Result<()> {
        let mut conn = self.read().await?;
        if conn.is_postgres() {
            sql!("ANALYZE links, listings, link_state, link_tags").run(&mut conn).await?;
        }
        Ok(())
    }
}
