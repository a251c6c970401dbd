//! One connection to either database.

use sqlx::{PgConnection, PgPool, Postgres, Sqlite, SqliteConnection, pool::PoolConnection};

use super::{error::Result, writer::Turn};

pub struct Conn(pub(super) Connection);

pub(super) enum Connection {
    SqliteReader(PoolConnection<Sqlite>),
    SqliteWriter(Turn),
    Postgres(Remote),
}

/// A Postgres connection, which goes back to the pool only if it is known to be idle. The pool would otherwise wait,
/// without a limit, on a server that may have vanished.
pub(super) struct Remote {
    connection: PoolConnection<Postgres>,
    awaiting_reply: bool,
    pub in_transaction: bool,
}

impl Remote {
    pub async fn acquire(pool: &PgPool) -> Result<Self> {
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
            Connection::SqliteReader(conn) => Native::Sqlite(conn),
            Connection::SqliteWriter(turn) => Native::Sqlite(turn.connection()),
            Connection::Postgres(remote) => Native::Postgres(&mut remote.connection, &mut remote.awaiting_reply),
        }
    }

    pub(crate) fn is_postgres(&mut self) -> bool {
        matches!(self.native(), Native::Postgres(..))
    }
}
