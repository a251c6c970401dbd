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
use tokio::{sync::Mutex, time::timeout};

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
const RETRY_AFTER: Duration = Duration::from_secs(5);
/// For each file.
const MAX_WAITING: usize = 1000;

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
    TeamSuspension {
        name: String,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub event: JournalEvent,
}

impl From<JournalEvent> for JournalEntry {
    fn from(event: JournalEvent) -> Self {
        Self { at: Timestamp::now(), reason: None, event }
    }
}

pub(crate) struct Journal {
    folder: PathBuf,
    /// A queue for each file. Writes take their turns in order, and each holds a reference while it waits.
    takedowns: Arc<Mutex<()>>,
    deletions: Arc<Mutex<()>>,
    dependency: Dependency,
}

impl Journal {
    pub fn new(folder: &Path, dependencies: &Arc<Dependencies>) -> Self {
        Self {
            folder: folder.to_owned(),
            takedowns: Arc::default(),
            deletions: Arc::default(),
            dependency: dependencies.register(DependencyKind::Journal, ""),
        }
    }

    /// A failure is reported and tried again, and holds nothing up.
    pub async fn append(self: Arc<Self>, entries: Vec<JournalEntry>) {
        let (deletions, takedowns): (Vec<JournalEntry>, Vec<JournalEntry>) =
            entries.into_iter().partition(|entry| matches!(entry.event, JournalEvent::Deletion { .. }));
        for (name, queue, entries) in [(TAKEDOWNS, &self.takedowns, takedowns), (DELETIONS, &self.deletions, deletions)]
        {
            if entries.is_empty() {
                continue;
            }
            if Arc::strong_count(queue) > MAX_WAITING {
                self.report(Err(io::ErrorKind::TimedOut.into()));
                continue;
            }
            let (journal, turn) = (self.clone(), queue.clone().lock_owned());
            let write = tokio::spawn(async move {
                let _turn = turn.await;
                let attempt = move || journal.report(journal.write(name, &entries));
                while let Ok(false) = tokio::task::spawn_blocking(attempt.clone()).await {
                    tokio::time::sleep(RETRY_AFTER).await;
                }
            });
            let _ = timeout(LONGEST_WAIT, write).await;
        }
    }

    /// Returns whether it is a success.
    fn report(&self, outcome: io::Result<()>) -> bool {
        let outcome = outcome.map_err(|error| format!("cannot write in {}: {error}", self.folder.display()));
        let log = |error: &String| {
            tracing::error!(error, "a takedown or deletion is not in the journal, so a restore would undo it")
        };
        self.dependency.record(outcome).inspect_err(log).is_ok()
    }

    fn write(&self, name: &str, entries: &[JournalEntry]) -> io::Result<()> {
        create_private_dir(&self.folder)?;
        // Commands write here too, beside the server.
        let (folder, path) = (File::open(&self.folder)?, self.folder.join(name));
        folder.lock()?;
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
