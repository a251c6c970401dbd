//! Connecting and migrating.

use std::{
    fs::{File, OpenOptions},
    io,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use sqlx::{
    ConnectOptions, Connection,
    migrate::MigrateError,
    postgres::{PgConnectOptions, PgPoolOptions},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use super::{
    backup,
    files::create_private_dir,
    migrations::{POSTGRES_MIGRATIONS, SQLITE_MIGRATIONS},
};
use crate::db::{Pools, Result, Store, StoreError, Writer, tuning};

const LONGEST_ACQUIRE: Duration = Duration::from_secs(3);
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A `postgres://` URL. It may hold a password, so it is never printed.
    Postgres(String),
}

impl Store {
    /// Connects, creating the database or bringing its schema up to date if need be. A SQLite database is first
    /// copied into `backup_dir`.
    pub async fn open(location: &Location, backup_dir: &Path) -> Result<Self> {
        let pools = match location {
            Location::Sqlite(path) => open_sqlite(path, backup_dir).await?,
            Location::Postgres(url) => open_postgres(url).await?,
        };
        let store = Self { pools, replica: None, local_feed: Default::default(), disk: Default::default() };
        store.notice_restore().await?;
        Ok(store)
    }

    /// Adds a streaming replica for redirects to read from. It need not be up.
    pub fn with_replica(self, url: &str) -> Result<Self> {
        let options: PgConnectOptions =
            url.parse().map_err(|error| StoreError::Open(format!("replica_url is not a Postgres URL: {error}")))?;
        let pool = PgPoolOptions::new().max_connections(4).acquire_timeout(LONGEST_ACQUIRE);
        Ok(Self {
            replica: Some(pool.connect_lazy_with(options.application_name("linkwren").disable_statement_logging())),
            ..self
        })
    }
}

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

async fn back_up_before_migrating(connection: &mut sqlx::SqliteConnection, backup_dir: &Path) -> Result<()> {
    // A new database has no such table.
    let applied = sqlx::query_scalar::<_, Option<i64>>("SELECT MAX(version) FROM _sqlx_migrations")
        .fetch_one(&mut *connection)
        .await;
    if let Ok(Some(version)) = applied
        && SQLITE_MIGRATIONS.iter().any(|migration| migration.version > version)
    {
        let file = backup_dir.join(format!(
            "before-migration-{}-{}.db",
            version + 1,
            jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ")
        ));
        let copied = backup::copy(connection, &file, Some(0)).await;
        copied.map_err(|error| StoreError::Open(format!("not migrating, as the backup before it failed: {error}")))?;
        tracing::info!(file = %file.display(), "backed the database up before migrating it");
    }
    Ok(())
}

async fn open_sqlite(path: &Path, backup_dir: &Path) -> Result<Pools> {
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
    back_up_before_migrating(&mut connection, backup_dir).await?;
    SQLITE_MIGRATIONS.run_direct(None, &mut connection, false).await.map_err(migration_failed)?;
    // For the journals of savepoints and statements. Only now, as a migration may sort a whole table.
    sqlx::query("PRAGMA temp_store = MEMORY").execute(&mut connection).await?;
    tuning::keep_plans(&mut connection).await?;

    let readers = |size: u32, cache_kib: u32| {
        SqlitePoolOptions::new()
            .max_connections(size)
            .acquire_timeout(LONGEST_ACQUIRE)
            .test_before_acquire(false)
            .after_connect(|connection, _| Box::pin(tuning::keep_plans(connection)))
            .connect_lazy_with(options.clone().pragma("query_only", "ON").pragma("cache_size", format!("-{cache_kib}")))
    };
    Ok(Pools::Sqlite {
        writer: Writer::spawn(connection),
        general: readers(8, 2048),
        // These read a page once, and what they find is cached further up.
        redirects: readers(6, 256),
        feed: readers(1, 256),
    })
}

async fn open_postgres(url: &str) -> Result<Pools> {
    let options: PgConnectOptions =
        url.parse().map_err(|error| StoreError::Open(format!("database_url is not a Postgres URL: {error}")))?;
    let options = options.application_name("linkwren").disable_statement_logging();
    let failed = |cause: String| {
        StoreError::Open(format!(
            "cannot connect to Postgres at {}:{}: {cause}",
            options.get_host(),
            options.get_port()
        ))
    };
    let mut connection = tokio::time::timeout(CONNECT_TIMEOUT, options.connect())
        .await
        .map_err(|_| failed("no answer".into()))?
        .map_err(|error| failed(error.to_string()))?;
    POSTGRES_MIGRATIONS.run_direct(None, &mut connection, false).await.map_err(migration_failed)?;
    connection.close().await?;
    let pool = |size: u32| {
        PgPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(LONGEST_ACQUIRE)
            .after_connect(|connection, _| Box::pin(prepare_session(connection)))
            .connect_lazy_with(options.clone())
    };
    Ok(Pools::Postgres { general: pool(16), redirects: pool(6), feed: pool(1) })
}

async fn prepare_session(connection: &mut sqlx::PgConnection) -> sqlx::Result<()> {
    // Whatever the server's defaults: a commit waits for the disk, a lock is not waited for without end, and each
    // statement sees what was committed before it, which is what makes our locks work.
    let settings = "SELECT set_config('lock_timeout', '5s', false),
        set_config('idle_in_transaction_session_timeout', '60s', false),
        set_config('default_transaction_isolation', 'read committed', false),
        CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', false) END";
    sqlx::query(settings).execute(connection).await.map(drop)
}

fn migration_failed(error: MigrateError) -> StoreError {
    match error {
        MigrateError::VersionMissing(version) => StoreError::NewerVersion(version),
        error => StoreError::Open(format!("cannot migrate the database: {error}")),
    }
}
