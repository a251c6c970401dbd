//! Where a database is, and how a store is had from it.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{backup::is_empty_file, migrations::SQLITE_MIGRATIONS, postgres, sqlite};
use crate::{
    db::{Result, Store},
    dependencies::Dependencies,
    journal::Journal,
};

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A `postgres://` URL. It may hold a password, so it is never printed.
    Postgres(String),
}

impl Location {
    /// Whether opening it would make a new database. Asking changes nothing.
    pub async fn is_blank(&self) -> Result<bool> {
        match self {
            Self::Sqlite(path) => Ok(is_empty_file(path)),
            Self::Postgres(url) => postgres::is_blank(url).await,
        }
    }

    /// How many opening it would apply, or `None` if it is blank. Asking changes nothing.
    pub async fn migrations_due(&self) -> Result<Option<usize>> {
        let applied = match self {
            _ if self.is_blank().await? => return Ok(None),
            Self::Sqlite(path) => sqlite::last_migration(path).await?,
            Self::Postgres(url) => postgres::last_migration(url).await?,
        };
        Ok(Some(SQLITE_MIGRATIONS.iter().filter(|migration| Some(migration.version) > applied).count()))
    }
}

impl Store {
    /// Connects, creating the database or bringing its schema up to date if need be. A SQLite database is first
    /// copied into `backup_dir`, which is also where the journal is kept.
    pub async fn open(location: &Location, backup_dir: &Path) -> Result<Self> {
        let pools = match location {
            Location::Sqlite(path) => sqlite::open(path, backup_dir).await?,
            Location::Postgres(url) => postgres::open(url).await?,
        };
        let file = match location {
            Location::Sqlite(path) => path.metadata().ok().map(|file| Arc::new((path.clone(), file.ino()))),
            Location::Postgres(_) => None,
        };
        let dependencies = Arc::new(Dependencies::default());
        let store = Self {
            pools,
            replica: None,
            layout: Arc::default(),
            local_feed: Arc::default(),
            disk: Arc::default(),
            journal: Arc::new(Journal::new(backup_dir, &dependencies)),
            file,
            dependencies,
        };
        store.load_partitions().await?;
        store.notice_restore().await?;
        Ok(store)
    }

    /// Adds a streaming replica for redirects to read from. It need not be up.
    pub fn with_replica(self, url: &str) -> Result<Self> {
        Ok(Self { replica: Some(postgres::open_replica(url)?), ..self })
    }
}
