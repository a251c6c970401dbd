//! A file is read in a process of its own, so that running out of memory or time ends only that file.

use std::{
    fs::File,
    os::unix::process::ExitStatusExt,
    process::{Child, Command, Stdio},
};

use linkwren_domain::{Error, ErrorKind, Result, text::count};
use linkwren_formats::{ReadOptions, Row};
use rustix::process::Signal;
use tokio::{io::AsyncReadExt, net::unix::pipe};

use super::reader::{self, Assignment, MEMORY_LIMIT_MIB, Message, Opened, READ_FILE};
use crate::config::Config;
use crate::files::{failed, run_blocking};

/// Of processor time, for any file and for each of its mebibytes. A development build is several times slower.
const BASE_SECONDS: u64 = 10;
const SECONDS_PER_MIB: u64 = if cfg!(debug_assertions) { 40 } else { 4 };
const MAX_MESSAGE: u32 = 64 << 20;
/// Freed memory is unmapped at once. While it is mapped it counts against the limit, and chance would decide what fits.
const ALLOCATOR_OPTIONS: &str = "retain:false,dirty_decay_ms:0,background_thread:false";

/// Dropping it ends the process.
pub(super) struct ReaderProcess {
    messages: pipe::Receiver,
    child: Option<Child>,
    cpu_seconds: u64,
}

impl ReaderProcess {
    /// Returns once the file has been read through.
    pub async fn open(config: &Config, file: File, options: ReadOptions) -> Result<(Self, Opened)> {
        let cpu_seconds = BASE_SECONDS + ((file.metadata().map_err(failed)?.len() * SECONDS_PER_MIB) >> 20);
        let zone = config.time_zone.iana_name().unwrap_or("UTC").to_owned();
        let (assignment, (output, messages)) =
            (Assignment { options, zone, cpu_seconds }, pipe::pipe().map_err(failed)?);
        let output = output.into_blocking_fd().map_err(failed)?;
        let child = match &config.file_reader {
            Some(program) => {
                let mut command = Command::new(program);
                command.args([READ_FILE, &serde_json::to_string(&assignment).map_err(failed)?]);
                command.env("MALLOC_CONF", ALLOCATOR_OPTIONS);
                Some(command.stdin(file).stdout(output).stderr(Stdio::null()).spawn().map_err(failed)?)
            }
            None => {
                tokio::task::spawn_blocking(move || reader::read(file, &assignment, File::from(output)));
                None
            }
        };
        let mut process = Self { messages, child, cpu_seconds };
        match process.receive().await? {
            Message::Opened(opened) => Ok((process, *opened)),
            Message::Ended(Err(refusal)) => Err(refusal),
            _ => Err(failed("its reader skipped the header")),
        }
    }

    /// `None` at the end of the file.
    pub async fn next_rows(&mut self) -> Result<Option<Vec<Row>>> {
        match self.receive().await? {
            Message::Rows(rows) => Ok(Some(rows)),
            Message::Ended(outcome) => outcome.map(|()| None),
            Message::Opened(_) => Err(failed("its reader repeated the header")),
        }
    }

    async fn receive(&mut self) -> Result<Message> {
        let read = async {
            let mut bytes = vec![0; self.messages.read_u32().await?.min(MAX_MESSAGE) as usize];
            self.messages.read_exact(&mut bytes).await.map(|_| bytes)
        };
        match read.await {
            Ok(bytes) => run_blocking(move || postcard::from_bytes(&bytes).map_err(failed)).await,
            Err(_) => Err(self.cause_of_death().await),
        }
    }

    async fn cause_of_death(&mut self) -> Error {
        let Some(mut child) = self.child.take() else { return failed("its reader stopped") };
        let status = match run_blocking(move || child.wait().map_err(failed)).await {
            Ok(status) => status,
            Err(error) => return error,
        };
        let limit = match status.signal().and_then(Signal::from_named_raw) {
            // An allocation that fails aborts the process.
            Some(Signal::ABORT) => format!("{MEMORY_LIMIT_MIB} MiB of memory"),
            Some(Signal::XCPU) => format!("{} of processor time", count(self.cpu_seconds, "second")),
            Some(_) => return Error::unavailable(format!("Reading the file was interrupted ({status}). Try again.")),
            None => return failed(format!("its reader failed ({status})")),
        };
        let advice = "which is the limit for this file. Save it as CSV, or split it";
        Error::new(ErrorKind::TooLarge, format!("This file cannot be read within {limit}, {advice}."))
    }
}

impl Drop for ReaderProcess {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            tokio::task::spawn_blocking(move || child.wait());
        }
    }
}
