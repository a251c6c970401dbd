//! An import from start to end: a thread reads the file, and the caller takes it a batch at a time.

use std::{fs::File, ops::ControlFlow};

use linkwren_domain::{Error, Result, accounts::Actor, ids::AccountId, text::count};
use linkwren_formats::{ReadOptions, Row, Sheet};
use tokio::{sync::mpsc, task::JoinHandle};

use super::{
    Imports,
    batch::Importer,
    files::{failed, run_blocking},
    outcome::{CodeOutcome, ImportSummary, RowOutcome},
};
use crate::access::{Action, Resource, authorize};

/// One transaction, which other writers wait for.
const BATCH_ROWS: usize = 2000;
const BATCH_BYTES: usize = 2 << 20;

pub struct Import<'a> {
    importer: Importer<'a>,
    batches: mpsc::Receiver<Vec<Row>>,
    reader: Option<JoinHandle<Result<()>>>,
    truncated: u64,
    pub header: Vec<String>,
    pub summary: ImportSummary,
}

fn read_in_batches(sheet: &Sheet, batches: &mpsc::Sender<Vec<Row>>) -> Result<()> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    sheet.each_row(|row| {
        bytes += row.cells.iter().map(|cell| cell.len() + size_of::<String>()).sum::<usize>();
        batch.push(row);
        if batch.len() < BATCH_ROWS && bytes < BATCH_BYTES {
            return ControlFlow::Continue(());
        }
        bytes = 0;
        batches.blocking_send(std::mem::take(&mut batch)).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    })?;
    let _ = batches.blocking_send(batch);
    Ok(())
}

impl Imports {
    /// Reads the file through, and refuses it if it cannot be used as a whole. No link is made yet.
    pub async fn open(
        &self,
        actor: &Actor,
        owner: AccountId,
        file: File,
        options: ReadOptions,
        dry_run: bool,
    ) -> Result<Import<'_>> {
        authorize(actor, Action::ImportLinks, Resource::Account(owner))?;
        let owner = self.store.read().await?.account(owner).await?;
        let owner = owner.ok_or_else(|| Error::not_found("There is no such account."))?;
        if owner.suspended {
            return Err(Error::conflict(format!("{} is suspended, and can have no new links.", owner.email)));
        }
        let zone = self.config.time_zone.clone();
        // The permit goes with the thread, which carries on even if the caller gives up.
        let permit = self.readers.clone().acquire_owned().await.map_err(failed)?;
        let (sheet, permit) = run_blocking(move || Ok((Sheet::open(file, &options, zone)?, permit))).await?;
        let (kind, notes, header) = (sheet.kind().to_owned(), sheet.notes.clone(), sheet.header().to_vec());
        let summary = ImportSummary { kind, notes, rows: sheet.rows, ..ImportSummary::default() };
        let (sender, batches) = mpsc::channel(2);
        let reader = Some(tokio::task::spawn_blocking(move || {
            let _permit = permit;
            read_in_batches(&sheet, &sender)
        }));
        let importer = Importer::new(self, actor, owner.actor(), dry_run);
        Ok(Import { importer, batches, reader, truncated: 0, header, summary })
    }
}

impl Import<'_> {
    /// The next rows, whose links are on disk. `None` once there are no more, and every node answers to them all.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<RowOutcome>>> {
        let Some(rows) = self.batches.recv().await else { return self.finish().await.map(|()| None) };
        let outcomes = self.importer.take(rows).await?;
        for outcome in &outcomes {
            let among =
                |wanted: fn(&CodeOutcome) -> bool| outcome.outcomes.iter().filter(|code| wanted(code)).count() as u64;
            let added = among(|outcome| matches!(outcome, CodeOutcome::Added(_)));
            self.summary.rows_done += 1;
            self.summary.links_added += added;
            self.summary.links_already += among(|outcome| matches!(outcome, CodeOutcome::Already(_)));
            self.summary.rows_refused += among(|outcome| matches!(outcome, CodeOutcome::Refused(_))).min(1);
            self.truncated += u64::from(added > 0 && outcome.link.as_ref().is_some_and(|link| link.truncated));
        }
        Ok(Some(outcomes))
    }

    async fn finish(&mut self) -> Result<()> {
        let Some(reader) = self.reader.take() else { return Ok(()) };
        self.importer.enforce().await;
        let note = format!("The title or the tags of {} had to be cut to fit.", count(self.truncated, "row"));
        self.summary.notes.extend((self.truncated > 0).then_some(note));
        reader.await.map_err(failed)?
    }
}
