//! How far along the change feed each cache in front has been purged. Caches are known by their place in the settings.

use jiff::Timestamp;
use linkwren_domain::ids::LinkId;

use super::feed::Change;
use crate::db::{Conn, Result, Tx, sql::sql};

fn option(cache: usize) -> String {
    format!("edge_purged:{cache}")
}

impl Conn {
    /// The last change that it has been purged of: its place and its nonce.
    pub async fn purge_position(&mut self, cache: usize) -> Result<Option<(i64, i64)>> {
        let parse = |(seq, nonce): (&str, &str)| seq.parse().ok().zip(nonce.parse().ok());
        Ok(self.option(&option(cache)).await?.and_then(|text| text.split_once(' ').and_then(parse)))
    }

    async fn purged_through(&mut self, caches: usize) -> Result<Vec<i64>> {
        let mut all = Vec::new();
        for cache in 0..caches {
            all.push(self.purge_position(cache).await?.map_or(0, |(seq, _)| seq));
        }
        Ok(all)
    }

    /// How many caches are known to have been purged of the link's latest change.
    pub async fn purges_through(&mut self, link: LinkId, caches: usize) -> Result<usize> {
        let latest = self.latest_change_of(link).await?;
        Ok(self.purged_through(caches).await?.into_iter().filter(|seq| *seq >= latest).count())
    }

    /// When the oldest change was made that some cache has yet to be purged of.
    pub async fn oldest_unpurged(&mut self, caches: usize) -> Result<Option<Timestamp>> {
        let slowest = self.purged_through(caches).await?.into_iter().min().unwrap_or(i64::MAX);
        // The feed's very first entry has no time.
        sql!("SELECT at FROM changes WHERE seq > $1 AND at > 0 ORDER BY seq LIMIT 1", slowest)
            .optional_scalar(self)
            .await
    }
}

impl Tx {
    pub async fn set_purge_position(&mut self, cache: usize, reached: Change) -> Result<()> {
        self.set_option(&option(cache), &format!("{} {}", reached.seq, reached.nonce)).await
    }
}
