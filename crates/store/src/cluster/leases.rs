use std::time::Duration;

use crate::db::{Result, Store, sql::sql};

/// A lease that has longer than this to run was taken while the clock was ahead.
const LONGEST_LEASE: Duration = Duration::from_secs(60);

impl Store {
    /// Takes or renews a lease, by the database's clock. Returns false if another holds it. A length of zero gives it up.
    pub async fn hold_lease(&self, name: &str, holder: &str, length: Duration) -> Result<bool> {
        let mut tx = self.begin().await?;
        let now = tx.now().await?;
        let take = "INSERT INTO leases (name, holder, expires_at) VALUES ($1, $2, $3)
                    ON CONFLICT (name) DO UPDATE SET holder = $2, expires_at = $3
                    WHERE leases.holder = $2 OR leases.expires_at <= $4 OR leases.expires_at > $5";
        let held = sql!(take, name, holder, now + length, now, now + LONGEST_LEASE).run(&mut tx).await? == 1;
        tx.commit().await?;
        Ok(held)
    }
}
