use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    ids::LinkId,
    links::{Alias, Link, LinkState, LinkView, NewLink},
    text,
};
use linkwren_store::{IdempotencyRecord, Lock};

use super::{CODE_ATTEMPTS, future_expiry, screen::ScreeningResult, to_milliseconds};
use crate::{Services, secret};

const KEY_LASTS: SignedDuration = SignedDuration::from_hours(24);
const MAX_KEY_BYTES: usize = 255;

/// An idempotency key, with a digest of the request that it came with.
struct IdempotencyKey<'a> {
    key: &'a str,
    fingerprint: Vec<u8>,
}

impl<'a> IdempotencyKey<'a> {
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
        let idempotency = idempotency_key.map(|key| IdempotencyKey::new(key, &new)).transpose()?;
        // First of all, since a repeat is neither judged again nor charged again.
        if let Some(link) = self.made_before(actor, idempotency.as_ref()).await? {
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
        self.limits.create.check_rate(&actor.id)?;
        let screened = self.screen(actor, &destination).await?;
        let mut link = Link {
            id: LinkId::NONE,
            code: String::new(),
            is_alias: alias.is_some(),
            original: Some(destination.as_str().to_owned()),
            owner: actor.id,
            created_at: now,
            title,
            tags,
            clicks: 0,
            imported_clicks: 0,
            state,
        };
        // An import may hold the next generated code.
        for _ in 0..CODE_ATTEMPTS {
            (link.id, link.code) = self.next_code(alias.as_ref().map(Alias::as_str)).await?;
            match (self.save_new(actor, link.clone(), idempotency.as_ref(), &screened).await?, &alias) {
                (Some(saved), _) => return Ok(self.view(saved)),
                (None, Some(alias)) => return Err(taken(alias)),
                (None, None) => {}
            }
        }
        Err(Error::unavailable("No code could be issued. Try again."))
    }

    /// A new id, with the chosen code or else the one that is generated from it.
    pub(crate) async fn next_code(&self, chosen: Option<&str>) -> Result<(LinkId, String)> {
        let id = self.ids.next().await?;
        let code = chosen.map(str::to_owned).or_else(|| self.cipher.encode(id.0));
        Ok((id, code.ok_or_else(|| Error::new(ErrorKind::Internal, "Every code has been used. Aliases still work."))?))
    }

    /// `None` if the code is another link's.
    async fn save_new(
        &self,
        actor: &Actor,
        mut link: Link,
        idempotency: Option<&IdempotencyKey<'_>>,
        screened: &ScreeningResult,
    ) -> Result<Option<Link>> {
        if idempotency.is_none() && !link.is_alias && screened.is_clean() {
            return Ok(self.link_writer.submit(link.clone()).await?.then_some(link));
        }
        let mut tx = self.store.begin().await?;
        tx.share_lock(if link.is_alias { Lock::Codes } else { Lock::NewLinks }).await?;
        if let Some(idempotency) = idempotency {
            let what = IdempotencyRecord { fingerprint: idempotency.fingerprint.clone(), link_id: link.id };
            if !tx
                .claim_idempotency_key(actor.id, idempotency.key, &what, link.created_at..link.created_at + KEY_LASTS)
                .await?
            {
                // A twin of this request got there first. Committing nothing waits until its work is durable.
                tx.commit().await?;
                let twin = self.made_before(actor, Some(idempotency)).await?;
                return twin.map(Some).ok_or_else(|| Error::conflict("This key is in use. Try again."));
            }
        }
        screened.record(&mut tx, &mut link).await?;
        if tx.insert_links(std::slice::from_ref(&link)).await?.is_empty() {
            return Ok(None);
        }
        tx.commit().await?;
        Ok(Some(link))
    }

    async fn made_before(&self, actor: &Actor, idempotency: Option<&IdempotencyKey<'_>>) -> Result<Option<Link>> {
        let Some(idempotency) = idempotency else { return Ok(None) };
        let mut conn = self.store.read().await?;
        match conn.idempotency_key(actor.id, idempotency.key, Timestamp::now()).await? {
            Some(first) if first.fingerprint == idempotency.fingerprint => Ok(conn.link_by_id(first.link_id).await?),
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
        let holders = self.store.read().await?.links_spelled_like(&[alias.as_str()]).await?;
        if holders.is_empty() { Ok(()) } else { Err(taken(&alias)) }
    }
}
