//! What is failing on each node. Only one worker calls the webhook, say, and the System page is on another.

use crate::{
    db::{Conn, Result, Row, Tx, corrupt, sql::sql},
    dependencies::DependencyStatus,
};

/// A node repeats its failures with each heartbeat.
const HOLDS_MS: i64 = 30_000;
const MOST_SHOWN: usize = 200;

fn failure(row: &Row) -> Result<DependencyStatus> {
    let kind = row.get::<String>("dependency")?.parse().map_err(corrupt)?;
    Ok(DependencyStatus { kind, name: row.get("name")?, failure: row.get("cause")? })
}

impl Conn {
    /// Each cause ends with the name of its node.
    pub async fn failures_elsewhere(&mut self, node: &str) -> Result<Vec<DependencyStatus>> {
        let query = "SELECT dependency, name, cause || ' (on ' || node || ')' AS cause FROM dependency_failures
            WHERE node <> $1 AND ABS(seen_at - $2) < $3 ORDER BY dependency, name, node LIMIT $4";
        sql!(query, node, self.now().await?, HOLDS_MS, MOST_SHOWN).all(self, failure).await
    }
}

impl Tx {
    pub async fn report_failures(&mut self, node: &str, statuses: &[DependencyStatus]) -> Result<()> {
        let now = self.now().await?;
        sql!("DELETE FROM dependency_failures WHERE node = $1", node).run(self).await?;
        for DependencyStatus { kind, name, failure } in statuses.iter().filter(|status| status.failure.is_some()) {
            let insert =
                "INSERT INTO dependency_failures (node, dependency, name, cause, seen_at) VALUES ($1, $2, $3, $4, $5)";
            sql!(insert, node, kind.as_str(), name.as_str(), failure.as_deref(), now).run(self).await?;
        }
        Ok(())
    }
}
