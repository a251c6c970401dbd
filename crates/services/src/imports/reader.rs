//! The far side of an import: reads one file, and writes what it finds as messages. It knows no database.

use std::{
    fs::File,
    io::{self, Write},
    ops::ControlFlow,
    os::fd::AsFd,
};

use jiff::tz::TimeZone;
use linkwren_domain::{Error, Result};
use linkwren_formats::{Named, ReadOptions, Row, Sheet, bundle::Setup};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use crate::files::failed;

/// The hidden command that runs [`read_file`].
pub const READ_FILE: &str = "read-file";
pub(super) const MEMORY_LIMIT_MIB: u64 = 320;
/// Redirects and takedowns come first.
const NICENESS: i32 = 10;
const BATCH_ROWS: usize = 2000;
const BATCH_BYTES: usize = 2 << 20;

/// What the reader is asked to do.
#[derive(Serialize, Deserialize)]
pub(super) struct Assignment {
    pub options: ReadOptions,
    pub zone: String,
    pub cpu_seconds: u64,
}

/// What is known of a file once it has been read through.
#[derive(Serialize, Deserialize)]
pub(super) struct Opened {
    pub kind: String,
    pub is_foreign: bool,
    pub notes: Vec<String>,
    pub shortfall: Option<String>,
    pub header: Vec<String>,
    pub rows: u64,
    pub digest: [u8; 32],
    pub named: Named,
    pub setup: Option<Setup>,
}

/// Each is sent as its length, in four bytes, and then its postcard encoding.
#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Opened(Box<Opened>),
    Rows(Vec<Row>),
    Ended(Result<()>),
}

fn send(output: &mut impl Write, message: &Message) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    output.write_all(&(bytes.len() as u32).to_be_bytes())?;
    output.write_all(&bytes)
}

fn send_rows(file: File, assignment: &Assignment, output: &mut impl Write) -> Result<()> {
    let sheet = Sheet::open(file, &assignment.options, TimeZone::get(&assignment.zone).map_err(failed)?)?;
    let opened = Opened {
        kind: sheet.kind().to_owned(),
        is_foreign: sheet.is_foreign(),
        notes: sheet.notes.clone(),
        shortfall: sheet.shortfall(),
        header: sheet.header().to_vec(),
        rows: sheet.rows,
        digest: sheet.digest,
        named: sheet.named.clone(),
        setup: sheet.setup().cloned(),
    };
    send(output, &Message::Opened(opened.into())).map_err(failed)?;
    let (mut batch, mut bytes) = (Vec::new(), 0);
    sheet.each_row(|row| {
        // Each of its codes becomes a link of its own.
        let copies = row.link.as_ref().map_or(1, |link| link.codes.len().max(1));
        bytes += copies * row.cells.iter().map(|cell| cell.len() + size_of::<String>()).sum::<usize>();
        bytes += row
            .link
            .iter()
            .flat_map(|link| &link.days)
            .map(|day| 100 + day.visitors.len() + day.detail.len())
            .sum::<usize>();
        batch.push(row);
        if batch.len() < BATCH_ROWS && bytes < BATCH_BYTES {
            return ControlFlow::Continue(());
        }
        bytes = 0;
        send(output, &Message::Rows(std::mem::take(&mut batch))).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    })?;
    send(output, &Message::Rows(batch)).map_err(failed)
}

pub(super) fn read(file: File, assignment: &Assignment, mut output: impl Write) -> io::Result<()> {
    let outcome: Result<(), Error> = send_rows(file, assignment, &mut output);
    send(&mut output, &Message::Ended(outcome))
}

/// The whole life of a reader process, whose standard input is the file. The system ends it if it passes a limit.
pub fn read_file(assignment: &str) -> io::Result<()> {
    let assignment: Assignment = serde_json::from_str(assignment)?;
    let limits =
        [(Resource::Data, MEMORY_LIMIT_MIB << 20), (Resource::Cpu, assignment.cpu_seconds), (Resource::Core, 0)];
    for (resource, most) in limits {
        let limit = getrlimit(resource);
        setrlimit(resource, Rlimit { current: Some(limit.current.unwrap_or(most).min(most)), ..limit })?;
    }
    let _ = rustix::process::nice(NICENESS);
    let [input, output] =
        [io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?].map(File::from);
    read(input, &assignment, output)
}
