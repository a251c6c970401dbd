//! Backing up, restoring, and what follows a restore.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Subcommand;
use linkwren_domain::{accounts::Actor, text::count};
use linkwren_services::Services;
use linkwren_store::{Location, Store};

use crate::{installation, output::print_line, settings::Settings};

const AFTERMATH: &str = "Links will be screened again, and everyone must sign in again. New aliases are paused until an admin resumes \
                         them, on the System page or with `linkwren recovery end`.";

#[derive(Subcommand)]
pub enum Recovery {
    /// After restoring by other means: repeat later takedowns and deletions, screen links again, end sessions and pause alias claims
    Begin,
    /// Resume alias claims
    End,
    /// Say that the clock is right, after it has leapt or the server has been off for over a week
    ConfirmClock,
}

impl Recovery {
    pub async fn run(self, settings: &Settings, store: &Store, services: &Services) -> Result<()> {
        match self {
            Self::Begin => {
                store.begin_recovery().await?;
                replay_journal(services, &[&settings.operations.backup_dir]).await?;
                print_line(AFTERMATH)
            }
            Self::ConfirmClock => {
                services.system.confirm_clock(&Actor::operator()).await?;
                print_line(format!("The time, {:.0}, is taken to be right.", store.read().await?.now().await?))
            }
            Self::End => services
                .links
                .resume_aliases(&Actor::operator())
                .await
                .map(|()| print_line("Aliases can be claimed again."))?,
        }
    }
}

/// Says what it did on standard error, since standard output may be an export.
pub async fn replay_journal(services: &Services, folders: &[&Path]) -> Result<()> {
    let repeated = services.moderation.replay_journal(folders).await?;
    if repeated > 0 {
        eprintln!("Repeated {} from the journal of takedowns and deletions.", count(repeated, "later change"));
    }
    Ok(())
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
    let is_new = settings.database.is_blank().await?;
    if is_new {
        installation::open(settings).await?.close().await;
        tracing::warn!(
            "there was no database at {}, so this backs up a new, empty one; check `data_dir`",
            database.display()
        );
    }
    let links = linkwren_store::back_up(database, file, settings.operations.disk_floor).await?;
    if links == 0 && !is_new {
        tracing::warn!("the database at {} has no links; check `data_dir`", std::path::absolute(database)?.display());
    }
    print_line(format!("Wrote and verified {}, with {}", file.display(), count(links, "link")))
}

pub async fn restore(settings: &Settings, file: &Path) -> Result<()> {
    let journals = [file.parent().unwrap_or(Path::new("")), &settings.operations.backup_dir];
    // First, while a journal that cannot be read still leaves the restore to be done again.
    if linkwren_services::moderation::standing_entries(&journals)?.is_empty() {
        eprintln!(
            "No journal beside the file or in `backup_dir` lists a takedown or deletion. Repeat any later ones yourself."
        );
    }
    let links = linkwren_store::restore(file, sqlite_file(settings)?).await?;
    let store = Store::open(&settings.database, &settings.operations.backup_dir).await?;
    let replayed = async { replay_journal(&settings.services(store.clone()).await?, &journals).await }.await;
    store.close().await;
    replayed?;
    print_line(format!("Restored {}. {AFTERMATH}", count(links, "link")))
}

pub async fn copy_to_postgres(settings: &Settings, store: &Store, url: String) -> Result<()> {
    let target = Store::open(&Location::Postgres(url), &settings.operations.backup_dir).await?;
    let copied = store.copy_into(&target).await;
    target.close().await;
    copied?.into_iter().try_for_each(|(table, rows)| print_line(format!("{table}: {}", count(rows, "row"))))?;
    print_line("Copied. Set database_url to the Postgres database, and never serve from the SQLite one again.")
}
