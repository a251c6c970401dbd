use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use jiff::Timestamp;
use sqlx::{PgConnection, PgPool, Postgres, Sqlite, SqliteConnection, SqlitePool, pool::PoolConnection};

use crate::{
    Result,
    feed::LocalFeed,
    sql::{self, sql},
    writer::{Turn, Writer},
};

/// A handle on the database. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    pub(crate) pools: Pools,
    pub(crate) replica: Option<PgPool>,
    pub(crate) local_feed: Arc<LocalFeed>,
    pub(crate) disk: Arc<std::sync::OnceLock<Arc<crate::Disk>>>,
}

/// Redirects have connections of their own, so that no dashboard query can hold them up. So has the change feed, so
/// that no flood of redirects can.
#[derive(Clone)]
pub(crate) enum Pools {
    Sqlite { writer: Writer, general: SqlitePool, redirects: SqlitePool, feed: SqlitePool },
    Postgres { general: PgPool, redirects: PgPool, feed: PgPool },
}

impl Store {
    pub async fn read(&self) -> Result<Conn> {
        Ok(Conn(match &self.pools {
            Pools::Sqlite { general, .. } => Held::SqliteReader(general.acquire().await?),
            Pools::Postgres { general, .. } => Held::Postgres(Remote::from(general).await?),
        }))
    }

    pub async fn read_for_redirects(&self) -> Result<Conn> {
        Ok(Conn(match &self.pools {
            Pools::Sqlite { redirects, .. } => Held::SqliteReader(redirects.acquire().await?),
            Pools::Postgres { redirects, .. } => Held::Postgres(Remote::from(redirects).await?),
        }))
    }

    pub fn has_replica(&self) -> bool {
        self.replica.is_some()
    }

    /// `None` if there is no replica, or it cannot be reached. What it says may be out of date.
    pub async fn read_replica(&self) -> Option<Conn> {
        Some(Conn(Held::Postgres(Remote::from(self.replica.as_ref()?).await.ok()?)))
    }

    pub async fn read_for_feed(&self) -> Result<Conn> {
        Ok(Conn(match &self.pools {
            Pools::Sqlite { feed, .. } => Held::SqliteReader(feed.acquire().await?),
            Pools::Postgres { feed, .. } => Held::Postgres(Remote::from(feed).await?),
        }))
    }

    /// Starts a transaction. On SQLite it holds the only writer, so do nothing slow, and begin no other, until it ends.
    pub async fn begin(&self) -> Result<Tx> {
        match &self.pools {
            Pools::Sqlite { writer, .. } => Ok(Tx(Conn(Held::SqliteWriter(writer.turn().await?)))),
            Pools::Postgres { general, .. } => {
                let mut remote = Remote::from(general).await?;
                remote.in_transaction = true;
                let mut tx = Tx(Conn(Held::Postgres(remote)));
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
            Pools::Sqlite { writer, general, redirects, feed } => {
                tokio::join!(general.close(), redirects.close(), feed.close());
                writer.close().await;
            }
            Pools::Postgres { general, redirects, feed } => {
                tokio::join!(general.close(), redirects.close(), feed.close());
            }
        }
    }
}

/// A transaction that needs several takes them in this order.
#[derive(Clone, Copy)]
pub enum Lock {
    Accounts = 1,
    /// An import holds it alone. Claims of aliases share it.
    Codes = 5,
    /// Those who make links share it. A suspension takes it alone, to wait for them.
    NewLinks = 6,
    /// Edits of links, and the change feed.
    Changes = 2,
    Rollups = 3,
    Counter = 4,
}

pub struct Conn(Held);

enum Held {
    SqliteReader(PoolConnection<Sqlite>),
    SqliteWriter(Turn),
    Postgres(Remote),
}

/// A Postgres connection, which goes back to the pool only if it is known to be idle. The pool would otherwise wait,
/// without a limit, on a server that may have vanished.
struct Remote {
    connection: PoolConnection<Postgres>,
    awaiting_reply: bool,
    in_transaction: bool,
}

impl Remote {
    async fn from(pool: &PgPool) -> Result<Self> {
        Ok(Self { connection: pool.acquire().await?, awaiting_reply: false, in_transaction: false })
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        if self.awaiting_reply || self.in_transaction {
            // Closing also rolls back.
            self.connection.close_on_drop();
        }
    }
}

pub(crate) enum Native<'a> {
    Sqlite(&'a mut SqliteConnection),
    /// With the flag to raise while a statement is under way.
    Postgres(&'a mut PgConnection, &'a mut bool),
}

impl Conn {
    pub(crate) fn native(&mut self) -> Native<'_> {
        match &mut self.0 {
            Held::SqliteReader(conn) => Native::Sqlite(conn),
            Held::SqliteWriter(turn) => Native::Sqlite(turn.connection()),
            Held::Postgres(remote) => Native::Postgres(&mut remote.connection, &mut remote.awaiting_reply),
        }
    }

    pub(crate) fn is_postgres(&mut self) -> bool {
        matches!(self.native(), Native::Postgres(..))
    }

    /// The database's clock, which all nodes share.
    pub async fn now(&mut self) -> Result<Timestamp> {
        if !self.is_postgres() {
            return Ok(Timestamp::now());
        }
        sql::timestamp(sql!("SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)").number(self).await?)
    }

    /// A number that changes when the database server restarts or another takes its place.
    pub async fn incarnation(&mut self) -> Result<i64> {
        if !self.is_postgres() {
            return Ok(0);
        }
        sql!("SELECT CAST(EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 1000000 AS BIGINT)").number(self).await
    }
}

/// A transaction. Dropping it rolls it back.
pub struct Tx(Conn);

impl Tx {
    /// Holds `lock` until the transaction ends. SQLite's one writer needs none.
    pub async fn lock(&mut self, lock: Lock) -> Result<()> {
        self.advise("SELECT pg_advisory_xact_lock($1)", lock).await
    }

    /// Like [`Self::lock`], but beside others who share it.
    pub async fn share_lock(&mut self, lock: Lock) -> Result<()> {
        self.advise("SELECT pg_advisory_xact_lock_shared($1)", lock).await
    }

    async fn advise(&mut self, statement: &'static str, lock: Lock) -> Result<()> {
        /// "LWRN", to keep clear of other programs' advisory locks.
        const NAMESPACE: i64 = 0x4c57_524e << 32;
        if self.is_postgres() {
            sql!(statement, NAMESPACE + lock as i64).run(self).await?;
        }
        Ok(())
    }

    /// Returns once the writes are on disk.
    pub async fn commit(mut self) -> Result<()> {
        if self.is_postgres() {
            sql!("COMMIT").run(&mut self).await?;
        }
        match self.0.0 {
            Held::SqliteWriter(turn) => return turn.commit().await,
            Held::Postgres(ref mut remote) => remote.in_transaction = false,
            Held::SqliteReader(_) => {}
        }
        Ok(())
    }
}

impl Deref for Tx {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.0
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.0
    }
}
