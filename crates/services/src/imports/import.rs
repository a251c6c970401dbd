//! An import from start to end: another process reads the file, and the caller takes it a batch at a time.

use std::{collections::VecDeque, fs::File};

use linkwren_domain::{Result, accounts::Actor, ids::UploadId, text::count};
use linkwren_formats::ReadOptions;

use super::{
    Imports,
    batch::{Batch, Importer},
    outcome::{CodeOutcome, ImportSummary, RowOutcome},
    reader::Opened,
    reader_process::ReaderProcess,
};
use crate::access::{Action, Resource, authorize};

pub struct Import<'a> {
    importer: Importer<'a>,
    /// `None` once the file has ended.
    reader: Option<ReaderProcess>,
    screened: VecDeque<Batch>,
    truncated: u64,
    lost_passwords: u64,
    lost_rules: u64,
    pub header: Vec<String>,
    pub summary: ImportSummary,
}

impl Imports {
    /// Reads the file through, and refuses it if it cannot be used as a whole. No link is made yet. They are to go
    /// into the actor's workspace.
    pub async fn open(&self, actor: &Actor, file: File, options: ReadOptions, dry_run: bool) -> Result<Import<'_>> {
        let workspace = actor.workspace.id;
        authorize(actor, Action::ImportLinks, Resource::Workspace(workspace))?;
        actor.workspace.require_open()?;
        let account =
            if let Some(id) = workspace.account() { self.store.read().await?.account(id).await? } else { None };
        let (reader, Opened { kind, notes, shortfall, header, rows, digest }) =
            ReaderProcess::open(&self.config, file, options).await?;
        let default_domain = self.links.domains.current().await?.default_for(workspace).id;
        Ok(Import {
            importer: Importer::new(self, actor, account.as_ref(), digest, default_domain, dry_run),
            reader: Some(reader),
            screened: VecDeque::new(),
            truncated: 0,
            lost_passwords: 0,
            lost_rules: 0,
            header,
            summary: ImportSummary {
                kind,
                notes,
                shortfall,
                rows,
                default_domain: Some(default_domain),
                ..ImportSummary::default()
            },
        })
    }
}

impl Import<'_> {
    /// Each transaction then counts its links on this upload, and the import ends if that is discarded.
    pub(super) fn count_on(&mut self, upload: &UploadId) {
        self.importer.upload = Some(upload.clone());
    }

    /// Call it once the result has been shown or saved. Until all of a file's rows are in, importing it again goes on
    /// from where this run got to. After that it makes new links for the rows that have no code.
    pub async fn conclude(self) -> Result<()> {
        if self.summary.rows_refused > 0 { Ok(()) } else { self.importer.forget_progress().await }
    }

    /// The next rows, whose links are on disk. `None` once there are no more, and every node answers to them all.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<RowOutcome>>> {
        let batch = loop {
            if let Some(batch) = self.screened.pop_front() {
                break batch;
            }
            let Some(reader) = &mut self.reader else { return Ok(None) };
            match reader.next_rows().await? {
                Some(rows) => self.screened.extend(self.importer.prepare(rows).await?),
                None => self.finish().await,
            }
        };
        let outcomes = self.importer.take(batch).await?;
        for outcome in &outcomes {
            let among =
                |wanted: fn(&CodeOutcome) -> bool| outcome.outcomes.iter().filter(|code| wanted(code)).count() as u64;
            let added = among(|outcome| matches!(outcome, CodeOutcome::Added(_)));
            self.summary.rows_done += 1;
            self.summary.rows_already += u64::from(outcome.is_here_already());
            self.summary.links_added += added;
            self.summary.links_already += among(|outcome| matches!(outcome, CodeOutcome::Already(_)));
            self.summary.rows_refused += among(|outcome| matches!(outcome, CodeOutcome::Refused(_))).min(1);
            if let Some(link) = outcome.link.as_ref().filter(|_| added > 0) {
                self.truncated += u64::from(link.truncated);
                self.lost_passwords += u64::from(link.lost_password);
                self.lost_rules += u64::from(link.lost_rules);
            }
        }
        Ok(Some(outcomes))
    }

    async fn finish(&mut self) {
        self.reader = None;
        self.importer.enforce().await;
        let note = format!("The title or the tags of {} had to be cut to fit.", count(self.truncated, "row"));
        self.summary.notes.extend((self.truncated > 0).then_some(note));
        let note = format!(
            "The password of {} cannot be brought along. Such a link comes in disabled: give it a password before you enable it.",
            count(self.lost_passwords, "row")
        );
        self.summary.notes.extend((self.lost_passwords > 0).then_some(note));
        let note = format!(
            "The rules of {} cannot be brought along. Such a link comes in disabled: give it its rules before you enable it.",
            count(self.lost_rules, "row")
        );
        self.summary.notes.extend((self.lost_rules > 0).then_some(note));
        let note = "Some of the links that are here already belong to another workspace, and stay there.";
        self.summary.notes.extend(self.importer.has_met_elsewhere.then(|| note.to_owned()));
        let (rows, main) = (self.importer.rows_of_unknown_domains, self.importer.main_host());
        let note = format!("The domain of {} is not one here, so {main} is used instead.", count(rows, "row"));
        self.summary.notes.extend((rows > 0).then_some(note));
    }
}
