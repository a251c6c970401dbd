//! One connection to either database.

use std::{sync::Arc, time::Duration};

use sqlx::{PgConnection, PgPool, Postgres, Sqlite, SqliteConnection, pool::PoolConnection};

use super::{error::Result, layout::Layout, writer::Turn};

pub struct Conn {
    pub(super) connection: Connection,
    pub(crate) layout: Arc<Layout>,
}

pub(super) enum Connection {
    SqliteReader(PoolConnection<Sqlite>),
    SqliteWriter(Turn),
    Postgres(Remote),
}

const LONGEST_ROLLBACK: Duration = Duration::from_secs(2);

/// A Postgres connection, which goes back to the pool only if it is known to be idle. The pool would otherwise wait,
/// without a limit, on a server that may have vanished.
pub(super) struct Remote {
    /// `None` only while it is being dropped.
    connection: Option<PoolConnection<Postgres>>,
    awaiting_reply: bool,
    pub in_transaction: bool,
}

impl Remote {
    pub async fn acquire(pool: &PgPool) -> Result<Self> {
        Ok(Self { connection: Some(pool.acquire().await?), awaiting_reply: false, in_transaction: false })
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        if self.awaiting_reply {
            // Closing also rolls back.
            connection.close_on_drop();
        } else if self.in_transaction {
            // A refusal is an everyday event, and must not cost a new connection.
            tokio::spawn(async move {
                let rollback = sqlx::query("ROLLBACK").execute(&mut *connection);
                if !matches!(tokio::time::timeout(LONGEST_ROLLBACK, rollback).await, Ok(Ok(_))) {
                    connection.close_on_drop();
                }
            });
        }
    }
}

pub(crate) enum Native<'a> {
    Sqlite(&'a mut SqliteConnection),
    /// With the flag to raise while a statement is under way.
    Postgres(&'a mut PgConnection, &'a mut bool),
}

impl Conn {
    pub(crate) fn native(&mut self) -> Result<Native<'_>> {
        Ok(match &mut self.connection {
            Connection::SqliteReader(conn) => Native::Sqlite(conn),
            Connection::SqliteWriter(turn) => Native::Sqlite(turn.connection()),
            Connection::Postgres(Remote { connection, awaiting_reply, .. }) => {
                Native::Postgres(connection.as_mut().ok_or(sqlx::Error::PoolClosed)?, awaiting_reply)
            }
        })
    }

    pub(crate) fn is_postgres(&self) -> bool {
        matches!(self.connection, Connection::Postgres(_))
    }
}
