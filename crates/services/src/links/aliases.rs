//! Whether an alias can be claimed.

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    audit::Topic,
    domains::Domain,
    ids::DomainId,
    links::{Alias, Link, code::generated_spellings},
};
use linkwren_store::Conn;

use super::Links;
use crate::{
    access::{Action, Resource, authorize, can},
    audit::AuditContext,
    domains::domain_for_new_link,
};

pub(super) fn parse_alias(actor: &Actor, domain: &Domain, typed: &str) -> Result<Alias> {
    if domain.free_aliases { Alias::parse_free(typed) } else { Alias::parse(typed, actor.role) }
}

/// Those that a link's code could have, if the alias would take its visitors: on its domain or by that domain's falling back.
pub(super) fn rival_spellings(domain: &Domain, alias: &Alias) -> Vec<(DomainId, String)> {
    let spellings: Vec<String> =
        [alias.as_str().to_owned()].into_iter().chain(generated_spellings(&alias.folded())).collect();
    domain.answers_for().flat_map(|id| spellings.iter().map(move |spelling| (id, spelling.clone()))).collect()
}

pub(super) async fn alias_holder(conn: &mut Conn, domain: &Domain, alias: &Alias) -> Result<Option<Link>> {
    Ok(conn.links_spelled_like(&rival_spellings(domain, alias)).await?.into_iter().next())
}

/// It names the holder to someone who may see that.
pub(super) fn alias_taken(actor: &Actor, alias: &Alias, holder: Option<&Link>) -> Error {
    let by = holder.filter(|link| can(actor, Action::ReadLink, Resource::Link(link))).map(|link| {
        let place = if link.owner == actor.id.into() {
            "your link".to_owned()
        } else {
            format!("a link of {}", link.workspace)
        };
        let leads = link.destination().map_or("which was deleted".to_owned(), |url| format!("to {url:.100}"));
        format!(" It is {}, {place} {leads}.", link.label())
    });
    Error::conflict(format!("The alias “{}” is taken. Choose another.{}", alias.as_str(), by.unwrap_or_default()))
        .on("alias")
}

impl Links {
    /// Says why the actor could not claim this alias right now, if they could not.
    pub async fn check_alias(&self, actor: &Actor, alias: &str, domain: Option<&str>) -> Result<()> {
        authorize(actor, Action::CreateLink, Resource::Workspace(actor.workspace.id))?;
        let table = self.domains.current().await?;
        let domain = domain_for_new_link(actor, &table, domain)?;
        let alias = parse_alias(actor, domain, alias)?;
        self.require_aliases_open().await?;
        self.screen_alias(actor, &alias, domain.free_aliases).await?;
        let holder = alias_holder(&mut self.store.read().await?, domain, &alias).await?;
        holder.map_or(Ok(()), |holder| Err(alias_taken(actor, &alias, Some(&holder))))
    }

    pub(crate) async fn screen_alias(&self, actor: &Actor, alias: &Alias, is_free: bool) -> Result<()> {
        self.screening.alias(actor, alias, is_free).await
    }

    /// An alias that a restore lost may be in print, and whoever claimed it next would get its visitors.
    pub(crate) async fn require_aliases_open(&self) -> Result<()> {
        if self.store.read().await?.aliases_paused().await? {
            let cause = "New aliases are paused after a restore, until an admin resumes them. A link without an alias can be made.";
            return Err(Error::unavailable(cause).on("alias"));
        }
        Ok(())
    }

    pub async fn aliases_paused(&self, actor: &Actor) -> Result<bool> {
        authorize(actor, Action::ManageSystem, Resource::Site)?;
        Ok(self.store.read().await?.aliases_paused().await?)
    }

    pub async fn resume_aliases(&self, actor: &Actor) -> Result<()> {
        authorize(actor, Action::ManageSystem, Resource::Site)?;
        let audit = AuditContext::by(actor, "after a restore").about(Topic::System);
        let mut tx = self.store.begin().await?;
        tx.set_aliases_paused(false).await?;
        audit.log(&mut tx, "resumed", None, "alias claims", None).await?;
        Ok(tx.commit().await?)
    }
}
