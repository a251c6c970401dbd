use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use jiff::Timestamp;
use sqlx::{PgConnection, PgPool, Postgres, Sqlite, SqliteConnection, SqlitePool, Transaction, pool::PoolConnection};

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
    pub(crate) local_feed: Arc<LocalFeed>,
}

/// Redirects have connections of their own, so that no dashboard query can hold them up.
#[derive(Clone)]
pub(crate) enum Pools {
    Sqlite { writer: Writer, general: SqlitePool, redirects: SqlitePool },
    Postgres { general: PgPool, redirects: PgPool },
}

impl Store {
    pub async fn read(&self) -> Result<Conn> {
        Ok(Conn(match &self.pools {
            Pools::Sqlite { general, .. } => Held::SqliteReader(general.acquire().await?),
            Pools::Postgres { general, .. } => Held::PostgresReader(general.acquire().await?),
        }))
    }

    pub async fn read_for_redirects(&self) -> Result<Conn> {
        Ok(Conn(match &self.pools {
            Pools::Sqlite { redirects, .. } => Held::SqliteReader(redirects.acquire().await?),
            Pools::Postgres { redirects, .. } => Held::PostgresReader(redirects.acquire().await?),
        }))
    }

    /// Starts a transaction. On SQLite it holds the only writer, so do nothing slow, and begin no other, until it ends.
    pub async fn begin(&self) -> Result<Tx> {
        Ok(Tx(Conn(match &self.pools {
            Pools::Sqlite { writer, .. } => Held::SqliteWriter(writer.turn().await?),
            Pools::Postgres { general, .. } => Held::PostgresWriter(general.begin().await?),
        })))
    }

    /// Starts a transaction that runs alone among those that take the same lock, on every node.
    pub async fn begin_with(&self, lock: Lock) -> Result<Tx> {
        let mut tx = self.begin().await?;
        tx.lock(lock).await?;
        Ok(tx)
    }

    pub async fn close(&self) {
        match &self.pools {
            Pools::Sqlite { writer, general, redirects } => {
                tokio::join!(general.close(), redirects.close());
                writer.close().await;
            }
            Pools::Postgres { general, redirects } => {
                tokio::join!(general.close(), redirects.close());
            }
        }
    }
}

/// A transaction that needs several takes them in this order.
#[derive(Clone, Copy)]
pub enum Lock {
    Accounts = 1,
    /// Edits of links, and the change feed.
    Changes = 2,
    Rollups = 3,
    Counter = 4,
}

pub struct Conn(Held);

enum Held {
    SqliteReader(PoolConnection<Sqlite>),
    SqliteWriter(Turn),
    PostgresReader(PoolConnection<Postgres>),
    PostgresWriter(Transaction<'static, Postgres>),
}

pub(crate) enum Native<'a> {
    Sqlite(&'a mut SqliteConnection),
    Postgres(&'a mut PgConnection),
}

impl Conn {
    pub(crate) fn native(&mut self) -> Native<'_> {
        match &mut self.0 {
            Held::SqliteReader(conn) => Native::Sqlite(conn),
            Held::SqliteWriter(turn) => Native::Sqlite(turn.connection()),
            Held::PostgresReader(conn) => Native::Postgres(conn),
            Held::PostgresWriter(tx) => Native::Postgres(tx),
        }
    }

    pub(crate) fn is_postgres(&mut self) -> bool {
        matches!(self.native(), Native::Postgres(_))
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
        /// "LWRN", to keep clear of other programs' advisory locks.
        const NAMESPACE: i64 = 0x4c57_524e << 32;
        if self.is_postgres() {
            sql!("SELECT pg_advisory_xact_lock($1)", NAMESPACE + lock as i64).run(self).await?;
        }
        Ok(())
    }

    /// Returns once the writes are on disk.
    pub async fn commit(self) -> Result<()> {
        match self.0.0 {
            Held::SqliteWriter(turn) => turn.commit().await,
            Held::PostgresWriter(tx) => Ok(tx.commit().await?),
            Held::SqliteReader(_) | Held::PostgresReader(_) => Ok(()),
        }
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
