//! Repeats the audit log in the server's own, whichever node or command wrote it.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{Result, audit::AuditEntry, ids::AuditEntryId};
use linkwren_store::Store;

/// All up to this id has been repeated.
const RELAYED: &str = "audit_relayed";
const PAGE: usize = 1000;
/// On Postgres a lower id can be committed later, or never. It is waited for this long.
const GAP_CLOSES_WITHIN: SignedDuration = SignedDuration::from_mins(2);
/// Older entries are from before an upgrade, or a long stop.
const NEWS_FOR: SignedDuration = SignedDuration::from_hours(24);

/// It holds what has been repeated beyond a gap.
#[derive(Default)]
pub struct Relay(BTreeSet<AuditEntryId>);

impl Relay {
    pub async fn catch_up(&mut self, store: &Store) -> Result<()> {
        let saved =
            AuditEntryId(store.read().await?.option(RELAYED).await?.and_then(|id| id.parse().ok()).unwrap_or(0));
        let (mut through, mut after, mut has_gap, now) = (saved, saved, false, Timestamp::now());
        loop {
            let page = store.read().await?.audit_after(after, PAGE).await?;
            for (id, entry) in &page {
                if entry.at > now - NEWS_FOR && self.0.insert(*id) {
                    let AuditEntry { at, by, network, topic, action, title, reason, .. } = entry;
                    tracing::info!(id = id.0, %at, by, network, %topic, action, object = title, detail = reason, "audit");
                }
                has_gap |= id.0 > after.0 + 1 && entry.at > now - GAP_CLOSES_WITHIN;
                (after, through) = (*id, if has_gap { through } else { *id });
            }
            if page.len() < PAGE {
                break;
            }
        }
        if through > saved {
            let mut tx = store.begin().await?;
            tx.set_option(RELAYED, &through.to_string()).await?;
            tx.commit().await?;
            self.0.retain(|id| *id > through);
        }
        Ok(())
    }
}
