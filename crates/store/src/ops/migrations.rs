//! The schema, as paired migrations.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use sqlx::{
    SqlStr,
    migrate::{Migrate, MigrateError, Migration, MigrationType, Migrator},
};

use crate::db::{Result, StoreError};

const PROGRESS_EVERY: Duration = Duration::from_secs(5);
/// It fails on a new database, which has no such table.
pub(super) const LAST_APPLIED: &str = "SELECT MAX(version) FROM _sqlx_migrations";

/// Embeds each pair of files. `sqlx::migrate!` would have both drivers, SQLite and the TLS library compiled a second
/// time, for the compiler's own use.
macro_rules! migrations {
    ($($name:literal,)+) => {
        pub(crate) static SQLITE_MIGRATIONS: LazyLock<Migrator> =
            LazyLock::new(|| migrator(&[$(($name, include_str!(concat!("../../migrations/sqlite/", $name, ".sql")))),+]));
        pub(crate) static POSTGRES_MIGRATIONS: LazyLock<Migrator> =
            LazyLock::new(|| migrator(&[$(($name, include_str!(concat!("../../migrations/postgres/", $name, ".sql")))),+]));
    };
}

// A migration's version is its place in this list. A released one is never edited.
migrations! {
    "0001_links_and_accounts",
    "0002_clicks",
    "0003_moderation",
    "0004_leases",
    "0005_imports",
    "0006_resumable_work",
    "0007_decisions",
    "0008_searchable_tags",
    "0009_domains_and_workspaces",
    "0010_links_that_decide",
    "0011_filters",
    "0012_links_in_print",
    "0013_click_batches",
    "0014_partitions",
    "0015_rate_limits",
    "0016_signing_in",
    "0017_integrations",
    "0018_moving_in",
    "0019_search_index",
    "0020_short_words",
}

fn migrator(files: &[(&str, &'static str)]) -> Migrator {
    let migrations = (1..).zip(files).map(|(version, (name, sql))| {
        let description = name.split('_').skip(1).collect::<Vec<_>>().join(" ");
        Migration::new(version, description.into(), MigrationType::Simple, SqlStr::from_static(sql), false)
    });
    Migrator::with_migrations(migrations.collect())
}

/// Says in the log that a step of an upgrade begins, that it goes on, and how long it took.
pub(super) async fn with_progress<T>(step: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    let (began, mut work) = (Instant::now(), std::pin::pin!(work));
    tracing::info!("upgrading the database: {step}");
    loop {
        match tokio::time::timeout(PROGRESS_EVERY, &mut work).await {
            Ok(done) => return done.inspect(|_| tracing::info!("finished {step} in {:.1?}", began.elapsed())),
            Err(_) => tracing::info!("still at {step} after {} s; it is safe to stop", began.elapsed().as_secs()),
        }
    }
}

/// Each migration is one transaction, so after a kill the next start goes on from the last that was finished.
pub(super) async fn migrate(migrator: &Migrator, connection: &mut impl Migrate, applied: Option<i64>) -> Result<()> {
    let due: Vec<&Migration> = migrator.iter().filter(|next| applied.is_some_and(|last| next.version > last)).collect();
    for (number, migration) in (1..).zip(&due) {
        let step = format!("migration {number} of {} ({})", due.len(), migration.description);
        let run = migrator.run_direct(Some(migration.version), connection, false);
        with_progress(&step, async { run.await.map_err(migration_failed) }).await?;
    }
    migrator.run_direct(None, connection, false).await.map_err(migration_failed)
}

fn migration_failed(error: MigrateError) -> StoreError {
    match error {
        MigrateError::VersionMissing(version) => StoreError::NewerVersion(version),
        error => StoreError::Open(format!("cannot migrate the database: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_is_what_sqlx_reads_from_the_folders() {
        let facts = |m: &Migration| (m.version, m.description.clone(), m.checksum.clone(), m.no_tx);
        for (folder, embedded) in
            [("migrations/sqlite", &SQLITE_MIGRATIONS), ("migrations/postgres", &POSTGRES_MIGRATIONS)]
        {
            let on_disk = sqlx::migrate::resolve_blocking(folder.as_ref()).unwrap();
            let on_disk: Vec<_> = on_disk.iter().map(|(migration, _)| facts(migration)).collect();
            assert_eq!(embedded.iter().map(facts).collect::<Vec<_>>(), on_disk);
        }
    }
}
