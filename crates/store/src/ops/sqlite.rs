//! Opening a SQLite database.

use std::{
    fs::{File, OpenOptions},
    io,
    os::unix::fs::OpenOptionsExt,
    path::Path,
    time::Duration,
};

use sqlx::{
    ConnectOptions,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use super::{
    backup,
    migrations::{LAST_APPLIED, SQLITE_MIGRATIONS, migrate, with_progress},
};
use crate::{
    db::{LONGEST_ACQUIRE, LONGEST_SLOW_READ, Pools, Result, StoreError, Writer, tuning},
    files::create_private_dir,
};

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// Creates the database file if there is none, and keeps other processes from migrating it at the same time.
fn prepare_file(path: &Path) -> io::Result<File> {
    create_private_dir(path.parent().unwrap_or(Path::new("")))?;
    let private = || OpenOptions::new().write(true).mode(0o600).clone();
    let lock = private().create(true).open(path.with_added_extension("lock"))?;
    lock.lock()?;
    // SQLite gives its write-ahead log the permissions of the database file.
    match private().create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(lock),
    }
}

async fn back_up_before_migrating(
    connection: &mut sqlx::SqliteConnection,
    applied: Option<i64>,
    backup_dir: &Path,
) -> Result<()> {
    if let Some(version) = applied
        && SQLITE_MIGRATIONS.iter().any(|migration| migration.version > version)
    {
        let file = backup_dir.join(format!(
            "before-migration-{}-{}.db",
            version + 1,
            jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ")
        ));
        let copied = with_progress("the backup", backup::copy(connection, &file, Some(0))).await;
        copied.map_err(|error| StoreError::Open(format!("not migrating, as the backup before it failed: {error}")))?;
        tracing::info!(file = %file.display(), "backed the database up before migrating it");
    }
    Ok(())
}

pub(super) async fn open(path: &Path, backup_dir: &Path) -> Result<Pools> {
    let failed = |error: &dyn std::error::Error| StoreError::Open(format!("cannot open {}: {error}", path.display()));
    tuning::stop_counting_memory();
    let _migration_lock = prepare_file(path).map_err(|error| failed(&error))?;
    let options = SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(BUSY_TIMEOUT)
        .row_buffer_size(1024)
        .disable_statement_logging();
    let mut connection = options
        .clone()
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .pragma("fullfsync", "ON")
        // An erased destination must not linger in the file's free space.
        .pragma("secure_delete", "ON")
        .pragma("journal_size_limit", "67108864")
        .pragma("cache_size", "-16384")
        // A page that many commits touch is then copied from the log once.
        .pragma("wal_autocheckpoint", "16000")
        .connect()
        .await
        .map_err(|error| failed(&error))?;
    let applied = sqlx::query_scalar(LAST_APPLIED).fetch_one(&mut connection).await.unwrap_or(None);
    back_up_before_migrating(&mut connection, applied, backup_dir).await?;
    migrate(&SQLITE_MIGRATIONS, &mut connection, applied).await?;
    // For the journals of savepoints and statements. Only now, as a migration may sort a whole table.
    sqlx::query("PRAGMA temp_store = MEMORY").execute(&mut connection).await?;
    tuning::keep_plans(&mut connection).await?;

    let readers = |size: u32, cache_kib: u32, wait: Duration| {
        SqlitePoolOptions::new()
            .max_connections(size)
            .acquire_timeout(wait)
            .test_before_acquire(false)
            .after_connect(|connection, _| Box::pin(tuning::keep_plans(connection)))
            .connect_lazy_with(options.clone().pragma("query_only", "ON").pragma("cache_size", format!("-{cache_kib}")))
    };
    Ok(Pools::Sqlite {
        writer: Writer::spawn(connection),
        general: readers(6, 1024, LONGEST_ACQUIRE),
        slow: readers(4, 2048, LONGEST_SLOW_READ),
        // These read a page once, and what they find is cached further up.
        redirects: readers(6, 256, LONGEST_ACQUIRE),
        feed: readers(1, 256, LONGEST_ACQUIRE),
    })
}

pub(super) async fn last_migration(path: &Path) -> Result<Option<i64>> {
    tuning::stop_counting_memory();
    let read = async {
        let mut connection = SqliteConnectOptions::new().filename(path).busy_timeout(BUSY_TIMEOUT).connect().await?;
        let applied = sqlx::query_scalar(LAST_APPLIED).fetch_one(&mut connection).await?;
        sqlx::Connection::close(connection).await.map(|()| applied)
    };
    read.await.map_err(|error| StoreError::Open(format!("cannot read {}: {error}", path.display())))
}
