//! API keys: random, stored hashed, and shown once.

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::{Actor, ApiKey},
    ids::ApiKeyId,
    text,
};
use linkwren_store::{KeyHolder, Lock, Store};

use super::Accounts;
use crate::{
    access::{Action, Resource, authorize, find_api_key},
    secret,
};

const MAX_KEYS: usize = 100;
const MAX_NAME: usize = 100;
/// The end of a key that is kept, to tell it from the others.
const HINT_LENGTH: usize = 4;
/// How exact "last used" is. Noting every use would turn each read into a write.
const USE_NOTED_EVERY: SignedDuration = SignedDuration::from_mins(1);

impl Accounts {
    pub async fn authenticate_key(&self, key: &str) -> Result<Actor> {
        let refuse = |message: &str| Error::new(ErrorKind::Unauthenticated, message);
        let hash = secret::digest(key);
        let holder = self.key_reader.submit(hash).await?;
        let KeyHolder { account, last_used_at, .. } =
            holder.ok_or_else(|| refuse("This API key is unknown, or was revoked."))?;
        if let Some(state) = account.blocked_reason() {
            return Err(refuse(&format!("The account that owns this API key is {state}.")));
        }
        let now = Timestamp::now();
        if last_used_at.is_none_or(|at| at.duration_until(now) > USE_NOTED_EVERY) {
            tokio::spawn(note_use(self.store.clone(), hash, now));
        }
        Ok(account.actor())
    }

    pub async fn api_keys(&self, actor: &Actor) -> Result<Vec<ApiKey>> {
        authorize(actor, Action::ManageApiKeys, Resource::Account(actor.id))?;
        Ok(self.store.read().await?.api_keys(actor.id).await?)
    }

    /// Returns the key. It cannot be read again.
    pub async fn create_api_key(&self, actor: &Actor, name: &str) -> Result<String> {
        authorize(actor, Action::ManageApiKeys, Resource::Account(actor.id))?;
        let name = text::line("name", name, MAX_NAME)?
            .ok_or_else(|| Error::invalid("name", "Name the key after what will use it."))?;
        let key = format!("lw_{}", secret::generate());
        let mut tx = self.store.begin_with(Lock::Accounts).await?;
        if tx.api_keys(actor.id).await?.len() >= MAX_KEYS {
            return Err(Error::invalid("name", format!("An account has at most {MAX_KEYS} keys. Revoke one first.")));
        }
        tx.insert_key(actor.id, &secret::digest(&key), &name, &key[key.len() - HINT_LENGTH..]).await?;
        tx.commit().await?;
        Ok(key)
    }

    pub async fn revoke_api_key(&self, actor: &Actor, id: ApiKeyId) -> Result<()> {
        let key = find_api_key(&mut self.store.read().await?, actor, id).await?;
        let mut tx = self.store.begin().await?;
        tx.delete_key(key.id).await?;
        Ok(tx.commit().await?)
    }
}

async fn note_use(store: Store, hash: [u8; 32], at: Timestamp) -> linkwren_store::Result<()> {
    let mut tx = store.begin().await?;
    tx.note_key_use(&hash, at).await?;
    tx.commit().await
}
