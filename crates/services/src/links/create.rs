use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    domains::Domain,
    links::{Alias, Link, LinkFields, LinkView, NewLink},
};
use linkwren_store::Lock;

use super::{
    CODE_ATTEMPTS, Links,
    aliases::{alias_holder, alias_taken, parse_alias},
    idempotency::{IdempotencyKey, used_otherwise},
    screen::{ScreeningMode, ScreeningResult},
};
use crate::{
    access::{Action, Resource, authorize},
    disk_space::require_space,
    domains::domain_for_new_link,
};

impl Links {
    /// Returns once the link is on disk. With an idempotency key, a repeat of the request returns the same link.
    pub async fn create(&self, actor: &Actor, new: NewLink, idempotency_key: Option<&str>) -> Result<LinkView> {
        self.create_named(actor, new, idempotency_key, false).await
    }

    /// With `is_free`, the alias goes by the rules of a domain that has free aliases.
    pub(super) async fn create_named(
        &self,
        actor: &Actor,
        new: NewLink,
        idempotency_key: Option<&str>,
        is_free: bool,
    ) -> Result<LinkView> {
        authorize(actor, Action::CreateLink, Resource::Workspace(actor.workspace.id))?;
        let key = idempotency_key.map(|key| IdempotencyKey::new(key, actor, &new)).transpose()?;
        // First of all, since a repeat is neither judged again nor charged again.
        if let Some(key) = &key
            && let Some(link) = key.earlier_link(&self.store).await?
        {
            // The fingerprint is a quick hash, so it leaves the password out.
            if let (Some(Some(password)), Some(hash)) =
                (&new.input.routing.password, &link.state.routing().password_hash)
            {
                let _turn = self.edit_turns.turn(actor.share()).await?;
                self.passwords.matches(password, hash.clone()).await?.then_some(()).ok_or_else(used_otherwise)?;
            }
            return Ok(self.config.view(link));
        }

        actor.workspace.require_open()?;
        let (now, table) = (Timestamp::now(), self.domains.current().await?);
        let domain = domain_for_new_link(actor, &table, new.domain.as_deref())?;
        let freed = is_free.then(|| Domain { free_aliases: true, ..domain.clone() });
        let domain = freed.as_ref().unwrap_or(domain);
        let mut fields = LinkFields::parse(&new.input_at(now), &self.config.urls)?;
        fields.required_destination()?;
        let alias = new.alias.as_deref().filter(|alias| !alias.trim().is_empty());
        let alias = alias.map(|alias| parse_alias(actor, domain, alias)).transpose()?;
        fields.require_future_expiry(None, now)?;

        require_space(&self.store)?;
        if let Some(alias) = &alias {
            self.require_aliases_open().await?;
            self.screen_alias(actor, alias, domain.free_aliases).await?;
        }
        self.create_limit.check_rate(&actor.share()).await?;
        self.passwords.hash_in(&mut fields).await?;
        let mut link = Link { is_alias: alias.is_some(), ..fields.new_link(actor, now).on(domain) };
        fields.require_consistent(&link)?;
        let screened = self.screen(actor, &link, &link.destinations(), ScreeningMode::Full).await?;
        for _ in 0..CODE_ATTEMPTS {
            (link.id, link.code) = self.next_code(alias.as_ref().map(Alias::as_str)).await?;
            match (self.insert(link.clone(), (domain, alias.as_ref()), key.as_ref(), &screened).await?, &alias) {
                (Some(saved), _) => return Ok(self.config.view(saved)),
                (None, Some(alias)) => {
                    let holder = alias_holder(&mut self.store.read().await?, domain, alias).await?;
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
