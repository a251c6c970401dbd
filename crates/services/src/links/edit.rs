use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    links::{Link, LinkPatch, LinkView, edits_between},
    text,
};

use super::{editable, future_expiry, screen::ScreeningResult};
use crate::Services;

const MAX_SELECTED: usize = 200;

pub enum BulkAction {
    AddTags(Vec<String>),
    RemoveTags(Vec<String>),
    Disable,
    Enable,
    Delete,
}

fn delete(link: &mut Link) -> Result<()> {
    link.state.deleted = true;
    Ok(())
}

impl Services {
    pub async fn update_link(&self, actor: &Actor, code: &str, patch: LinkPatch) -> Result<LinkView> {
        let destination = patch.long_url.as_deref().map(|url| self.destination(url)).transpose()?;
        let title = patch.title.as_deref().map(text::title).transpose()?;
        let tags = patch.tags.as_ref().map(text::tags).transpose()?;
        // A destination that is sent back unchanged is not a new one, and is not judged again.
        let current = editable(&mut self.store.read().await?, actor, code).await?;
        let destination = destination.filter(|new| Some(new.as_str()) != current.destination());
        let screened = match &destination {
            Some(destination) => {
                self.limits.create.check_rate(&actor.id)?;
                Some(self.screen(actor, destination).await?)
            }
            None => None,
        };
        let change = |link: &mut Link| {
            if link.state.deleted {
                return Err(Error::conflict("This link was deleted, and cannot be changed any more."));
            }
            if let Some(url) = destination.as_ref().map(|destination| destination.as_str()) {
                link.state.replacement = (link.original.as_deref() != Some(url)).then(|| url.to_owned());
            }
            // An expiry that has passed may be sent back unchanged along with other fields.
            if let Some(expiry) = patch.expires_at.filter(|expiry| *expiry != link.state.expires_at) {
                link.state.expires_at = future_expiry(expiry, Timestamp::now())?;
            }
            link.state.disabled = patch.disabled.unwrap_or(link.state.disabled);
            link.title = title.clone().unwrap_or(link.title.take());
            link.tags = tags.clone().unwrap_or(std::mem::take(&mut link.tags));
            Ok(())
        };
        let edited = self.edit(actor, &[code.to_owned()], screened, change).await?.pop();
        edited.map(|link| self.view(link)).ok_or_else(|| Error::not_found("You have no link with this code."))
    }

    /// Erases the destination for good. The code stays claimed.
    pub async fn delete_link(&self, actor: &Actor, code: &str) -> Result<()> {
        self.edit(actor, &[code.to_owned()], None, delete).await.map(drop)
    }

    /// Changes all the links or none. Those that are deleted are left as they are.
    pub async fn update_links(&self, actor: &Actor, codes: &[String], action: BulkAction) -> Result<()> {
        if !(1..=MAX_SELECTED).contains(&codes.len()) {
            return Err(Error::invalid("codes", format!("Select 1 to {MAX_SELECTED} links first.")));
        }
        if let BulkAction::AddTags(tags) | BulkAction::RemoveTags(tags) = &action
            && text::tags(tags)?.is_empty()
        {
            return Err(Error::invalid("tags", "Type a tag first."));
        }
        let change = |link: &mut Link| {
            match &action {
                _ if link.state.deleted => {}
                BulkAction::AddTags(tags) => link.tags = text::tags(link.tags.iter().chain(tags))?,
                BulkAction::RemoveTags(tags) => {
                    link.tags.retain(|tag| !tags.iter().any(|gone| text::fold(gone.trim()) == text::fold(tag)));
                }
                BulkAction::Disable => link.state.disabled = true,
                BulkAction::Enable => link.state.disabled = false,
                BulkAction::Delete => delete(link)?,
            }
            Ok(())
        };
        self.edit(actor, codes, None, change).await.map(drop)
    }

    /// The one way in which owners change links: in a transaction, into the history, and in force on return.
    async fn edit(
        &self,
        actor: &Actor,
        codes: &[String],
        screened: Option<ScreeningResult>,
        change: impl Fn(&mut Link) -> Result<()>,
    ) -> Result<Vec<Link>> {
        let mut tx = self.store.begin_change(codes.len() > 1).await?;
        let (mut edited, mut newest) = (Vec::new(), None);
        for code in codes {
            let old = editable(&mut tx, actor, code).await?;
            let mut new = old.clone();
            change(&mut new)?;
            if (&new.title, &new.tags) != (&old.title, &old.tags) {
                self.require_space()?;
            }
            if new != old {
                for edit in edits_between(&old, &new) {
                    tx.record_edit(new.id, &actor.name, Timestamp::now(), edit).await?;
                }
                if let Some(screened) = &screened {
                    screened.record(&mut tx, &mut new).await?;
                    tx.outdate_case(new.id).await?;
                }
                if new.state.deleted {
                    crate::moderation::keep_evidence(&mut tx, &old, &actor.name).await?;
                }
                newest = tx.update_link(&old, &new).await?.or(newest);
            }
            edited.push(new);
        }
        tx.commit().await?;
        self.enforce(newest).await;
        Ok(edited)
    }
}
