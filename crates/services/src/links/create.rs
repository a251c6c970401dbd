use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, ErrorKind, Result,
    account::Actor,
    alias::Alias,
    inputs::NewLink,
    link::{Link, LinkState},
    text,
    views::LinkView,
};
use linkwren_store::Remembered;

use super::{future_expiry, to_milliseconds};
use crate::{Services, secret};

const KEY_LASTS: SignedDuration = SignedDuration::from_hours(24);
const MAX_KEY_BYTES: usize = 255;

/// An idempotency key, with a digest of the request that it came with.
struct Once<'a> {
    key: &'a str,
    fingerprint: Vec<u8>,
}

impl<'a> Once<'a> {
    fn new(key: &'a str, new: &NewLink) -> Result<Self> {
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) || key.chars().any(char::is_control) {
            let rule = format!("An Idempotency-Key has 1 to {MAX_KEY_BYTES} printable characters.");
            return Err(Error::new(ErrorKind::Unreadable, rule));
        }
        Ok(Self { key, fingerprint: secret::digest(serde_json::to_vec(new).unwrap_or_default()).to_vec() })
    }
}

fn taken(alias: &Alias) -> Error {
    Error::conflict(format!("The alias “{}” is taken. Choose another.", alias.as_str())).on("alias")
}

impl Services {
    /// Returns once the link is on disk. With an idempotency key, a repeat of the request returns the same link.
    pub async fn create_link(&self, actor: &Actor, new: NewLink, idempotency_key: Option<&str>) -> Result<LinkView> {
        let once = idempotency_key.map(|key| Once::new(key, &new)).transpose()?;
        // First of all, since a repeat is neither judged again nor charged again.
        if let Some(link) = self.made_before(actor, once.as_ref()).await? {
            return Ok(self.view(link));
        }
        let now = to_milliseconds(Timestamp::now());
        let destination = self.destination(&new.long_url)?;
        let alias = new.alias.as_deref().filter(|alias| !alias.trim().is_empty());
        let alias = alias.map(|alias| Alias::parse(alias, actor.role)).transpose()?;
        let end_of_life =
            new.lifetime_hours.and_then(|hours| now.checked_add(SignedDuration::from_hours(hours.into())).ok());
        let state =
            LinkState { expires_at: future_expiry(new.expires_at.or(end_of_life), now)?, ..LinkState::default() };
        let (title, tags) = (text::title(new.title.as_deref().unwrap_or_default())?, text::tags(&new.tags)?);
        self.require_space()?;
        if let Some(alias) = &alias {
            self.require_alias_claims().await?;
            self.screening.alias(actor, alias).await?;
        }
        self.limits.create.spend(&actor.id)?;
        let passed = self.screen(actor, &destination).await?;

        let id = self.ids.next().await?;
        let code = alias.as_ref().map(|alias| alias.as_str().to_owned()).or_else(|| self.cipher.encode(id));
        let code =
            code.ok_or_else(|| Error::new(ErrorKind::Internal, "Every code has been used. Aliases still work."))?;
        let original = Some(destination.as_str().to_owned());
        let mut link = Link { id, code, original, owner: actor.id, created_at: now, title, tags, clicks: 0, state };

        let mut tx = self.store.begin().await?;
        if let Some(once) = &once {
            let what = Remembered { fingerprint: once.fingerprint.clone(), link_id: id };
            if !tx.claim_idempotency_key(actor.id, once.key, &what, now..now + KEY_LASTS).await? {
                // A twin of this request got there first. Committing nothing waits until its work is durable.
                tx.commit().await?;
                let twin = self.made_before(actor, Some(once)).await?;
                return twin
                    .map(|link| self.view(link))
                    .ok_or_else(|| Error::conflict("This key is in use. Try again."));
            }
        }
        passed.record(&mut tx, &mut link).await?;

        if !tx.insert_link(&link, alias.as_ref().map(Alias::folded)).await? {
            return Err(alias
                .as_ref()
                .map_or_else(|| Error::unavailable("No code could be issued. Try again."), taken));
        }
        self.watch_volume(&mut tx, actor, &link).await?;
        tx.commit().await?;
        Ok(self.view(link))
    }

    async fn made_before(&self, actor: &Actor, once: Option<&Once<'_>>) -> Result<Option<Link>> {
        let Some(once) = once else { return Ok(None) };
        let mut conn = self.store.read().await?;
        match conn.idempotency_key(actor.id, once.key, Timestamp::now()).await? {
            Some(first) if first.fingerprint == once.fingerprint => Ok(conn.link_by_id(first.link_id).await?),
            Some(_) => Err(Error::new(
                ErrorKind::Invalid,
                "This Idempotency-Key was used for a different request in the last 24 hours. Use a new key.",
            )),
            None => Ok(None),
        }
    }

    /// Says why the actor could not claim this alias right now, if they could not.
    pub async fn check_alias(&self, actor: &Actor, alias: &str) -> Result<()> {
        let alias = Alias::parse(alias, actor.role)?;
        self.require_alias_claims().await?;
        self.screening.alias(actor, &alias).await?;
        match self.store.read().await?.route(alias.as_str()).await? {
            Some(_) => Err(taken(&alias)),
            None => Ok(()),
        }
    }
}
