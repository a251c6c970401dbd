//! Judging a request for a new link, alone or in a batch.

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    accounts::Actor,
    domains::Domain,
    links::{Alias, Link, LinkFields, NewLink},
};

use super::{
    Links,
    aliases::parse_alias,
    screen::{ScreeningMode, ScreeningResult},
};
use crate::{
    access::{Action, Resource, authorize},
    domains::domain_for_new_link,
};

/// A request whose fields are known to be valid. Its link has no id or code yet.
pub(super) struct Draft {
    pub link: Link,
    pub fields: LinkFields,
    pub domain: Domain,
    pub alias: Option<Alias>,
}

impl Links {
    /// With `is_free`, the alias goes by the rules of a domain that has free aliases.
    pub(super) async fn draft(&self, actor: &Actor, new: &NewLink, is_free: bool) -> Result<Draft> {
        authorize(actor, Action::CreateLink, Resource::Workspace(actor.workspace.id))?;
        actor.workspace.require_open()?;
        let (now, table) = (Timestamp::now(), self.domains.current().await?);
        let domain = domain_for_new_link(actor, &table, new.domain.as_deref())?;
        // Only what an alias depends on, since a domain may have long lists.
        let domain = Domain {
            free_aliases: is_free || domain.free_aliases,
            fallback_to_main: domain.fallback_to_main,
            ..Domain::new(domain.id, domain.host.clone())
        };
        let fields = LinkFields::parse(&new.input_at(now), &self.config.urls)?;
        fields.required_destination()?;
        let alias = new.alias.as_deref().filter(|alias| !alias.trim().is_empty());
        let alias = alias.map(|alias| parse_alias(actor, &domain, alias)).transpose()?;
        fields.require_future_expiry(None, now)?;
        let link = Link { is_alias: alias.is_some(), ..fields.new_link(actor, now).on(&domain) };
        fields.require_consistent(&link)?;
        Ok(Draft { link, fields, domain, alias })
    }

    /// The costly part of judging a draft. It gets its password.
    pub(super) async fn vet(&self, actor: &Actor, Draft { link, fields, .. }: &mut Draft) -> Result<ScreeningResult> {
        if fields.password().is_some() {
            self.passwords.hash_in(fields).await?;
            fields.apply_to(link);
        }
        self.screen(actor, link, &link.destinations(), ScreeningMode::Full).await
    }
}
