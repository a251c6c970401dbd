//! What each person chooses for themselves.

use jiff::tz::TimeZone;
use linkwren_domain::{Error, Result, accounts::Actor};

use super::Accounts;
use crate::access::{Action, Resource, authorize};

impl Accounts {
    /// A blank name stands for the installation's zone. Returns the name as it is kept.
    pub async fn set_time_zone(&self, actor: &Actor, name: &str) -> Result<Option<String>> {
        authorize(actor, Action::ManageOwnAccount, Resource::Workspace(actor.id.into()))?;
        let known = |name: &str| {
            let found = TimeZone::get(name).ok().and_then(|zone| zone.iana_name().map(str::to_owned));
            found.ok_or_else(|| Error::invalid("time_zone", "Choose a zone by its name, such as Europe/Stockholm."))
        };
        let name = Some(name.trim().replace(' ', "_")).filter(|name| !name.is_empty());
        let name = name.as_deref().map(known).transpose()?;
        let mut tx = self.store.begin().await?;
        tx.set_time_zone(actor.id, name.as_deref()).await?;
        tx.commit().await?;
        Ok(name)
    }
}
