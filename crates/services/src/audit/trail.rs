//! Entries for what changes nothing, and what anyone can cause as often as they like. Beyond a rate they are only counted,
//! and the next of their kind says how many.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use linkwren_domain::{
    Result,
    accounts::Actor,
    audit::{Topic, network_of},
    ids::WorkspaceId,
    text::grouped,
};
use linkwren_store::Store;
use quick_cache::sync::Cache;

use super::AuditContext;
use crate::rate_limit::{HOUR, KEYS_REMEMBERED, LocalLimit};

/// Of one action by one person in one workspace.
const EACH_PER_HOUR: u32 = 30;

/// Whoever has not shown who they are.
pub(crate) const SOMEONE: &str = "Someone";

type Kind = (&'static str, Option<WorkspaceId>, String);

pub(crate) struct Trail {
    store: Store,
    limit: LocalLimit<Kind>,
    left_out: Cache<Kind, Arc<AtomicU64>>,
}

impl Trail {
    pub fn new(store: Store) -> Self {
        Self { store, limit: LocalLimit::new(EACH_PER_HOUR, HOUR, ""), left_out: Cache::new(KEYS_REMEMBERED) }
    }

    /// What it is about goes on even if this cannot be written, and the server's log then has it.
    pub async fn note(&self, audit: AuditContext<'_>, action: &'static str, title: &str) {
        if let Err(error) = self.write(audit, action, title).await {
            tracing::error!(%error, by = audit.by, action, title, "cannot write to the audit log");
        }
    }

    pub async fn export(&self, actor: &Actor, what: &str, of: Option<WorkspaceId>) {
        self.note(
            AuditContext::by(actor, "").about(Topic::Export).within(of.unwrap_or(WorkspaceId::ALL)),
            "exported",
            what,
        )
        .await;
    }

    async fn write(&self, audit: AuditContext<'_>, action: &'static str, title: &str) -> Result<()> {
        let kind = (action, audit.workspace, if audit.by == SOMEONE { title } else { audit.by }.to_owned());
        let left_out = self.left_out.get_or_insert_with(&kind, || Result::<_>::Ok(Arc::default()))?;
        if self.limit.check_rate(&kind).is_err() {
            left_out.fetch_add(1, Ordering::Relaxed);
            if audit.by != SOMEONE {
                let network = audit.address.map(network_of);
                tracing::info!(by = audit.by, network, topic = %audit.topic, action, object = title, "audit");
            }
            return Ok(());
        }
        let reason = match left_out.swap(0, Ordering::Relaxed) {
            0 => audit.reason.to_owned(),
            more => format!("{} {} more like this came before it, and are not listed.", audit.reason, grouped(more)),
        };
        let mut tx = self.store.begin().await?;
        AuditContext { reason: reason.trim(), ..audit }.record(&mut tx, action, title).await?;
        Ok(tx.commit().await?)
    }
}
