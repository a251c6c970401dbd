//! A revocable, read-only link to the figures of a link or a campaign, for someone without an account.

use std::sync::Arc;

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    ids::{AccountId, WorkspaceId},
    links::MAX_TAG,
    text,
};
use linkwren_store::{CampaignShare, Conn, LinkSet, Scope};

use super::{Analytics, Report, ReportQuery};
use crate::{
    access::{Action, Resource, authorize, can, current_actor, find_link, find_link_again},
    secret,
    slow_reads::Reader,
};

/// What the holder of a share link is told that the figures are of. No destination is part of it.
pub enum Shared {
    Link { short_url: String, title: Option<String> },
    Campaign { tag: String },
}

/// A campaign takes in every link that gets its tag later, so its share link works only while its maker could make it.
async fn still_valid(conn: &mut Conn, share: Option<CampaignShare>) -> Result<Option<CampaignShare>> {
    let Some(share) = share else { return Ok(None) };
    match current_actor(conn, share.shared_by).await {
        Ok(sharer) => Ok(can(&sharer, Action::EditLink, Resource::Workspace(share.owner)).then_some(share)),
        Err(error) if error.kind == ErrorKind::Unavailable => Err(error),
        Err(_) => Ok(None),
    }
}

/// Folded.
fn campaign_of(actor: &Actor, tag: &str) -> Result<String> {
    authorize(actor, Action::EditLink, Resource::Workspace(actor.workspace.id))?;
    if actor.workspace.id == WorkspaceId::ALL {
        return Err(Error::invalid("workspace", "A campaign is shared from its own workspace."));
    }
    let tag = text::line("tag", tag, MAX_TAG)?.ok_or_else(|| Error::invalid("tag", "Say which tag to share."))?;
    Ok(text::fold(&tag))
}

impl Analytics {
    fn url_of(&self, token: &str) -> String {
        self.config.urls.dashboard_url(&format!("/shared/{token}"))
    }

    pub async fn share_url(&self, actor: &Actor, code: &str) -> Result<Option<String>> {
        let mut conn = self.store.read().await?;
        let link = find_link(&mut conn, &self.config, actor, Action::EditLink, code).await?;
        Ok(conn.share_token(link.id).await?.map(|token| self.url_of(&token)))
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

    pub async fn campaign_share_url(&self, actor: &Actor, tag: &str) -> Result<Option<String>> {
        let (tag, mut conn) = (campaign_of(actor, tag)?, self.store.read().await?);
        let share = conn.campaign_share(actor.workspace.id, &tag).await?;
        let (exists, valid) = (share.is_some(), still_valid(&mut conn, share).await?);
        drop(conn);
        // What is shown as not shared must not come back to life with its maker's rights.
        if exists && valid.is_none() {
            self.unshare_campaign(actor, &tag).await?;
        }
        Ok(valid.map(|share| self.url_of(&share.token)))
    }

    /// Returns its share link, which is the same as before if it has one.
    pub async fn share_campaign(&self, actor: &Actor, tag: &str) -> Result<String> {
        let (tag, owner) = (campaign_of(actor, tag)?, actor.workspace.id);
        if self.slow_reads.for_account(actor.share()).await?.count_movable(owner, Some(&tag)).await?.is_empty() {
            return Err(Error::invalid("tag", format!("No link has the tag “{tag}”.")));
        }
        let mut tx = self.store.begin_change(false).await?;
        let earlier = tx.campaign_share(owner, &tag).await?;
        let token = still_valid(&mut tx, earlier).await?.map_or_else(secret::generate, |share| share.token);
        let url = self.url_of(&token);
        tx.share_campaign(&CampaignShare { owner, tag, token, shared_by: actor.id }).await?;
        tx.commit().await?;
        Ok(url)
    }

    pub async fn unshare_campaign(&self, actor: &Actor, tag: &str) -> Result<()> {
        let (tag, mut tx) = (campaign_of(actor, tag)?, self.store.begin_change(false).await?);
        tx.unshare_campaign(actor.workspace.id, &tag).await?;
        Ok(tx.commit().await?)
    }

    pub async fn shared(self: &Arc<Self>, token: &str, query: ReportQuery) -> Result<(Shared, Report)> {
        let (token, mut conn) = (token.replace('\0', ""), self.store.read().await?);
        let link = conn.shared_link(&token).await?.filter(|link| !link.state.deleted);
        let (shared, owner, scope) = if let Some(link) = &link {
            let short_url = self.config.urls.short_url(link.host.as_deref(), &link.code);
            (Shared::Link { short_url, title: link.title.clone() }, link.owner, Scope::Link(link.id))
        } else {
            let share = conn.shared_campaign(&token).await?;
            let gone = || Error::not_found("These figures are no longer shared. Ask for a new link.");
            let CampaignShare { owner, tag, .. } = still_valid(&mut conn, share).await?.ok_or_else(gone)?;
            (
                Shared::Campaign { tag: tag.clone() },
                owner,
                Scope::Links(LinkSet { owner, tag: Some(tag), domain: None }),
            )
        };
        drop(conn);
        Ok((shared, self.report(Reader::GuestOf(AccountId(owner.0)), scope, link, query).await?))
    }
}
