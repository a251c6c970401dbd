//! Removing what has run out. Links are not among these: nothing frees a code.

use crate::db::{Result, Store, sql::sql};

const CHUNK: usize = 2000;
const DAY_MS: i64 = 86_400_000;

/// A table, its key, the condition under which a row is done with at time `$1`, and how much longer it is kept.
const SWEEPS: &[(&str, &str, &str, i64)] = &[
    ("sessions", "id_hash", "expires_at <= $1", 0),
    ("passes", "id", "expires_at <= $1", 0),
    ("idempotency_keys", "account_id, name", "expires_at <= $1", 0),
    ("batch_keys", "account_id, name", "expires_at <= $1", 0),
    ("deliveries", "id", "created_at <= $1 AND webhook_id <> 0", 7 * DAY_MS),
    ("applied_batches", "id", "expires_at <= $1", 0),
    ("rate_limits", "digest", "whole_at <= $1 * 1000", 0),
    ("known_browsers", "account_id, secret_hash", "last_at <= $1", 400 * DAY_MS),
    ("outbox", "id", "queued_at <= $1", 2 * DAY_MS),
    ("untold", "id", "at <= $1", DAY_MS),
    ("traffic", "link_id, at", "at <= $1", DAY_MS),
    ("uploads", "id", "updated_at <= $1", DAY_MS),
    ("misprints", "domain_id, spelling", "last_at <= $1", 90 * DAY_MS),
    ("dependency_failures", "node", "seen_at <= $1", DAY_MS),
    ("nodes", "name", "seen_at <= $1", DAY_MS),
    ("changes", "seq", "at <= $1 AND seq < (SELECT MAX(seq) FROM changes)", DAY_MS),
];

impl Store {
    /// Works in short transactions, so that other writers get their turn.
    pub async fn sweep(&self) -> Result<()> {
        let now = self.vouched_time().await?;
        for (table, key, done, grace_ms) in SWEEPS {
            let statement =
                format!("DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} WHERE {done} LIMIT $2)");
            loop {
                let mut tx = self.begin().await?;
                let removed = sql!(statement.clone(), now.as_millisecond() - grace_ms, CHUNK).run(&mut tx).await?;
                tx.commit().await?;
                if removed < CHUNK as u64 {
                    break;
                }
            }
        }
        Ok(())
    }
}
