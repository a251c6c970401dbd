//! Links that were screened against lists which had changed by the time that they were written.

use std::sync::Arc;

use linkwren_domain::ids::LinkId;

use crate::db::{
    Conn, Lock, Result, Store, Tx,
    sql::{MOST_ROWS, sql},
};

/// Names the state of the rules and of the threat feeds. Each is empty while there has been nothing to name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ListVersions {
    pub rules: Arc<str>,
    pub feeds: Arc<str>,
}

impl Store {
    /// Returns once every link that could still be written under the earlier lists has been. A sweep may begin then.
    pub async fn announce_lists(&self, feeds_version: Option<&str>) -> Result<()> {
        let mut tx = self.begin_with(Lock::NewLinks).await?;
        tx.lock(Lock::Changes).await?;
        if let Some(version) = feeds_version {
            tx.set_option("feeds_version", version).await?;
        }
        tx.commit().await
    }
}

impl Conn {
    pub async fn list_versions(&mut self) -> Result<ListVersions> {
        let query = "SELECT COALESCE((SELECT value FROM options WHERE name = 'lists_version'), '') AS rules,
            COALESCE((SELECT value FROM options WHERE name = 'feeds_version'), '') AS feeds";
        sql!(query)
            .one(self, |row| {
                Ok(ListVersions {
                    rules: row.get::<String>("rules")?.into(),
                    feeds: row.get::<String>("feeds")?.into(),
                })
            })
            .await
    }

    /// The oldest entries, each with its id.
    pub async fn rescreens(&mut self) -> Result<Vec<(i64, LinkId)>> {
        let query = sql!("SELECT id, link_id FROM rescreens ORDER BY id LIMIT $1", MOST_ROWS);
        query.all(self, |row| Ok((row.get("id")?, row.get("link_id")?))).await
    }
}

impl Tx {
    /// Queues those of the links whose screening is out of date. It needs a share of [`Lock::NewLinks`], or
    /// [`Lock::Changes`].
    pub async fn queue_outdated(&mut self, screened: &[(LinkId, &ListVersions)]) -> Result<()> {
        let current = self.list_versions().await?;
        let outdated: Vec<LinkId> = screened.iter().filter(|(_, by)| **by != current).map(|(link, _)| *link).collect();
        self.queue_rescreens(&outdated).await
    }

    pub async fn queue_rescreens(&mut self, links: &[LinkId]) -> Result<()> {
        for links in links.chunks(MOST_ROWS) {
            let mut insert = sql!("INSERT INTO rescreens (link_id) VALUES ");
            insert.rows(links.iter().map(|link| [(*link).into()]));
            insert.run(self).await?;
        }
        Ok(())
    }

    /// There must be at least one.
    pub async fn delete_rescreens(&mut self, ids: impl IntoIterator<Item = i64>) -> Result<()> {
        let mut delete = sql!("DELETE FROM rescreens WHERE id IN ");
        delete.list(ids);
        delete.run(self).await.map(drop)
    }
}
