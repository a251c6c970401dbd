//! Whether an alias can be claimed.

use linkwren_domain::{Error, Result, accounts::Actor, links::Alias};

use super::Links;
use crate::{
    access::{Action, Resource, authorize},
    audit::AuditContext,
};

pub(super) fn alias_taken(alias: &Alias) -> Error {
    Error::conflict(format!("The alias “{}” is taken. Choose another.", alias.as_str())).on("alias")
}

impl Links {
    /// Says why the actor could not claim this alias right now, if they could not.
    pub async fn check_alias(&self, actor: &Actor, alias: &str) -> Result<()> {
        authorize(actor, Action::CreateLink, Resource::Account(actor.id))?;
        let alias = Alias::parse(alias, actor.role)?;
        self.require_aliases_open().await?;
        self.screen_alias(actor, &alias).await?;
        let holders = self.store.read().await?.links_spelled_like(&[alias.as_str()]).await?;
        if holders.is_empty() { Ok(()) } else { Err(alias_taken(&alias)) }
    }

    pub(crate) async fn screen_alias(&self, actor: &Actor, alias: &Alias) -> Result<()> {
        self.screening.alias(actor, alias).await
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
        let audit = AuditContext::new(&actor.name, "after a restore");
        let mut tx = self.store.begin().await?;
        tx.set_aliases_paused(false).await?;
        audit.log(&mut tx, "resumed", None, "alias claims", None).await?;
        Ok(tx.commit().await?)
    }
}
