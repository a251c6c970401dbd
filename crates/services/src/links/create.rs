use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    domains::Domain,
    links::{Alias, Link, LinkView, NewLink},
};
use linkwren_store::Lock;

use super::{
    CODE_ATTEMPTS, Links,
    aliases::{alias_holder, alias_taken},
    draft::Draft,
    idempotency::IdempotencyKey,
    reuse::Reuse,
    screen::ScreeningResult,
};
use crate::{
    access::{Action, Resource, authorize},
    disk_space::require_space,
};

impl Links {
    /// Returns once the link is on disk. With an idempotency key, a repeat of the request returns the same link.
    pub async fn create(&self, actor: &Actor, new: NewLink, idempotency_key: Option<&str>) -> Result<LinkView> {
        Ok(self.create_or_reuse(actor, new, idempotency_key, None).await?.0)
    }

    /// With whether the link is new.
    pub async fn create_or_reuse(
        &self,
        actor: &Actor,
        new: NewLink,
        idempotency_key: Option<&str>,
        reuse: Option<Reuse>,
    ) -> Result<(LinkView, bool)> {
        authorize(actor, Action::CreateLink, Resource::Workspace(actor.workspace.id))?;
        let key = idempotency_key.map(|key| IdempotencyKey::new(key, actor, &new)).transpose()?;
        // First of all, since a repeat is neither judged again nor charged again.
        if let Some(key) = &key
            && let Some(link) = key.earlier_link(&self.store).await?
        {
            self.require_same_password(actor, &new.input, &link).await?;
            return Ok((self.config.view(link), true));
        }
        let draft = self.draft(actor, &new, false).await?;
        // Or two requests at once would both make one.
        let _turn = if reuse.is_some() { Some(self.edit_turns.turn(actor.share()).await?) } else { None };
        match self.reusable(actor, &draft, reuse).await? {
            Some(link) => Ok((self.config.view(link), false)),
            None => Ok((self.create_drafted(actor, draft, key.as_ref()).await?, true)),
        }
    }

    pub(super) async fn create_drafted(
        &self,
        actor: &Actor,
        mut draft: Draft,
        key: Option<&IdempotencyKey<'_>>,
    ) -> Result<LinkView> {
        require_space(&self.store)?;
        if let Some(alias) = &draft.alias {
            self.require_aliases_open().await?;
            self.screen_alias(actor, alias, draft.domain.free_aliases).await?;
        }
        self.create_limit.check_rate(&actor.share()).await?;
        let screened = self.vet(actor, &mut draft).await?;
        let Draft { mut link, domain, alias, .. } = draft;
        for _ in 0..CODE_ATTEMPTS {
            (link.id, link.code) = self.next_code(alias.as_ref().map(Alias::as_str)).await?;
            match (self.insert(link.clone(), (&domain, alias.as_ref()), key, &screened).await?, &alias) {
                (Some(saved), _) => return Ok(self.config.view(saved)),
                (None, Some(alias)) => {
                    let holder = alias_holder(&mut self.store.read().await?, &domain, alias).await?;
                    return Err(alias_taken(actor, alias, holder.as_ref()));
                }
                (None, None) => {}
            }
        }
        Err(Error::unavailable("No code could be issued. Try again."))
    }

    /// `None` if the code is another link's.
    async fn insert(
        &self,
        mut link: Link,
        (domain, alias): (&Domain, Option<&Alias>),
        key: Option<&IdempotencyKey<'_>>,
        screened: &ScreeningResult,
    ) -> Result<Option<Link>> {
        let needs_no_other_write = key.is_none() && !link.is_alias && screened.is_clean();
        if needs_no_other_write {
            return Ok(self.writer.submit((link.clone(), screened.lists.clone())).await?.then_some(link));
        }
        let mut tx = self.store.begin().await?;
        match alias {
            // No index keeps it from taking a spelling that the main domain is being given.
            Some(_) if domain.fallback_to_main => tx.lock(Lock::Codes).await?,
            Some(_) => tx.share_lock(Lock::Codes).await?,
            None => {}
        }
        tx.share_lock(Lock::NewLinks).await?;
        if let Some(key) = key
            && !key.claim(&mut tx, &link).await?
        {
            // A twin of this request got there first. Committing nothing waits until its work is durable.
            tx.commit().await?;
            let twin = key.earlier_link(&self.store).await?;
            return twin.map(Some).ok_or_else(|| Error::conflict("This key is in use. Try again."));
        }
        if let Some(alias) = alias.filter(|_| domain.free_aliases || domain.fallback_to_main)
            && alias_holder(&mut tx, domain, alias).await?.is_some()
        {
            return Ok(None);
        }
        screened.record(&mut tx, &mut link).await?;
        if tx.insert_links(&[&link]).await?.is_empty() {
            return Ok(None);
        }
        tx.queue_outdated(&[(link.id, &screened.lists)]).await?;
        let change = if link.is_alias { tx.announce_codes(&[&link]).await? } else { None };
        tx.commit().await?;
        self.store.enforce(change).await;
        Ok(Some(link))
    }
}
