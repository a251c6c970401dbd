//! Takedowns and deletions, written beside the backups as JSON Lines, so that a restore does not undo them.

use std::{
    fs::{File, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::{sync::Semaphore, time::timeout};

use crate::{
    dependencies::{Dependencies, Dependency, DependencyKind},
    files::create_private_dir,
};

/// Two files, so that no number of deletions pushes a takedown out.
const TAKEDOWNS: &str = "takedowns.jsonl";
const DELETIONS: &str = "deletions.jsonl";
/// A file of this size takes the place of the one before it.
const MAX_BYTES: u64 = 16 << 20;
/// A takedown is not kept waiting for the backups' disk.
const LONGEST_WAIT: Duration = Duration::from_millis(300);
const WRITES_AT_ONCE: usize = 16;

/// This is a stored format. It names no destination, which deletion erases.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum JournalEvent {
    /// A moderator's verdict, by its name, or none after a reinstatement.
    Verdict {
        link: i64,
        code: String,
        verdict: Option<linkwren_domain::links::Verdict>,
    },
    Deletion {
        link: i64,
        code: String,
    },
    Suspension {
        email: String,
        suspended: bool,
    },
    BlockRule {
        pattern: String,
        in_force: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JournalEntry {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: JournalEvent,
}

impl From<JournalEvent> for JournalEntry {
    fn from(event: JournalEvent) -> Self {
        Self { at: Timestamp::now(), event }
    }
}

pub(crate) struct Journal {
    folder: PathBuf,
    writes: Arc<Semaphore>,
    dependency: Dependency,
}

impl Journal {
    pub fn new(folder: &Path, dependencies: &Arc<Dependencies>) -> Self {
        Self {
            folder: folder.to_owned(),
            writes: Semaphore::new(WRITES_AT_ONCE).into(),
            dependency: dependencies.register(DependencyKind::Journal, ""),
        }
    }

    /// A failure is reported, and holds nothing up.
    pub async fn append(self: Arc<Self>, entries: Vec<JournalEntry>) {
        if entries.is_empty() {
            return;
        }
        let Ok(Ok(permit)) = timeout(LONGEST_WAIT, self.writes.clone().acquire_owned()).await else {
            return self.report(Err(io::ErrorKind::TimedOut.into()));
        };
        let write = tokio::task::spawn_blocking(move || {
            self.report(self.write(&entries));
            drop(permit);
        });
        let _ = timeout(LONGEST_WAIT, write).await;
    }

    fn report(&self, outcome: io::Result<()>) {
        let outcome = outcome.map_err(|error| format!("cannot write in {}: {error}", self.folder.display()));
        if let Err(error) = self.dependency.record(outcome) {
            tracing::error!(error, "a takedown or deletion is missing from the journal, so a restore would undo it");
        }
    }

    fn write(&self, entries: &[JournalEntry]) -> io::Result<()> {
        create_private_dir(&self.folder)?;
        // Commands write here too, beside the server.
        let folder = File::open(&self.folder)?;
        folder.lock()?;
        let (deletions, takedowns): (Vec<&JournalEntry>, Vec<&JournalEntry>) =
            entries.iter().partition(|entry| matches!(entry.event, JournalEvent::Deletion { .. }));
        for (name, entries) in
            [(TAKEDOWNS, takedowns), (DELETIONS, deletions)].into_iter().filter(|(_, all)| !all.is_empty())
        {
            let path = self.folder.join(name);
            if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
                std::fs::rename(&path, path.with_added_extension("old"))?;
            }
            let mut lines = Vec::new();
            for entry in entries {
                // The break comes first, so that a line which a crash cut short spoils no other.
                lines.push(b'\n');
                serde_json::to_writer(&mut lines, entry)?;
            }
            let mut file = OpenOptions::new().create(true).append(true).open(path)?;
            file.write_all(&lines)?;
            file.sync_data()?;
        }
        folder.sync_all()
    }
}

/// The entries of the journal in a folder, each kind in the order in which it was written. None if there is none.
pub fn read_journal(folder: &Path) -> io::Result<Vec<JournalEntry>> {
    let mut entries = Vec::new();
    let files = [TAKEDOWNS, DELETIONS].map(|name| folder.join(name));
    for path in files.into_iter().flat_map(|path| [path.with_added_extension("old"), path]).filter(|path| path.exists())
    {
        for line in std::fs::read(&path)?.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
            match serde_json::from_slice(line) {
                Ok(entry) => entries.push(entry),
                Err(error) => {
                    tracing::warn!(file = %path.display(), %error, "passing over a damaged line of the journal")
                }
            }
        }
    }
    Ok(entries)
}
