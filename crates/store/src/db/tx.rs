//! Transactions, and the locks that order them.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use super::{
    conn::{Conn, Connection},
    error::Result,
};
use crate::{
    db::sql::sql,
    journal::{Journal, JournalEntry},
};

/// A transaction that needs several takes them in this order.
#[derive(Clone, Copy)]
pub enum Lock {
    Accounts = 1,
    /// An import holds it alone. Claims of aliases share it.
    Codes = 5,
    /// Those who make links share it. A sweep for new list entries takes it alone, to wait for them.
    NewLinks = 6,
    /// Edits of links, and the change feed.
    Changes = 2,
    Rollups = 3,
    Counter = 4,
    /// Changes to webhooks, and to deliveries that are there already.
    Deliveries = 7,
}

/// A transaction. Dropping it rolls it back.
pub struct Tx {
    conn: Conn,
    journal: Arc<Journal>,
    /// For the journal, once they are committed.
    pub(crate) entries: Vec<JournalEntry>,
    /// Whether it has left something for the partitions.
    pub(crate) has_unplaced: bool,
}

impl Tx {
    pub(super) fn new(conn: Conn, journal: &Arc<Journal>) -> Self {
        Self { conn, journal: journal.clone(), entries: Vec::new(), has_unplaced: false }
    }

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
        match self.conn.connection {
            Connection::SqliteWriter(turn) => turn.commit().await?,
            Connection::Postgres(mut remote) => remote.in_transaction = false,
            Connection::SqliteReader(_) => {}
        }
        if let Some(partitions) = self.conn.layout.partitions.get().filter(|_| self.has_unplaced) {
            partitions.wake_movers();
        }
        self.journal.append(self.entries).await;
        Ok(())
    }
}

impl Deref for Tx {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.conn
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.conn
    }
}
