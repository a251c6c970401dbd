//! A workspace's tags, apart from any one link.

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::LinkId,
    links::{Link, MAX_TAG, Tag, parse_tags},
    paging::Paged,
    text::{self, fold, grouped},
};
use linkwren_store::{CampaignShare, Tx};

use super::{
    Links,
    save::{LinkEdit, save_edits},
};
use crate::{
    access::{Action, Resource, authorize},
    disk_space::require_space,
    paging::page_size,
};

const TAGS_OFFERED: usize = 500;
const LINKS_PER_TRANSACTION: usize = 300;
/// By one request.
pub const MOST_RETAGGED: u64 = 50_000;

pub struct Retagged {
    /// Those that were changed, leaving out the deleted.
    pub links: u64,
    /// Whether other links had the new name already.
    pub is_merged: bool,
}

fn no_such_tag(tag: &str) -> Error {
    Error::not_found(format!("No link here has the tag “{:.80}”.", tag.escape_debug().to_string()))
}

/// Its share link follows a renaming. In a merger it would show more than was shared, so it ends.
async fn move_share(tx: &mut Tx, actor: &Actor, (from, to): (&str, Option<&str>)) -> Result<()> {
    if let Some(share) = tx.campaign_share(actor.workspace.id, &fold(from)).await? {
        tx.unshare_campaign(share.owner, &share.tag).await?;
        if let Some(to) = to {
            tx.share_campaign(&CampaignShare { tag: fold(to), ..share }).await?;
        }
    }
    Ok(())
}

fn retagged(old: Link, from: &str, to: Option<&String>) -> Result<LinkEdit<'static>> {
    let tags = parse_tags(old.tags.iter().filter_map(|tag| if fold(tag) == fold(from) { to } else { Some(tag) }))?;
    Ok(LinkEdit { new: Link { tags, ..old.clone() }, old, screened: None })
}

impl Links {
    /// The first of those on the links of the actor's workspace, in lower case.
    pub async fn tags(&self, actor: &Actor) -> Result<Vec<String>> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        Ok(self.store.read().await?.tags(actor.workspace.id, TAGS_OFFERED).await?)
    }

    /// In the order of the alphabet, from the tag that `cursor` names.
    pub async fn counted_tags(
        &self,
        actor: &Actor,
        search: &str,
        cursor: &str,
        limit: Option<u32>,
    ) -> Result<Paged<Tag>> {
        self.tags_from(actor, search, cursor, page_size(limit)?).await
    }

    /// The same, for a caller that has a bound of its own.
    pub async fn tags_from(&self, actor: &Actor, search: &str, from: &str, limit: usize) -> Result<Paged<Tag>> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        let search = text::line("search", search, MAX_TAG).map_err(|error| error.on("q"))?.unwrap_or_default();
        let from = text::line("cursor", from, MAX_TAG)?.unwrap_or_default();
        let mut conn = self.slow_reads.for_account(actor.share()).await?;
        let mut items = conn.counted_tags(actor.workspace.id, (&from, &search), limit + 1).await?;
        let next = if items.len() > limit { items.pop() } else { None };
        Ok(Paged { items, next_cursor: next.map(|next| next.name) })
    }

    /// `None` unless a link that is not deleted has it.
    pub async fn tag(&self, actor: &Actor, name: &str) -> Result<Option<Tag>> {
        let first = self.tags_from(actor, "", name, 1).await?.items.pop();
        Ok(first.filter(|tag| fold(&tag.name) == fold(name.trim())))
    }

    /// Renames a tag on all the links of the actor's workspace, or without `to` takes it off them. A repeat finishes
    /// one that was cut short.
    pub async fn retag(&self, actor: &Actor, from: &str, to: Option<&str>, may_merge: bool) -> Result<Retagged> {
        let owner = actor.workspace.id;
        authorize(actor, Action::EditLink, Resource::Workspace(owner))?;
        let parse = |to: &str| {
            parse_tags([&to.to_owned()])?.pop().ok_or_else(|| Error::invalid("name", "Give the tag a name."))
        };
        let to = to.map(parse).transpose().map_err(|error| error.on("name"))?;
        let from = text::line("tag", from, MAX_TAG).ok().flatten().ok_or_else(|| no_such_tag(from))?;
        if self.store.read().await?.tagged_links(owner, &from, LinkId::NONE, 1).await?.is_empty() {
            return Err(no_such_tag(&from));
        }
        let is_merged = match to.as_deref().filter(|to| fold(to) != fold(&from)) {
            Some(to) => self.tag(actor, to).await?.is_some(),
            None => false,
        };
        if is_merged && !may_merge {
            return Err(Error::conflict(format!("There is a tag “{}” already.", to.unwrap_or_default())).on("name"));
        }
        require_space(&self.store)?;
        self.batch_limit.check_rate(&actor.share()).await?;
        let (mut after, mut changed) = (LinkId::NONE, 0);
        while changed < MOST_RETAGGED {
            let _turn = self.edit_turns.turn(actor.share()).await?;
            let mut tx = self.store.begin_change(true).await?;
            if after == LinkId::NONE {
                move_share(&mut tx, actor, (&from, to.as_deref().filter(|_| !is_merged))).await?;
            }
            let links = tx.tagged_links(owner, &from, after, LINKS_PER_TRANSACTION).await?;
            let next = links.get(LINKS_PER_TRANSACTION - 1).map(|last| last.id);
            let mut edits: Vec<LinkEdit<'_>> =
                links.into_iter().map(|link| retagged(link, &from, to.as_ref())).collect::<Result<_>>()?;
            edits.retain(|edit| edit.new != edit.old);
            save_edits(&mut tx, actor, &mut edits).await?;
            tx.commit().await?;
            changed += edits.iter().filter(|edit| !edit.old.state.deleted).count() as u64;
            match next {
                Some(next) => after = next,
                None => return Ok(Retagged { links: changed, is_merged }),
            }
        }
        Err(Error::conflict(format!(
            "{} links were changed, and more have the tag. Do the same again for those.",
            grouped(changed)
        )))
    }
}
