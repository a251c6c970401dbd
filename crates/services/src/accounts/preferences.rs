//! What each person chooses for themselves.

use jiff::tz::TimeZone;
use linkwren_domain::{
    Error, Result,
    accounts::{Account, Actor, Note},
};

use super::{
    Accounts,
    records::{by_email, require_own_account},
};

pub struct Profile {
    pub account: Account,
    pub recovery_codes: i64,
    pub requires_second_factor: bool,
    /// To the provider.
    pub is_connected: bool,
}

impl Accounts {
    pub async fn profile(&self, actor: &Actor) -> Result<Profile> {
        require_own_account(actor)?;
        let (mut conn, issuer) =
            (self.store.read().await?, self.config.sign_in.oidc.as_ref().map_or("", |oidc| &oidc.issuer));
        Ok(Profile {
            account: by_email(&mut conn, &actor.name).await?,
            recovery_codes: conn.count_recovery_codes(actor.id).await?,
            requires_second_factor: self.is_factor_required(&mut conn).await?,
            is_connected: conn.has_identity(actor.id, issuer).await?,
        })
    }

    pub async fn set_note(&self, actor: &Actor, note: Note, is_wanted: bool) -> Result<()> {
        require_own_account(actor)?;
        let mut tx = self.store.begin().await?;
        let mut muted = by_email(&mut tx, &actor.name).await?.muted;
        muted.retain(|other| *other != note);
        muted.extend((!is_wanted).then_some(note));
        tx.set_muted(actor.id, &muted).await?;
        Ok(tx.commit().await?)
    }

    /// A blank name stands for the installation's zone. Returns the name as it is kept.
    pub async fn set_time_zone(&self, actor: &Actor, name: &str) -> Result<Option<String>> {
        require_own_account(actor)?;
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
