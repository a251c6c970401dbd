//! Scheduled backups of a SQLite database, and their retention.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::Mutex;

use super::runner::Jobs;
use crate::settings::OperationSettings;

const PREFIX: &str = "linkwren-";
const CHECK_EVERY: Duration = Duration::from_secs(60);
/// A start is left in peace for this long, while its caches fill.
const FIRST_AFTER: Duration = Duration::from_secs(300);

struct Schedule {
    database: PathBuf,
    folder: PathBuf,
    every: Duration,
    kept: usize,
    floor: Option<u64>,
    started: Instant,
    under_way: Mutex<()>,
}

/// The files of ours with this ending, oldest first. Any other file in the folder is left alone.
fn scheduled(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let is_ours = |name: &str| {
        name.strip_prefix(PREFIX)
            .and_then(|rest| rest.strip_suffix(ending))
            .is_some_and(|time| time.parse::<Timestamp>().is_ok())
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> =
        entries.filter(|entry| entry.file_name().to_str().is_some_and(is_ours)).map(|entry| entry.path()).collect();
    files.sort();
    files
}

pub fn age_of_newest(folder: &Path) -> Option<Duration> {
    scheduled(folder, ".db").last()?.metadata().ok()?.modified().ok()?.elapsed().ok()
}

pub fn start(database: &Path, settings: &OperationSettings, jobs: &Jobs) {
    let (folder, every, kept, floor) =
        (settings.backup_dir.clone(), settings.backup_every, settings.backups_kept, settings.disk_floor);
    let schedule = Schedule {
        database: database.to_owned(),
        folder,
        every,
        kept,
        floor,
        started: Instant::now(),
        under_way: Mutex::default(),
    };
    jobs.scheduled("backup", every.min(CHECK_EVERY), &Arc::new(schedule), Schedule::run);
}

impl Schedule {
    /// As a task of its own: a job can be dropped at any point, but the copying would go on.
    async fn run(self: Arc<Self>) -> Result<()> {
        tokio::spawn(async move { self.back_up_if_due().await }).await?
    }

    async fn back_up_if_due(&self) -> Result<()> {
        let Ok(_alone) = self.under_way.try_lock() else { return Ok(()) };
        // By the files' own age, so that restarts neither skip nor repeat one.
        if self.started.elapsed() < self.every.min(FIRST_AFTER)
            || age_of_newest(&self.folder).is_some_and(|age| age < self.every)
        {
            return Ok(());
        }
        scheduled(&self.folder, ".db.partial").iter().try_for_each(std::fs::remove_file)?;
        let file = self.folder.join(format!("{PREFIX}{}.db", Timestamp::now().strftime("%Y%m%dT%H%M%SZ")));
        let links = linkwren_store::back_up(&self.database, &file, self.floor).await?;
        tracing::info!(file = %file.display(), links, "made a backup");
        // Only now that there is a new one.
        Ok(scheduled(&self.folder, ".db").iter().rev().skip(self.kept).try_for_each(std::fs::remove_file)?)
    }
}
