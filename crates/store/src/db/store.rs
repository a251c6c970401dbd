//! The pools, and how a connection or a transaction is had from them.

use std::{
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use sqlx::{PgPool, SqlitePool};

use super::{
    conn::{Conn, Connection, Remote},
    disk::{Disk, Space},
    error::Result,
    layout::Layout,
    local_feed::LocalFeed,
    tx::{Lock, Tx},
    writer::Writer,
};
use crate::{db::sql::sql, dependencies::Dependencies, journal::Journal};

pub(crate) const LONGEST_ACQUIRE: Duration = Duration::from_secs(3);
/// For a search or a report.
pub(crate) const LONGEST_SLOW_READ: Duration = Duration::from_secs(10);
/// Steps of SQLite's machine between two looks at the time.
const STEPS_PER_CHECK: i32 = 10_000;

/// A handle on the database. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    pub(crate) pools: Pools,
    pub(crate) replica: Option<PgPool>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) local_feed: Arc<LocalFeed>,
    pub(crate) disk: Arc<OnceLock<Arc<Disk>>>,
    pub(crate) journal: Arc<Journal>,
    /// A SQLite database's path, and its inode when it was opened.
    pub(crate) file: Option<Arc<(PathBuf, u64)>>,
    pub dependencies: Arc<Dependencies>,
}

/// Redirects have connections of their own, so that no dashboard query can hold them up. So has the change feed, so
/// that no flood of redirects can. Searches and reports are kept apart from takedowns and key checks in the same way.
#[derive(Clone)]
pub(crate) enum Pools {
    Sqlite { writer: Writer, general: SqlitePool, slow: SqlitePool, redirects: SqlitePool, feed: SqlitePool },
    Postgres { general: PgPool, slow: PgPool, redirects: PgPool, feed: PgPool },
}

impl Store {
    fn conn(&self, connection: Connection) -> Conn {
        Conn { connection, layout: self.layout.clone() }
    }

    pub async fn read(&self) -> Result<Conn> {
        Ok(self.conn(match &self.pools {
            Pools::Sqlite { general, .. } => Connection::SqliteReader(general.acquire().await?),
            Pools::Postgres { general, .. } => Connection::Postgres(Remote::acquire(general).await?),
        }))
    }

    /// For reads whose cost grows with the data. One that takes too long ends with [`crate::StoreError::TooSlow`].
    pub async fn read_slow(&self) -> Result<Conn> {
        Ok(self.conn(match &self.pools {
            Pools::Sqlite { slow, .. } => {
                let (mut connection, began) = (slow.acquire().await?, Instant::now());
                let has_time = move || began.elapsed() < LONGEST_SLOW_READ;
                connection.lock_handle().await?.set_progress_handler(STEPS_PER_CHECK, has_time);
                Connection::SqliteReader(connection)
            }
            Pools::Postgres { slow, .. } => Connection::Postgres(Remote::acquire(slow).await?),
        }))
    }

    pub async fn read_for_redirects(&self) -> Result<Conn> {
        Ok(self.conn(match &self.pools {
            Pools::Sqlite { redirects, .. } => Connection::SqliteReader(redirects.acquire().await?),
            Pools::Postgres { redirects, .. } => Connection::Postgres(Remote::acquire(redirects).await?),
        }))
    }

    /// Whether the file has been deleted or replaced. SQLite would go on writing to it, and lose it all at the end.
    pub fn has_lost_its_file(&self) -> bool {
        self.file.as_deref().is_some_and(|(path, inode)| !path.metadata().is_ok_and(|file| file.ino() == *inode))
    }

    pub fn has_one_writer(&self) -> bool {
        matches!(self.pools, Pools::Sqlite { .. })
    }

    pub fn has_replica(&self) -> bool {
        self.replica.is_some()
    }

    /// `None` if there is no replica, or it cannot be reached. What it says may be out of date.
    pub async fn read_replica(&self) -> Option<Conn> {
        Some(self.conn(Connection::Postgres(Remote::acquire(self.replica.as_ref()?).await.ok()?)))
    }

    pub async fn read_for_feed(&self) -> Result<Conn> {
        Ok(self.conn(match &self.pools {
            Pools::Sqlite { feed, .. } => Connection::SqliteReader(feed.acquire().await?),
            Pools::Postgres { feed, .. } => Connection::Postgres(Remote::acquire(feed).await?),
        }))
    }

    /// Starts a transaction. On SQLite it holds the only writer, so do nothing slow, and begin no other, until it ends.
    pub async fn begin(&self) -> Result<Tx> {
        match &self.pools {
            Pools::Sqlite { writer, .. } => {
                Ok(Tx::new(self.conn(Connection::SqliteWriter(writer.turn().await?)), &self.journal))
            }
            Pools::Postgres { general, .. } => {
                let mut remote = Remote::acquire(general).await?;
                remote.in_transaction = true;
                let mut tx = Tx::new(self.conn(Connection::Postgres(remote)), &self.journal);
                sql!("BEGIN").run(&mut tx).await?;
                Ok(tx)
            }
        }
    }

    /// Starts a transaction that changes links. One that touches `many` keeps click counting out too, which updates
    /// the same rows in another order.
    pub async fn begin_change(&self, many: bool) -> Result<Tx> {
        let mut tx = self.begin_with(Lock::Changes).await?;
        if many {
            tx.lock(Lock::Rollups).await?;
        }
        Ok(tx)
    }

    /// Starts a transaction that runs alone among those that take the same lock, on every node.
    pub async fn begin_with(&self, lock: Lock) -> Result<Tx> {
        let mut tx = self.begin().await?;
        tx.lock(lock).await?;
        Ok(tx)
    }

    pub async fn close(&self) {
        match &self.pools {
            Pools::Sqlite { writer, general, slow, redirects, feed } => {
                tokio::join!(general.close(), slow.close(), redirects.close(), feed.close());
                writer.close().await;
            }
            Pools::Postgres { general, slow, redirects, feed } => {
                tokio::join!(general.close(), slow.close(), redirects.close(), feed.close());
            }
        }
    }
}

impl Store {
    pub fn watch_disk(&self, disk: Arc<Disk>) {
        let _ = self.disk.set(disk);
    }

    /// On the data folder's disk.
    pub fn local_space(&self) -> Space {
        self.disk.get().map_or(Space::Ample, |disk| disk.space())
    }

    /// On the database's disk, as far as this process can know.
    pub fn database_space(&self) -> Space {
        if matches!(self.pools, Pools::Sqlite { .. }) { self.local_space() } else { Space::Ample }
    }
}
