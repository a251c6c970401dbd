//! What an admin can say about the installation as a whole.

use linkwren_domain::{Result, accounts::Actor, audit::Topic};
use linkwren_store::Store;

use crate::{
    access::{Action, Resource, authorize},
    audit::AuditContext,
};

pub struct System {
    store: Store,
}

impl System {
    pub(crate) fn new(store: Store) -> Self {
        Self { store }
    }

    pub async fn clock_is_in_doubt(&self, actor: &Actor) -> Result<bool> {
        authorize(actor, Action::ManageSystem, Resource::Site)?;
        Ok(self.store.read().await?.clock().await?.is_in_doubt())
    }

    /// From now on, what is old by this clock is removed.
    pub async fn confirm_clock(&self, actor: &Actor) -> Result<()> {
        authorize(actor, Action::ManageSystem, Resource::Site)?;
        let mut tx = self.store.begin().await?;
        if tx.clock().await?.is_in_doubt() {
            tx.record_clock(true).await?;
            AuditContext::by(actor, "after a leap")
                .about(Topic::System)
                .log(&mut tx, "confirmed", None, "the clock", None)
                .await?;
        }
        Ok(tx.commit().await?)
    }
}
