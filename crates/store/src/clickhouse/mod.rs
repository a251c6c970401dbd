//! Rollups in ClickHouse. Workers append batches to `increments`, and a fold adds those to `rollups`, where the highest
//! version of a link's day stands. The primary says which batches count: see [`crate::Fold`].
//!
//! Statements hold nothing but our own text and numbers, and run on 18.16 as on today's versions.

mod copy;
mod read;
mod row_binary;
mod write;

use std::{
    fmt::Display,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use self::row_binary::Reader;
pub use self::write::Increment;
use crate::db::{ClickHouse, Conn, LONGEST_SLOW_READ, Post, Result, Store, StoreError};

const SCHEMA: &str = include_str!("schema.sql");
/// For what stands beside other things on a page.
const SHORT: Duration = Duration::from_secs(2);
const USUAL: Duration = LONGEST_SLOW_READ;
/// For background work.
const LONG: Duration = Duration::from_secs(60);

/// `(1, 2, 3)`. There must be at least one.
fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("({})", items.into_iter().map(|item| item.to_string()).collect::<Vec<String>>().join(","))
}

impl ClickHouse {
    async fn send(&self, body: impl Into<Vec<u8>>, limit: Duration) -> Result<Vec<u8>> {
        (self.post)(body.into(), limit).await.map_err(StoreError::ClickHouse)
    }

    async fn select<T>(&self, query: &str, limit: Duration, read: fn(&mut Reader<'_>) -> Result<T>) -> Result<Vec<T>> {
        let query = format!("{query} SETTINGS max_execution_time = {} FORMAT RowBinary", limit.as_secs());
        Reader::all(&self.send(query, limit).await?, read)
    }

    async fn has_tables(&self) -> Result<bool> {
        let query = "SELECT count() FROM system.tables WHERE database = currentDatabase() AND name IN ('rollups', 'increments')";
        Ok(self.select(query, SHORT, |row| row.number()).await? == [2])
    }

    async fn create_tables(&self) -> Result<()> {
        for statement in SCHEMA.split(';') {
            self.send(statement, USUAL).await?;
        }
        Ok(())
    }
}

impl Store {
    /// From now on its rollups are there. It need not be up.
    pub fn use_clickhouse(&self, post: Post) {
        let _ = self.layout.clickhouse.set(Arc::new(ClickHouse { post, is_down: AtomicBool::new(false) }));
    }

    pub fn clickhouse(&self) -> Option<&ClickHouse> {
        self.layout.clickhouse.get().map(Arc::as_ref)
    }

    /// Sees that it answers, and makes its tables the first time.
    pub async fn check_clickhouse(&self) -> Result<()> {
        let Some(clickhouse) = self.clickhouse() else { return Ok(()) };
        let checked = async {
            if clickhouse.has_tables().await? {
                return Ok(());
            }
            // Empty tables would pass for days without clicks.
            if self.read().await?.has_folded().await? {
                let cause = "its tables are gone. Check `clickhouse_url`, or restore them. To do without the figures \
                             that they held, run `linkwren clicks copy-to-clickhouse`";
                return Err(StoreError::ClickHouse(cause.to_owned()));
            }
            self.note_copied(0).await?;
            clickhouse.create_tables().await
        };
        let outcome = checked.await;
        clickhouse.is_down.store(outcome.is_err(), Ordering::Relaxed);
        outcome
    }

    /// Without ClickHouse, an installation that has counted there would show old figures as today's.
    pub async fn require_its_rollups(&self) -> Result<()> {
        match self.clickhouse().is_none() && self.read().await?.has_folded().await? {
            true => Err(StoreError::InClickHouse),
            false => Ok(()),
        }
    }
}

impl Conn {
    /// Where the rollups are to be read, if not here.
    pub(crate) async fn clickhouse(&mut self) -> Result<Option<Arc<ClickHouse>>> {
        let Some(clickhouse) = self.layout.clickhouse.get().cloned() else { return Ok(None) };
        if clickhouse.is_down.load(Ordering::Relaxed) || !self.is_copied().await? {
            return Err(StoreError::NoFigures);
        }
        Ok(Some(clickhouse))
    }

    /// For figures that might be read from this database alone, and would then pass for current.
    pub async fn require_figures(&mut self) -> Result<()> {
        self.clickhouse().await.map(drop)
    }
}
