//! The schema, as paired migrations.

use std::sync::LazyLock;

use sqlx::{
    SqlStr,
    migrate::{MigrateError, Migration, MigrationType, Migrator},
};

use crate::db::StoreError;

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
}

fn migrator(files: &[(&str, &'static str)]) -> Migrator {
    let migrations = (1..).zip(files).map(|(version, (name, sql))| {
        let description = name.split('_').skip(1).collect::<Vec<_>>().join(" ");
        Migration::new(version, description.into(), MigrationType::Simple, SqlStr::from_static(sql), false)
    });
    Migrator::with_migrations(migrations.collect())
}

pub(super) fn migration_failed(error: MigrateError) -> StoreError {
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
