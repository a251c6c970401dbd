//! Copies of a SQLite database. Each is verified, and appears under its name only once it is whole and on disk.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::{mpsc, mpsc::RecvTimeoutError},
    thread,
    time::Duration,
};

use sqlx::{ConnectOptions, Connection, SqliteConnection, sqlite::SqliteConnectOptions};

use super::{migrations::SQLITE_MIGRATIONS, recovery::RESTORED};
use crate::{
    db::{Disk, Result, Row, StoreError, tuning},
    files::create_private_dir,
};

/// A tenth of a busy core: little enough not to be felt, and enough to finish.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 10;
const CUT_SHORT: &str = "the backup was cut short";
const SYNC_EVERY: Duration = Duration::from_millis(100);

fn failed(path: &Path, cause: impl std::fmt::Display) -> StoreError {
    StoreError::Open(format!("{}: {cause}", path.display()))
}

async fn connect(path: &Path, options: SqliteConnectOptions) -> Result<SqliteConnection> {
    tuning::stop_counting_memory();
    options.filename(path).disable_statement_logging().connect().await.map_err(|error| failed(path, error))
}

/// Returns the number of links.
async fn verify(path: &Path, connection: &mut SqliteConnection) -> Result<i64> {
    let unsound = |cause: &dyn std::fmt::Display| failed(path, format!("not a sound Linkwren database ({cause})"));
    let verdict: String = sqlx::query_scalar("PRAGMA integrity_check(1)")
        .fetch_one(&mut *connection)
        .await
        .map_err(|error| unsound(&error))?;
    if verdict != "ok" {
        return Err(unsound(&verdict));
    }
    let query =
        sqlx::query("SELECT MAX(version) AS version, (SELECT COUNT(*) FROM links) AS links FROM _sqlx_migrations");
    let row = Row::Sqlite(query.fetch_one(connection).await.map_err(|error| unsound(&error))?);
    let (version, links) = (row.get("version").map_err(|error| unsound(&error))?, row.get("links")?);
    if SQLITE_MIGRATIONS.version_exists(version) { Ok(links) } else { Err(StoreError::NewerVersion(version)) }
}

/// Writes a consistent copy of a database, which may be in use, and returns its number of links. `floor` is the space
/// to leave free where it goes. Where processors are short, all other work comes first.
pub async fn back_up(database: &Path, to: &Path, floor: Option<u64>) -> Result<i64> {
    let (done, outcome) = tokio::sync::oneshot::channel();
    let (runtime, from, file) = (tokio::runtime::Handle::current(), database.to_owned(), to.to_owned());
    let work = move || {
        // On Linux this is a matter of one thread, and of the connections' threads, which it starts.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(NICENESS);
        done.send(runtime.block_on(async {
            copy(&mut connect(&from, SqliteConnectOptions::new().read_only(true)).await?, &file, floor).await
        }))
    };
    thread::Builder::new().spawn(work).map_err(|error| failed(to, error))?;
    outcome.await.map_err(|_| failed(to, CUT_SHORT))?
}

fn beside(database: &Path, ending: &str) -> PathBuf {
    [database.as_os_str(), ending.as_ref()].join(std::ffi::OsStr::new("")).into()
}

/// Whether the file is missing or has no bytes.
pub(super) fn is_empty_file(path: &Path) -> bool {
    path.metadata().map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |file| file.len() == 0)
}

/// Verifies a backup, and only then writes it as the database. Returns its number of links.
pub async fn restore(backup: &Path, database: &Path) -> Result<i64> {
    if !is_empty_file(database) {
        return Err(failed(
            database,
            "there is a database here already. Move it aside, or restore into an empty data folder",
        ));
    }
    // Files copied from a stopped or crashed server may have their last commits in a log beside them.
    let options = SqliteConnectOptions::new().read_only(true).immutable(!beside(backup, "-wal").exists());
    let mut source = connect(backup, options).await?;
    verify(backup, &mut source).await?;
    // The lost database's log must not be applied to this one, and may be the only trace of its last writes.
    for ending in ["", "-wal", "-shm"] {
        let left = beside(database, ending);
        let cleared = match ending == "-wal" && !is_empty_file(&left) {
            true => std::fs::rename(&left, left.with_added_extension("lost")),
            false if left.exists() => std::fs::remove_file(&left),
            false => Ok(()),
        };
        cleared.map_err(|error| failed(&left, error))?;
    }
    copy(&mut source, database, Some(0)).await
}

/// Until the other end of `written` is dropped. Synced all at once, a large file would keep commits from the disk.
fn sync_as_it_grows(file: &File, written: &mpsc::Receiver<()>) -> io::Result<()> {
    while written.recv_timeout(SYNC_EVERY) == Err(RecvTimeoutError::Timeout) {
        file.sync_data()?;
    }
    Ok(())
}

pub(crate) async fn copy(source: &mut SqliteConnection, to: &Path, floor: Option<u64>) -> Result<i64> {
    if to.exists() {
        return Err(failed(to, "this file exists already, and a backup never replaces one"));
    }
    let folder = to.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let disk =
        create_private_dir(folder).and_then(|()| Disk::new(folder, floor)).map_err(|error| failed(folder, error))?;
    let size: i64 = sqlx::query_scalar("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        .fetch_one(&mut *source)
        .await?;
    let needed = size.unsigned_abs() + disk.floor;
    if disk.free() < needed {
        return Err(failed(
            folder,
            format!(
                "too little disk space: {} MiB are free, and {} MiB must be",
                disk.free() >> 20,
                needed.div_ceil(1 << 20)
            ),
        ));
    }

    let draft = to.with_added_extension("partial");
    let _ = std::fs::remove_file(&draft);
    let written = async {
        let file = File::create(&draft).map_err(|error| failed(to, error))?;
        let (writing, written) = mpsc::channel();
        // Not a thread of the runtime's, which would keep this one's niceness.
        let syncing = thread::Builder::new().spawn(move || sync_as_it_grows(&file, &written));
        let syncing = syncing.map_err(|error| failed(to, error))?;
        sqlx::query("VACUUM INTO $1").bind(draft.to_string_lossy().into_owned()).execute(source).await?;
        drop(writing);
        let synced = tokio::task::block_in_place(|| syncing.join());
        synced.map_err(|_| failed(to, CUT_SHORT))?.map_err(|error| failed(to, error))?;
        let mut copy = connect(&draft, SqliteConnectOptions::new()).await?;
        sqlx::query("INSERT OR REPLACE INTO options (name, value) VALUES ($1, 'true')")
            .bind(RESTORED)
            .execute(&mut copy)
            .await?;
        let links = verify(&draft, &mut copy).await?;
        copy.close().await?;
        let publish = || {
            File::open(&draft)?
                .sync_all()
                .and_then(|()| std::fs::rename(&draft, to))
                .and_then(|()| File::open(folder)?.sync_all())
        };
        tokio::task::block_in_place(publish).map_err(|error| failed(to, error))?;
        Ok(links)
    };
    written.await.inspect_err(|_| _ = std::fs::remove_file(&draft))
}
