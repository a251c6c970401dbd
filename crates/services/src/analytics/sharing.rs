//! A revocable, read-only link to one link's figures, for someone without an account.

use linkwren_domain::{Error, Result, accounts::Actor, analytics::Stats};

use super::Days;
use crate::{Services, links::editable, secret};

/// All that the holder of a share link sees. The destination is not part of it.
pub struct SharedStats {
    pub short_url: String,
    pub title: Option<String>,
    pub stats: Stats,
}

impl Services {
    pub async fn share_url(&self, actor: &Actor, code: &str) -> Result<Option<String>> {
        let mut conn = self.store.read().await?;
        let link = editable(&mut conn, actor, code).await?;
        Ok(conn.share_token(link.id).await?.map(|token| self.urls().dashboard_url(&format!("/shared/{token}"))))
    }

    /// Sharing again after a revocation gives a new link.
    pub async fn set_shared(&self, actor: &Actor, code: &str, shared: bool) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let link = editable(&mut tx, actor, code).await?;
        if shared {
            tx.share(link.id, &secret::generate()).await?
        } else {
            tx.unshare(link.id).await?
        }
        Ok(tx.commit().await?)
    }

    pub async fn shared_stats(&self, token: &str, days: Days) -> Result<SharedStats> {
        let link =
            self.store.read().await?.shared_link(&token.replace('\0', "")).await?.filter(|link| !link.state.deleted);
        let link = link.ok_or_else(|| Error::not_found("These figures are no longer shared. Ask for a new link."))?;
        Ok(SharedStats {
            stats: self.stats_of(&link, days).await?,
            short_url: self.urls().short_url(&link.code),
            title: link.title,
        })
    }
}
