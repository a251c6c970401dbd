//! The change feed, and how far each node has followed it.

use std::time::Duration;

use jiff::Timestamp;
use linkwren_domain::ids::LinkId;
use tokio::sync::watch;

use crate::db::{Conn, Lock, Result, Row, Store, Tx, sql::sql};

/// A node that has been silent for longer is not waited for.
const NODE_LIVES_MS: i64 = 10_000;
/// A node that has been silent for longer is no longer listed.
const NODE_LISTED_MS: i64 = 3_600_000;
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const NODES_POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub seq: i64,
    pub nonce: i64,
    /// `None` stands for every link.
    pub link_id: Option<LinkId>,
}

#[derive(Clone, Debug)]
pub struct NodeReport {
    pub name: String,
    pub seq: i64,
    /// Changes that it had not applied when it last reported.
    pub behind: i64,
    pub silent_ms: i64,
}

fn change(row: &Row) -> Result<Change> {
    Ok(Change { seq: row.get("seq")?, nonce: row.get("nonce")?, link_id: row.get("link_id")? })
}

fn node_report(row: &Row) -> Result<NodeReport> {
    Ok(NodeReport {
        name: row.get("name")?,
        seq: row.get("seq")?,
        behind: row.get("behind")?,
        silent_ms: row.get("silent_ms")?,
    })
}

impl Store {
    /// Returns once a change, if there was one, is in force on every live node, or after 2 s.
    pub async fn enforce(&self, seq: Option<i64>) {
        if let Some(seq) = seq {
            self.wait_until_enforced(seq).await;
        }
    }

    /// Waits, 2 s at most, until every live node has reached `seq`. Returns whether they all did.
    pub async fn wait_until_enforced(&self, seq: i64) -> bool {
        self.local_feed.published.notify_one();
        let everywhere = async {
            let _ = self.followed().wait_for(|followed| followed.is_none_or(|followed| followed >= seq)).await;
            while !self.live_nodes().await.is_ok_and(|nodes| nodes.iter().all(|node| node.seq >= seq)) {
                tokio::time::sleep(NODES_POLL).await;
            }
        };
        let enforced = tokio::time::timeout(LONGEST_WAIT, everywhere).await.is_ok();
        if !enforced {
            tracing::warn!(seq, "a node has not confirmed a change within 2 s");
        }
        enforced
    }

    pub async fn live_nodes(&self) -> Result<Vec<NodeReport>> {
        Ok(self.read().await?.nodes().await?.into_iter().filter(NodeReport::is_live).collect())
    }

    /// Resolves when this process has added to the feed.
    pub async fn published_locally(&self) {
        self.local_feed.published.notified().await;
    }

    pub fn set_followed(&self, seq: i64) {
        self.local_feed.followed.send_if_modified(|followed| followed.replace(seq) != Some(seq));
    }

    /// How far this process has followed the feed, if it follows it.
    pub fn followed(&self) -> watch::Receiver<Option<i64>> {
        self.local_feed.followed.subscribe()
    }
}

impl NodeReport {
    pub fn is_live(&self) -> bool {
        self.silent_ms < NODE_LIVES_MS
    }
}

impl Conn {
    /// The redirect nodes of the last hour that have not said goodbye. A silent one may be cut off and still serving.
    /// A report from the future was made by a wrong clock, and a node that lives makes another.
    pub async fn nodes(&mut self) -> Result<Vec<NodeReport>> {
        let query = "SELECT name, seq, (SELECT MAX(seq) FROM changes) - seq AS behind, $1 - seen_at AS silent_ms
                     FROM nodes WHERE seen_at > $1 - $2 AND seen_at < $1 + $3 ORDER BY name";
        sql!(query, self.now().await?, NODE_LISTED_MS, NODE_LIVES_MS).all(self, node_report).await
    }

    pub(super) async fn latest_change_of(&mut self, link: LinkId) -> Result<i64> {
        sql!("SELECT COALESCE(MAX(seq), 0) FROM changes WHERE link_id = $1 OR link_id IS NULL", link).number(self).await
    }

    /// How many nodes have applied the link's latest change, and how many there are.
    pub async fn enforcement(&mut self, link: LinkId) -> Result<(usize, usize)> {
        let latest = self.latest_change_of(link).await?;
        let nodes = self.nodes().await?;
        Ok((nodes.iter().filter(|node| node.seq >= latest).count(), nodes.len()))
    }

    pub async fn newest_change(&mut self) -> Result<Change> {
        sql!("SELECT seq, nonce, link_id FROM changes ORDER BY seq DESC LIMIT 1").one(self, change).await
    }

    /// The entries after `seq` by which moderators or screening stopped links, or warned about one.
    pub async fn urgent_changes(&mut self, seq: i64, limit: usize) -> Result<Vec<Change>> {
        let query = "SELECT seq, nonce, link_id FROM changes WHERE seq > $1 AND is_urgent ORDER BY seq LIMIT $2";
        sql!(query, seq, limit).all(self, change).await
    }

    /// Starts with entry `seq` itself, so that a follower can tell whether the feed is still the one it knew.
    pub async fn changes_from(&mut self, seq: i64, limit: usize) -> Result<Vec<Change>> {
        sql!("SELECT seq, nonce, link_id FROM changes WHERE seq >= $1 ORDER BY seq LIMIT $2", seq, limit)
            .all(self, change)
            .await
    }
}

impl Tx {
    /// Adds an entry. The lock lasts until commit, so entries become visible in order and without gaps.
    pub(crate) async fn publish(&mut self, link: Option<LinkId>, is_urgent: bool) -> Result<i64> {
        self.publish_all(&[(link, is_urgent)]).await?.ok_or_else(|| sqlx::Error::RowNotFound.into())
    }

    /// Returns the place of the last.
    pub(crate) async fn publish_all(&mut self, changes: &[(Option<LinkId>, bool)]) -> Result<Option<i64>> {
        if changes.is_empty() {
            return Ok(None);
        }
        self.lock(Lock::Changes).await?;
        let mut insert = sql!(
            "INSERT INTO changes (seq, nonce, link_id, at, is_urgent)
            SELECT (SELECT MAX(seq) FROM changes) + column1, column2, column3, column4, column5 FROM (VALUES "
        );
        insert.rows((1_i64..).zip(changes).map(|(place, (link, is_urgent))| {
            [place.into(), rand::random::<i64>().into(), (*link).into(), Timestamp::now().into(), (*is_urgent).into()]
        }));
        insert.push(") AS new RETURNING seq");
        Ok(insert.scalars::<i64>(self).await?.into_iter().max())
    }

    pub async fn report_node(&mut self, name: &str, seq: i64) -> Result<()> {
        let now = self.now().await?;
        sql!(
            "INSERT INTO nodes (name, seq, seen_at) VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET seq = $2, seen_at = $3",
            name,
            seq,
            now,
        )
        .run(self)
        .await
        .map(drop)
    }

    pub async fn remove_node(&mut self, name: &str) -> Result<()> {
        sql!("DELETE FROM nodes WHERE name = $1", name).run(self).await.map(drop)
    }
}
