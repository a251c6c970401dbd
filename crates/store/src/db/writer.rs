//! SQLite's one writer, with group commit.
//!
//! Callers take turns on one connection, first come first served. Each turn is a savepoint inside a shared
//! transaction, so one caller's failure undoes only its own work, and one `fsync` covers everyone who was waiting.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use sqlx::{Connection, SqliteConnection};
use tokio::sync::{Mutex, OwnedMutexGuard, mpsc, oneshot};

use super::{
    error::{Result, StoreError},
    row::Row,
};

const MAX_WAITING: usize = 4096;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// A group takes no more members after this, so that its first is not kept waiting.
const LONGEST_GROUP: Duration = Duration::from_millis(10);
/// Nobody writes during a checkpoint. One long one is cheapest, but while callers are waiting for one another, the log is
/// kept to about this many pages.
const SHORT_LOG: i64 = 400;
/// For so long after a caller has had to wait.
const CONTENDED_FOR: Duration = Duration::from_millis(500);

type Receipt = oneshot::Sender<Result<()>>;
type Request = oneshot::Sender<Result<Turn>>;

#[derive(Clone)]
pub(crate) struct Writer {
    requests: mpsc::Sender<Request>,
    stop: mpsc::Sender<()>,
}

pub(crate) struct Turn {
    connection: OwnedMutexGuard<SqliteConnection>,
    /// Dropped unsent, it tells the writer to undo this turn.
    keep: oneshot::Sender<Receipt>,
}

impl Writer {
    pub fn spawn(connection: SqliteConnection) -> Self {
        let (requests, queue) = mpsc::channel(MAX_WAITING);
        let (stop, stopped) = mpsc::channel(1);
        tokio::spawn(serve(Arc::new(Mutex::new(connection)), queue, stopped));
        Self { requests, stop }
    }

    pub async fn turn(&self) -> Result<Turn> {
        let (request, turn) = oneshot::channel();
        self.requests.try_send(request).map_err(|_| StoreError::Busy)?;
        tokio::time::timeout(LONGEST_WAIT, turn).await.ok().and_then(Result::ok).ok_or(StoreError::Busy)?
    }

    pub async fn close(&self) {
        if self.stop.send(()).await.is_ok() {
            self.stop.closed().await;
        }
    }
}

impl Turn {
    pub fn connection(&mut self) -> &mut SqliteConnection {
        &mut self.connection
    }

    pub async fn commit(self) -> Result<()> {
        let (receipt, committed) = oneshot::channel();
        drop(self.connection);
        self.keep.send(receipt).map_err(|_| StoreError::Busy)?;
        committed.await.map_err(|_| StoreError::Busy)?
    }
}

type Shared = Arc<Mutex<SqliteConnection>>;

async fn serve(connection: Shared, mut queue: mpsc::Receiver<Request>, mut stopped: mpsc::Receiver<()>) {
    let (mut had_to_wait, mut contended_until) = (false, Instant::now());
    loop {
        let first = tokio::select! {
            Some(request) = queue.recv() => request,
            _ = stopped.recv() => break,
        };
        if first.is_closed() {
            continue;
        }
        if let Err(error) = execute(&connection, "BEGIN IMMEDIATE").await {
            let _ = first.send(Err(error));
            continue;
        }
        let mut receipts = Vec::new();
        let outcome = run_group(&connection, first, &mut queue, &mut receipts).await;
        if outcome.is_err() {
            // This fails if SQLite has rolled back already, which is as good.
            let _ = execute(&connection, "ROLLBACK").await;
        }
        let others_wait = !queue.is_empty();
        for receipt in receipts {
            let _ = receipt.send(outcome.clone());
        }
        // Whoever waits goes before the checkpoint, unless those who went last had waited too.
        let is_due = Instant::now() < contended_until && (had_to_wait || !others_wait);
        if others_wait {
            contended_until = Instant::now() + CONTENDED_FOR;
        }
        had_to_wait = others_wait;
        if is_due {
            // If it fails, the pages stay safe in the log.
            let _ = keep_log_short(&mut *connection.lock().await).await;
        }
    }
    // The last connection to close folds the write-ahead log into the database file.
    if let Some(connection) = Arc::into_inner(connection) {
        let _ = connection.into_inner().close().await;
    }
}

async fn run_group(
    connection: &Shared,
    first: Request,
    queue: &mut mpsc::Receiver<Request>,
    receipts: &mut Vec<Receipt>,
) -> Result<()> {
    let began = Instant::now();
    let mut next = Some(first);
    while let Some(request) = next {
        // A savepoint copies every page that is changed under it, and the first turn has nobody else's work to spare.
        let is_first = receipts.is_empty();
        if !is_first {
            execute(connection, "SAVEPOINT turn").await?;
        }
        let (keep, kept) = oneshot::channel();
        drop(request.send(Ok(Turn { connection: connection.clone().lock_owned().await, keep })));
        match kept.await {
            Ok(receipt) => receipts.push(receipt),
            Err(_) if is_first => return execute(connection, "ROLLBACK").await,
            Err(_) => execute(connection, "ROLLBACK TO turn").await?,
        }
        if !is_first {
            execute(connection, "RELEASE turn").await?;
        }
        next = if began.elapsed() < LONGEST_GROUP { queue.try_recv().ok() } else { None };
    }
    execute(connection, "COMMIT").await
}

async fn keep_log_short(connection: &mut SqliteConnection) -> Result<()> {
    let pages = Row::Sqlite(sqlx::query("PRAGMA wal_checkpoint(NOOP)").fetch_one(&mut *connection).await?);
    if pages.get::<i64>("log")? - pages.get::<i64>("checkpointed")? > SHORT_LOG {
        sqlx::query("PRAGMA wal_checkpoint(PASSIVE)").execute(connection).await?;
    }
    Ok(())
}

async fn execute(connection: &Shared, statement: &'static str) -> Result<()> {
    sqlx::query(statement).execute(&mut *connection.lock().await).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::{Location, Store, db::sql::sql};

    async fn open(folder: &tempfile::TempDir) -> Store {
        Store::open(&Location::Sqlite(folder.path().join("test.db")), folder.path()).await.unwrap()
    }

    #[tokio::test]
    async fn an_abandoned_turn_undoes_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        let store = open(&folder).await;
        let mut writers = tokio::task::JoinSet::new();
        for number in 0..60 {
            let store = store.clone();
            writers.spawn(async move {
                let mut tx = store.begin().await.unwrap();
                tx.set_option(&number.to_string(), "x").await.unwrap();
                if number % 3 != 0 {
                    tx.commit().await.unwrap();
                }
            });
        }
        writers.join_all().await;
        let mut conn = store.read().await.unwrap();
        for number in 0..60 {
            assert_eq!(conn.option(&number.to_string()).await.unwrap().is_some(), number % 3 != 0);
        }
    }

    #[tokio::test]
    async fn the_log_is_copied_early_only_once_a_caller_has_had_to_wait() {
        let folder = tempfile::tempdir().unwrap();
        let store = open(&folder).await;
        let uncopied = async || {
            // A turn comes after whatever the writer was doing.
            drop(store.begin().await.unwrap());
            let mut conn = store.read().await.unwrap();
            sql!("PRAGMA wal_checkpoint(NOOP)")
                .one(&mut conn, |row| Ok(row.get::<i64>("log")? - row.get::<i64>("checkpointed")?))
                .await
                .unwrap()
        };
        let mut tx = store.begin().await.unwrap();
        tx.set_option("large", &"x".repeat(4 << 20)).await.unwrap();
        tx.commit().await.unwrap();
        assert!(uncopied().await > 1000);

        let slow = store.begin().await.unwrap();
        let waiting = async { store.begin().await.unwrap().commit().await.unwrap() };
        tokio::join!(waiting, async {
            tokio::time::sleep(super::LONGEST_GROUP * 2).await;
            slow.commit().await.unwrap();
        });
        assert_eq!(uncopied().await, 0);
    }

    #[tokio::test]
    async fn every_commit_is_synced_by_a_sqlite_without_the_wal_reset_bug() {
        let folder = tempfile::tempdir().unwrap();
        let store = open(&folder).await;
        let mut tx = store.begin().await.unwrap();
        assert_eq!(sql!("PRAGMA synchronous").number(&mut tx).await.unwrap(), 2);
        assert_eq!(sql!("PRAGMA journal_mode").scalar::<String>(&mut tx).await.unwrap(), "wal");
        let version: String = sql!("SELECT sqlite_version()").scalar(&mut tx).await.unwrap();
        assert!(version.split('.').map(|part| part.parse().unwrap()).collect::<Vec<u32>>() >= vec![3, 51, 3]);
    }
}
