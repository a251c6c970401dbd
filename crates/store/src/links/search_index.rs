//! Keeping the text index of links. Nobody who makes or edits a link waits for it: triggers note what has changed, and
//! a job catches up. Searches read whatever it has not reached, so they never miss a link.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::ids::LinkId;

use crate::db::{Conn, Lock, Result, Space, Store, Tx, sql::sql};

/// So many links are read in a few milliseconds, and need no index.
pub(super) const FEW_LINKS: usize = 5000;
/// In one transaction.
const ADDED_AT_ONCE: usize = 1000;
/// SQLite rewrites a page of the index for each three characters that it forgets.
const FORGOTTEN_AT_ONCE: usize = 5;
/// While more new links than this come in a second, they have the database to themselves.
const BURST: usize = 2500;
const REST_PER_WORK: u32 = 2;
const LONGEST_REST: Duration = Duration::from_secs(2);
/// Of the links that are not in the index or in its queue.
pub(super) const ABOVE_MARK: &str =
    " FROM listings WHERE link_id > (SELECT COALESCE(MAX(link_id), -1) FROM search_mark)";

impl Conn {
    pub(super) async fn has_search_index(&mut self) -> Result<bool> {
        sql!("SELECT EXISTS (SELECT 1 FROM search_mark)").scalar(self).await
    }

    async fn is_in_a_burst(&mut self) -> Result<bool> {
        let query = sql!("SELECT created_at FROM listings ORDER BY link_id DESC LIMIT 1 OFFSET $1", BURST);
        let made: Option<Timestamp> = query.optional_scalar(self).await?;
        Ok(made.is_some_and(|made| made.duration_until(Timestamp::now()).abs() < SignedDuration::from_secs(1)))
    }

    /// The id of the link that so many others come before, among those above the mark.
    async fn above_mark(&mut self, passed_over: usize) -> Result<Option<LinkId>> {
        let mut query = sql!("SELECT link_id");
        query.push(ABOVE_MARK).push(" ORDER BY link_id LIMIT 1 OFFSET ").bind(passed_over);
        query.optional_scalar(self).await
    }
}

impl Store {
    /// Returns once few links are left outside the index, or there is no time or room for more.
    pub async fn index_links(&self) -> Result<()> {
        loop {
            let (began, mut conn) = (Instant::now(), self.read().await?);
            let has_queue: bool = sql!("SELECT EXISTS (SELECT 1 FROM search_queue)").scalar(&mut conn).await?;
            let has_room = self.database_space() == Space::Ample;
            let grows =
                !has_queue && has_room && conn.above_mark(FEW_LINKS).await?.is_some() && !conn.is_in_a_burst().await?;
            drop(conn);
            match (has_queue, grows) {
                (false, false) => return Ok(()),
                (false, true) => self.move_mark().await?,
                (true, _) => {}
            }
            let mut tx = self.begin().await?;
            if tx.is_postgres() {
                tx.copy_queued().await?
            } else {
                tx.index_queued().await?
            }
            tx.commit().await?;
            tokio::time::sleep((began.elapsed() * REST_PER_WORK).min(LONGEST_REST)).await;
        }
    }

    async fn move_mark(&self) -> Result<()> {
        // Whoever is adding a link has to see the mark as it is after this, or be seen here.
        let mut tx = self.begin_with(Lock::NewLinks).await?;
        if !tx.has_search_index().await? {
            // And until there is a mark, edits are not noted.
            tx.lock(Lock::Changes).await?;
            tx.create_trigram_index().await?;
        }
        let Some(mark) = tx.above_mark(ADDED_AT_ONCE - 1).await? else { return Ok(()) };
        let mut queue = sql!("INSERT INTO search_queue (link_id) SELECT link_id", mark);
        queue.push(ABOVE_MARK).push(" AND link_id <= $1 ON CONFLICT DO NOTHING");
        queue.run(&mut tx).await?;
        if sql!("UPDATE search_mark SET link_id = $1", mark).run(&mut tx).await? == 0 {
            sql!("INSERT INTO search_mark VALUES ($1)", mark).run(&mut tx).await?;
        }
        tx.commit().await
    }
}

impl Tx {
    /// Not in a migration, so that an upgrade does not depend on the right to add an extension.
    async fn create_trigram_index(&mut self) -> Result<()> {
        let index = "CREATE INDEX IF NOT EXISTS search_index_by_text ON search_index USING gin (search gin_trgm_ops)
            WITH (gin_pending_list_limit = 1024)";
        if self.is_postgres() {
            sql!("CREATE EXTENSION IF NOT EXISTS pg_trgm").run(self).await?;
            sql!(index).run(self).await?;
        }
        Ok(())
    }

    /// On Postgres.
    async fn copy_queued(&mut self) -> Result<()> {
        let take = "DELETE FROM search_queue WHERE link_id = ANY (ARRAY(
            SELECT link_id FROM search_queue ORDER BY link_id LIMIT $1 FOR UPDATE SKIP LOCKED)) RETURNING link_id";
        let links: Vec<LinkId> = sql!(take, ADDED_AT_ONCE).scalars(self).await?;
        if links.is_empty() {
            return Ok(());
        }
        // A statement of its own, to see every edit that was committed before its link was taken.
        let mut copy = sql!("INSERT INTO search_index SELECT link_id, search");
        if self.partitions().is_some() {
            copy.push(" || chr(10) || COALESCE(lower(destination COLLATE \"C\"), '')");
        }
        copy.push(" FROM listings WHERE link_id = ANY (ARRAY(").table(self, links.iter().map(|link| [(*link).into()]));
        copy.push(")) ON CONFLICT (link_id) DO UPDATE SET search = excluded.search");
        copy.run(self).await.map(drop)
    }

    /// On SQLite. With two line breaks at its end, each character of a text begins a run of three.
    async fn index_queued(&mut self) -> Result<()> {
        let outdated = "SELECT link_id FROM search_queue WHERE indexed IS NOT NULL ORDER BY link_id LIMIT $1";
        let outdated: Vec<LinkId> = sql!(outdated, FORGOTTEN_AT_ONCE).scalars(self).await?;
        for link in &outdated {
            let forget = "INSERT INTO search_index (search_index, rowid, search)
                SELECT 'delete', link_id, indexed || char(10, 10) FROM search_queue WHERE link_id = $1";
            sql!(forget, *link).run(self).await?;
            sql!("UPDATE search_queue SET indexed = NULL WHERE link_id = $1", *link).run(self).await?;
        }
        if outdated.len() == FORGOTTEN_AT_ONCE {
            return Ok(());
        }
        let add = "INSERT INTO search_index (rowid, search) SELECT link_id, search || char(10, 10) FROM listings
            WHERE link_id IN (SELECT link_id FROM search_queue ORDER BY link_id LIMIT $1) ORDER BY link_id";
        sql!(add, ADDED_AT_ONCE).run(self).await?;
        let done =
            "DELETE FROM search_queue WHERE link_id IN (SELECT link_id FROM search_queue ORDER BY link_id LIMIT $1)";
        sql!(done, ADDED_AT_ONCE).run(self).await.map(drop)
    }
}
