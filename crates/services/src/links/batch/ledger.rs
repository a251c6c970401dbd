//! What a batch is charged, and what is kept of it for a repeat. Both are written under [`Lock::Codes`].

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::LinkId,
    links::{Link, LinkInput},
    text::grouped,
};
use linkwren_store::{BatchRecord, Conn, Lock, Tx};

use super::{BatchItem, Links};
use crate::{
    access::{Action, Resource, can},
    files::failed,
    links::idempotency::{KEY_LASTS, require_valid, used_otherwise},
    rate_limit::{Allowance, HOUR},
    secret,
};

/// Of one account's results: about two million links.
const MOST_KEPT_BYTES: i64 = 32 << 20;

/// As [`BatchItem`]. It is stored as JSON.
type Kept = Result<(LinkId, bool)>;

pub(super) struct BatchKey<'a> {
    key: &'a str,
    fingerprint: [u8; 32],
}

impl<'a> BatchKey<'a> {
    /// Each part stands for one item, without its password.
    pub fn new(key: Option<&'a str>, actor: &Actor, parts: impl Iterator<Item = String>) -> Result<Option<Self>> {
        let Some(key) = key else { return Ok(None) };
        require_valid(key)?;
        let request: String = parts.map(|part| part + "\n").collect();
        Ok(Some(Self { key, fingerprint: secret::digest(format!("{}\n{request}", actor.workspace.id)) }))
    }
}

/// How many more links a batch may write today.
pub(super) struct Quota {
    /// `None` for an admin.
    limit: Option<u32>,
    used: i64,
    until_tomorrow: Duration,
}

impl Quota {
    pub fn take(&mut self) -> Result<()> {
        if let Some(limit) = self.limit.filter(|limit| self.used >= i64::from(*limit)) {
            let cause = format!("Imports and batches can write {} links a day for you.", grouped(limit));
            return Err(Error::rate_limited(&cause, self.until_tomorrow));
        }
        self.used += 1;
        Ok(())
    }
}

impl Links {
    async fn kept_results(
        &self,
        conn: &mut Conn,
        actor: &Actor,
        key: Option<&BatchKey<'_>>,
    ) -> Result<Option<Vec<Kept>>> {
        let Some(BatchKey { key, fingerprint }) = key else { return Ok(None) };
        match conn.batch_key(actor.id, key).await? {
            Some(first) if first.fingerprint == fingerprint => serde_json::from_str(&first.results).map_err(failed),
            Some(_) => Err(used_otherwise()),
            None => Ok(None),
        }
    }

    /// What an earlier request with this key answered, with the links as they are now.
    pub(super) async fn earlier_results(
        &self,
        actor: &Actor,
        key: Option<&BatchKey<'_>>,
        inputs: &[Option<&LinkInput>],
    ) -> Result<Option<Vec<BatchItem>>> {
        let mut conn = self.store.read().await?;
        let Some(kept) = self.kept_results(&mut conn, actor, key).await? else { return Ok(None) };
        let links = conn.links_by_id(&Vec::from_iter(kept.iter().flatten().map(|(id, _)| *id))).await?;
        drop(conn);
        let is_visible =
            |link: &Link| link.owner == actor.workspace.id || can(actor, Action::ReadLink, Resource::Link(link));
        let links: HashMap<LinkId, Link> = links.into_iter().filter(is_visible).map(|link| (link.id, link)).collect();
        let mut results = Vec::new();
        for (result, input) in std::iter::zip(kept, inputs) {
            let moved = || Error::conflict("This link has been moved to another workspace since.");
            let result = result.and_then(|(id, is_new)| Ok((links.get(&id).ok_or_else(moved)?, is_new)));
            if let (Ok((link, _)), Some(input)) = (&result, input) {
                self.require_same_password(actor, input, link).await?;
            }
            results.push(result.map(|(link, is_new)| (self.config.view(link.clone()), is_new)));
        }
        Ok(Some(results))
    }

    /// `None` if a twin of the request got there first.
    pub(super) async fn begin_batch(&self, actor: &Actor, key: Option<&BatchKey<'_>>) -> Result<Option<(Tx, Quota)>> {
        if key.is_some()
            && self.slow_reads.for_account(actor.share()).await?.batch_key_bytes(actor.id).await? > MOST_KEPT_BYTES
        {
            let cause = "The results of too many batches are being kept for their Idempotency-Keys.";
            return Err(Error::rate_limited(cause, HOUR));
        }
        let mut tx = self.store.begin_with(Lock::Codes).await?;
        if self.kept_results(&mut tx, actor, key).await?.is_some() {
            // Committing nothing waits until its work is durable.
            return Ok(tx.commit().await.map(|()| None)?);
        }
        let (today, is_trusted) = (self.config.today(), can(actor, Action::ImportWithoutLimits, Resource::Site));
        let midnight = today.tomorrow().and_then(|day| self.config.time_zone.to_timestamp(day.at(0, 0, 0, 0)));
        let quota = Quota {
            limit: (!is_trusted).then_some(self.config.import_rows_per_day),
            used: tx.imported_on(actor.share(), today).await?,
            until_tomorrow: midnight.map_or(HOUR, |at| at.duration_since(Timestamp::now()).unsigned_abs()),
        };
        Ok(Some((tx, quota)))
    }

    pub(super) async fn commit_batch(
        &self,
        (mut tx, quota): (Tx, Quota),
        actor: &Actor,
        key: Option<&BatchKey<'_>>,
        results: Vec<Result<(Link, bool)>>,
    ) -> Result<Vec<BatchItem>> {
        if let Some(limit) = quota.limit {
            tx.set_imported_on(actor.share(), self.config.today(), quota.used).await?;
            let remaining = u32::try_from(i64::from(limit) - quota.used).unwrap_or(0);
            Allowance { name: "import", quota: limit, window: 24 * HOUR, remaining, wait: quota.until_tomorrow }.note();
        }
        if let Some(BatchKey { key, fingerprint }) = key {
            let kept = results.iter().map(|result| result.as_ref().map(|(link, is_new)| (link.id, is_new)));
            let results = serde_json::to_string(&Vec::from_iter(kept)).map_err(failed)?;
            let record = BatchRecord { fingerprint: fingerprint.to_vec(), results };
            tx.save_batch_key(actor.id, key, &record, Timestamp::now() + KEY_LASTS).await?;
        }
        tx.commit().await?;
        Ok(results.into_iter().map(|result| result.map(|(link, is_new)| (self.config.view(link), is_new))).collect())
    }
}

pub(super) fn key_in_use() -> Error {
    Error::conflict("This key is in use. Try again.")
}
