//! What makes a repeated request to create a link give the same link.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    links::{Link, LinkInput, NewLink, routing::RoutingInput},
};
use linkwren_store::{IdempotencyRecord, Store, Tx};
use serde_json::json;

use super::Links;
use crate::secret;

pub(super) const KEY_LASTS: SignedDuration = SignedDuration::from_hours(24);
const MAX_KEY_BYTES: usize = 255;

/// A key, with the fingerprint of the request that it came with.
pub(super) struct IdempotencyKey<'a> {
    key: &'a str,
    actor: &'a Actor,
    fingerprint: Vec<u8>,
}

/// Fingerprints are stored, so these keys and their order are fixed. A new field goes in only when the request has it.
pub(super) fn fingerprint(NewLink { input, alias, domain, lifetime_hours }: &NewLink) -> [u8; 32] {
    let LinkInput { long_url, title, tags, expires_at, disabled, locked, routing } = input;
    let mut request = json!({
        "long_url": long_url,
        "alias": alias,
        "expires_at": expires_at,
        "lifetime_hours": lifetime_hours,
        "title": title,
        "tags": tags.as_deref().unwrap_or_default(),
    });
    if let Some(disabled) = disabled {
        request["disabled"] = json!(disabled);
    }
    if let Some(domain) = domain {
        request["domain"] = json!(domain);
    }
    if let Some(locked) = locked {
        request["locked"] = json!(locked);
    }
    let RoutingInput { rules, split, forward_query, starts_at, max_clicks, password, fallback_url } = routing;
    if *routing != RoutingInput::default() {
        request["routing"] =
            json!([rules, split, forward_query, starts_at, max_clicks, password.is_some(), fallback_url]);
    }
    secret::digest(request.to_string())
}

pub(super) fn used_otherwise() -> Error {
    Error::new(
        ErrorKind::Invalid,
        "This Idempotency-Key was used for a different request in the last 24 hours. Use a new key.",
    )
}

pub(super) fn require_valid(key: &str) -> Result<()> {
    if !(1..=MAX_KEY_BYTES).contains(&key.len()) || key.chars().any(char::is_control) {
        let rule = format!("An Idempotency-Key has 1 to {MAX_KEY_BYTES} printable characters.");
        return Err(Error::new(ErrorKind::Unreadable, rule));
    }
    Ok(())
}

impl Links {
    /// A fingerprint is a quick hash, so it leaves the password out.
    pub(super) async fn require_same_password(&self, actor: &Actor, repeat: &LinkInput, link: &Link) -> Result<()> {
        if let (Some(Some(password)), Some(hash)) = (&repeat.routing.password, &link.state.routing().password_hash) {
            let _turn = self.edit_turns.turn(actor.share()).await?;
            self.passwords.matches(password, hash.clone()).await?.then_some(()).ok_or_else(used_otherwise)?;
        }
        Ok(())
    }
}

impl<'a> IdempotencyKey<'a> {
    pub fn new(key: &'a str, actor: &'a Actor, new: &NewLink) -> Result<Self> {
        require_valid(key)?;
        Ok(Self { key, actor, fingerprint: fingerprint(new).to_vec() })
    }

    /// The link that an earlier request with this key made.
    pub async fn earlier_link(&self, store: &Store) -> Result<Option<Link>> {
        let mut conn = store.read().await?;
        match conn.idempotency_key(self.actor.id, self.key, Timestamp::now()).await? {
            Some(first) if first.fingerprint == self.fingerprint => match conn.link_by_id(first.link_id).await? {
                Some(link) if link.owner != self.actor.workspace.id => Err(Error::conflict(
                    "The link that this Idempotency-Key made is in another workspace. Use a new key.",
                )),
                link => Ok(link),
            },
            Some(_) => Err(used_otherwise()),
            None => Ok(None),
        }
    }

    /// Returns false if another request has the key.
    pub async fn claim(&self, tx: &mut Tx, link: &Link) -> Result<bool> {
        let record = IdempotencyRecord { fingerprint: self.fingerprint.clone(), link_id: link.id };
        let valid = link.created_at..link.created_at + KEY_LASTS;
        Ok(tx.claim_idempotency_key(self.actor.id, self.key, &record, valid).await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_keeps_the_fingerprint_that_was_released() {
        let mut new = NewLink::default();
        new.input.long_url = Some("https://example.com/".to_owned());
        let released = r#"{"long_url":"https://example.com/","alias":null,"expires_at":null,"lifetime_hours":null,"title":null,"tags":[]}"#;
        assert_eq!(fingerprint(&new), secret::digest(released));

        (new.alias, new.lifetime_hours) = (Some("a-b".to_owned()), Some(24));
        (new.input.title, new.input.tags) = (Some("é".to_owned()), Some(vec!["x".to_owned()]));
        new.input.expires_at = Some(Some("2030-01-02T03:04:05.678901Z".parse().unwrap()));
        let released = r#"{"long_url":"https://example.com/","alias":"a-b","expires_at":"2030-01-02T03:04:05.678901Z","lifetime_hours":24,"title":"é","tags":["x"]}"#;
        assert_eq!(fingerprint(&new), secret::digest(released));
    }
}
