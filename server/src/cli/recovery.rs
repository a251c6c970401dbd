//! Backing up, restoring, and what follows a restore.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Subcommand;
use linkwren_domain::{accounts::Actor, text::count};
use linkwren_services::Services;
use linkwren_store::{Location, Store};

use crate::{output::print_line, settings::Settings};

const AFTERMATH: &str = "Links will be screened again, and everyone must sign in again. New aliases are paused until an admin resumes \
                         them, on the System page or with `linkwren recovery end`.";

#[derive(Subcommand)]
pub enum Recovery {
    /// After restoring by other means: screen links again, end sessions and pause alias claims
    Begin,
    /// Resume alias claims
    End,
}

impl Recovery {
    pub async fn run(self, store: &Store, services: &Services) -> Result<()> {
        match self {
            Self::Begin => store.begin_recovery().await.map(|()| print_line(AFTERMATH))?,
            Self::End => services
                .links
                .resume_aliases(&Actor::operator())
                .await
                .map(|()| print_line("Aliases can be claimed again."))?,
        }
    }
}

fn sqlite_file(settings: &Settings) -> Result<&Path> {
    match &settings.database {
        Location::Sqlite(path) => Ok(path),
        Location::Postgres(_) => bail!(
            "this installation is on Postgres, which has its own tools: pg_dump and pg_restore, or pg_basebackup with WAL \
             archiving. After a restore, run `linkwren recovery begin` before serving"
        ),
    }
}

pub async fn back_up(settings: &Settings, file: &Path) -> Result<()> {
    // One that exists is not opened as a store, which would migrate it under an older server.
    let database = sqlite_file(settings)?;
    if !database.exists() {
        tracing::warn!(
            "there was no database at {}, so this backs up a new, empty one; check `data_dir`",
            database.display()
        );
        Store::open(&settings.database, &settings.operations.backup_dir).await?.close().await;
    }
    let links = linkwren_store::back_up(database, file, settings.operations.disk_floor).await?;
    print_line(format!("Wrote and verified {}, with {}", file.display(), count(links, "link")))
}

pub async fn restore(settings: &Settings, file: &Path) -> Result<()> {
    let links = linkwren_store::restore(file, sqlite_file(settings)?).await?;
    print_line(format!("Restored {}. {AFTERMATH}", count(links, "link")))
}

pub async fn copy_to_postgres(settings: &Settings, store: &Store, url: String) -> Result<()> {
    let target = Store::open(&Location::Postgres(url), &settings.operations.backup_dir).await?;
    let copied = store.copy_into(&target).await;
    target.close().await;
    copied?.into_iter().try_for_each(|(table, rows)| print_line(format!("{table}: {}", count(rows, "row"))))?;
    print_line("Copied. Set database_url to the Postgres database, and never serve from the SQLite one again.")
}
