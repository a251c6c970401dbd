//! What holds creation back: a disk that is nearly full, and the time after a restore.

use linkwren_domain::{
    Error, Result,
    accounts::{Actor, Role},
};
use linkwren_store::Space;

use crate::{Services, moderation::AuditContext};

impl Services {
    pub(crate) fn require_space(&self) -> Result<()> {
        match self.store.database_space() {
            Space::Ample => Ok(()),
            _ => Err(Error::unavailable(
                "The server's disk is nearly full, so nothing new can be added for now. Existing links work.",
            )),
        }
    }

    /// An alias that the restore lost may be in print, and whoever claimed it next would get its visitors.
    pub(crate) async fn require_alias_claims(&self) -> Result<()> {
        if self.store.read().await?.aliases_paused().await? {
            let cause = "New aliases are paused after a restore, until an admin resumes them. A link without an alias can be made.";
            return Err(Error::unavailable(cause).on("alias"));
        }
        Ok(())
    }

    pub async fn aliases_paused(&self, actor: &Actor) -> Result<bool> {
        actor.require(Role::Admin)?;
        Ok(self.store.read().await?.aliases_paused().await?)
    }

    pub async fn resume_aliases(&self, actor: &Actor) -> Result<()> {
        actor.require(Role::Admin)?;
        let mut tx = self.store.begin().await?;
        tx.set_aliases_paused(false).await?;
        AuditContext { by: &actor.name, reason: "after a restore" }
            .log(&mut tx, "resumed", None, "alias claims", None)
            .await?;
        Ok(tx.commit().await?)
    }
}
