use std::sync::atomic::{AtomicU64, Ordering};

linkwren_domain::named_enum! {
    pub enum DropReason {
        /// Redirects outran the pipeline. These are lost to both the rollups and the archive.
        BufferFull = "buffer_full",
        /// The database took no writes for so long that the waiting counts reached their bound.
        RollupBacklog = "rollup_backlog",
        /// The same, for the archive.
        ArchiveBacklog = "archive_backlog",
        /// The same, for the broker. These are lost to both.
        LogBacklog = "log_backlog",
        /// The same, for webhooks. These are lost to them alone.
        WebhookBacklog = "webhook_backlog",
        /// They could not be written before the process stopped.
        Shutdown = "shutdown",
    }
}

/// The events that this process gave up, by reason.
#[derive(Default)]
pub struct Drops([AtomicU64; DropReason::ALL.len()]);

impl Drops {
    pub(crate) fn add(&self, reason: DropReason, events: u64) {
        let before = self.0[reason as usize].fetch_add(events, Ordering::Relaxed);
        // A line for the first, and for each doubling.
        if (before + events).leading_zeros() < before.leading_zeros() {
            tracing::warn!(%reason, total = before + events, "dropping click events");
        }
    }

    pub fn counts(&self) -> impl Iterator<Item = (DropReason, u64)> {
        DropReason::ALL.iter().map(|reason| (*reason, self.0[*reason as usize].load(Ordering::Relaxed)))
    }
}
