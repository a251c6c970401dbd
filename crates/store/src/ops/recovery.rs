//! What follows a restore.

use crate::db::{Conn, Lock, Result, Store, Tx, sql::sql};

/// Set in every copy, so that whoever opens one knows that it is behind the world.
pub(super) const RESTORED: &str = "restored";

const REPLAY_DUE: &str = "journal_replay_due";
const ALIASES_PAUSED: &str = "aliases_paused";

impl Store {
    pub(crate) async fn notice_restore(&self) -> Result<()> {
        if self.read().await?.option(RESTORED).await?.is_some_and(|value| value == "true") {
            self.begin_recovery().await?;
        }
        Ok(())
    }

    /// What follows a restore. The journal is due for replay, links are screened again, sessions end, and alias claims
    /// wait for an admin.
    pub async fn begin_recovery(&self) -> Result<()> {
        let mut tx = self.begin_with(Lock::Changes).await?;
        for statement in [
            "DELETE FROM options WHERE name LIKE 'swept:%' OR name LIKE 'rescans%' OR name = 'restored'",
            "UPDATE rules SET swept = FALSE",
            "UPDATE link_checks SET checked_at = NULL",
            "DELETE FROM sessions",
            "DELETE FROM outbox",
            "DELETE FROM nodes",
            "DELETE FROM leases",
        ] {
            sql!(statement).run(&mut tx).await?;
        }
        tx.set_replay_due(true).await?;
        tx.set_aliases_paused(true).await?;
        tx.publish(None, true).await?;
        tx.commit().await
    }
}

impl Conn {
    pub async fn replay_is_due(&mut self) -> Result<bool> {
        Ok(self.option(REPLAY_DUE).await?.is_some_and(|value| value == "true"))
    }

    pub async fn aliases_paused(&mut self) -> Result<bool> {
        Ok(self.option(ALIASES_PAUSED).await?.is_some_and(|value| value == "true"))
    }
}

impl Tx {
    pub async fn set_replay_due(&mut self, due: bool) -> Result<()> {
        self.set_option(REPLAY_DUE, &due.to_string()).await
    }

    pub async fn set_aliases_paused(&mut self, paused: bool) -> Result<()> {
        self.set_option(ALIASES_PAUSED, &paused.to_string()).await
    }
}
