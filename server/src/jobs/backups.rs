//! Scheduled backups of a SQLite database, and their retention.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use jiff::Timestamp;
use linkwren_store::Dependency;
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
    /// When this process last made one. It is locked while one is under way.
    made: Mutex<Option<Instant>>,
    dependency: Dependency,
}

/// The files of ours with this ending, with the time in their names, oldest first. Any other file is left alone.
fn scheduled(folder: &Path, ending: &str) -> Vec<(Timestamp, PathBuf)> {
    let ours = |entry: std::fs::DirEntry| {
        let time = entry.file_name().to_str()?.strip_prefix(PREFIX)?.strip_suffix(ending)?.parse().ok()?;
        Some((time, entry.path()))
    };
    let mut files: Vec<(Timestamp, PathBuf)> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(ours).collect();
    files.sort();
    files
}

/// One from the future was made by another clock than this, and comes second.
pub fn newest(folder: &Path) -> Option<PathBuf> {
    let now = Timestamp::now();
    scheduled(folder, ".db").into_iter().max_by_key(|(made, _)| (*made <= now, *made)).map(|(_, file)| file)
}

/// Of the one that is nearest to now, since the clock may have been set back.
pub fn age_of_newest(folder: &Path) -> Option<Duration> {
    scheduled(folder, ".db").iter().map(|(made, _)| made.duration_until(Timestamp::now()).unsigned_abs()).min()
}

pub fn start(database: &Path, settings: &OperationSettings, dependency: Dependency, jobs: &Jobs) {
    let (folder, every, kept, floor) =
        (settings.backup_dir.clone(), settings.backup_every, settings.backups_kept, settings.disk_floor);
    let schedule = Schedule {
        database: database.to_owned(),
        folder,
        every,
        kept,
        floor,
        started: Instant::now(),
        made: Mutex::default(),
        dependency,
    };
    jobs.scheduled("backup", every.min(CHECK_EVERY), &Arc::new(schedule), Schedule::run);
}

impl Schedule {
    /// As a task of its own: a job can be dropped at any point, but the copying would go on.
    async fn run(self: Arc<Self>) -> Result<()> {
        tokio::spawn(async move { self.dependency.record(self.back_up_if_due().await) }).await?
    }

    async fn back_up_if_due(&self) -> Result<()> {
        let mut made = self.made.lock().await;
        let is_due = match *made {
            // By the time that has really gone by, so that no clock can hurry them.
            Some(made) => made.elapsed() >= self.every,
            // By the files, so that restarts neither skip nor repeat one. A clock set back makes those look new.
            None => {
                let running = self.started.elapsed();
                running >= self.every
                    || (running >= FIRST_AFTER && age_of_newest(&self.folder).is_none_or(|age| age >= self.every))
            }
        };
        if !is_due {
            return Ok(());
        }
        scheduled(&self.folder, ".db.partial").iter().try_for_each(|(_, file)| std::fs::remove_file(file))?;
        let (began, now) = (Instant::now(), Timestamp::now());
        let file = self.folder.join(format!("{PREFIX}{}.db", now.strftime("%Y%m%dT%H%M%SZ")));
        let links = linkwren_store::back_up(&self.database, &file, self.floor).await?;
        *made = Some(began);
        tracing::info!(file = %file.display(), links, "made a backup");
        // Only now that there is a new one.
        Ok(surplus(&scheduled(&self.folder, ".db"), now, self.kept).try_for_each(std::fs::remove_file)?)
    }
}

/// Those from the future are counted apart, so that neither of two clocks pushes out what the other made.
fn surplus(files: &[(Timestamp, PathBuf)], now: Timestamp, kept: usize) -> impl Iterator<Item = &PathBuf> {
    let (past, future) = files.split_at(files.partition_point(|(made, _)| *made <= now));
    past.iter().rev().skip(kept).chain(future.iter().rev().skip(kept)).map(|(_, file)| file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_the_clock_is_set_back_new_backups_and_old_ones_are_both_kept() {
        let at = |second: i64| (Timestamp::from_second(second).unwrap(), PathBuf::from(second.to_string()));
        let files = [1, 2, 3, 100, 101].map(at);
        assert_eq!(surplus(&files, at(3).0, 2).collect::<Vec<_>>(), [Path::new("1")]);
    }
}
