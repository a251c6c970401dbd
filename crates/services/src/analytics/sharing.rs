//! A revocable, read-only link to one link's figures, for someone without an account.

use linkwren_domain::{Error, Result, accounts::Actor, analytics::Stats, ids::AccountId};

use super::{Analytics, stats::Days};
use crate::{
    access::{Action, find_link, find_link_again},
    secret,
    slow_reads::Reader,
};

/// All that the holder of a share link sees. The destination is not part of it.
pub struct SharedStats {
    pub short_url: String,
    pub title: Option<String>,
    pub stats: Stats,
}

impl Analytics {
    pub async fn share_url(&self, actor: &Actor, code: &str) -> Result<Option<String>> {
        let mut conn = self.store.read().await?;
        let link = find_link(&mut conn, &self.config, actor, Action::EditLink, code).await?;
        Ok(conn.share_token(link.id).await?.map(|token| self.config.urls.dashboard_url(&format!("/shared/{token}"))))
    }

    /// Sharing again after a revocation gives a new link.
    pub async fn set_shared(&self, actor: &Actor, code: &str, shared: bool) -> Result<()> {
        let link = find_link(&mut self.store.read().await?, &self.config, actor, Action::EditLink, code).await?;
        let mut tx = self.store.begin_change(false).await?;
        find_link_again(&mut tx, actor, Action::EditLink, link.id).await?;
        if shared {
            tx.share(link.id, &secret::generate(), actor.id).await?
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
            stats: self.stats_of(Reader::GuestOf(AccountId(link.owner.0)), &link, days).await?,
            short_url: self.config.urls.short_url(link.host.as_deref(), &link.code),
            title: link.title,
        })
    }
}
