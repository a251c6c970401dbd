//! Screening again the links that were written after the lists which screened them had changed.

use linkwren_domain::Result;

use super::Moderation;

impl Moderation {
    /// Returns when none is left. Only a node that has the feeds which were last announced does anything.
    pub async fn rescreen_links(&self) -> Result<()> {
        loop {
            let mut conn = self.store.read().await?;
            let queued = conn.rescreens().await?;
            if queued.is_empty() || conn.list_versions().await?.feeds != self.screening.feeds.version() {
                return Ok(());
            }
            let mut links = Vec::new();
            for (_, link) in &queued {
                links.extend(conn.link_by_id(*link).await?.filter(|link| !link.state.deleted));
            }
            drop(conn);
            self.screening.lists.revalidate().await?;
            let newest = self.stop_the_listed(links).await?;
            let mut tx = self.store.begin().await?;
            tx.delete_rescreens(queued.into_iter().map(|(id, _)| id)).await?;
            tx.commit().await?;
            self.store.enforce(newest).await;
        }
    }
}
