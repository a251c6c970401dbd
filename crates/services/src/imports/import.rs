//! An import from start to end: another process reads the file, and the caller takes it a batch at a time.

use std::{collections::VecDeque, fs::File};

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::{UploadId, WorkspaceId},
    imports::ImportStage,
    text::{fold, grouped},
};
use linkwren_formats::{Named, ReadOptions, bundle::Setup};
use linkwren_store::ImportFile;

use super::{
    Imports,
    additions::Additions,
    batch::{Batch, Importer},
    outcome::{ImportSummary, RowOutcome},
    owners::Owners,
    reader::Opened,
    reader_process::ReaderProcess,
    terms::{Choices, Terms},
};
use crate::access::{Action, Resource, authorize, can};

/// After so many, the database's statistics are out of date.
const MANY_LINKS: u64 = 10_000;
const MAX_NAME: usize = 200;

#[derive(Clone, Default)]
pub struct ImportRequest {
    /// By which it is found again.
    pub name: String,
    pub options: ReadOptions,
    pub choices: Choices,
    pub dry_run: bool,
}

pub struct Import<'a> {
    importer: Importer<'a>,
    /// `None` once the file has ended.
    reader: Option<ReaderProcess>,
    screened: VecDeque<Batch>,
    /// What was read while the last batch was written.
    ahead: Option<Result<Option<Vec<Batch>>>>,
    pub header: Vec<String>,
    pub summary: ImportSummary,
}

pub(super) fn shown_name(name: &str) -> String {
    name.chars().filter(|c| !c.is_control()).take(MAX_NAME).collect()
}

impl Imports {
    /// Reads the file through, refuses it if it cannot be used as a whole, and adds the domains and owners that it is
    /// to. No link is made yet. They go into the actor's workspace, unless they keep their owners.
    pub async fn open(&self, actor: &Actor, file: File, request: ImportRequest) -> Result<Import<'_>> {
        let (workspace, ImportRequest { name, options, mut choices, dry_run }) = (actor.workspace.id, request);
        authorize(actor, Action::ImportLinks, Resource::Workspace(workspace))?;
        if workspace != WorkspaceId::ALL {
            actor.workspace.require_open()?;
        }
        let account =
            if let Some(id) = workspace.account() { self.store.read().await?.account(id).await? } else { None };
        let (reader, Opened { kind, is_foreign, notes, shortfall, header, rows, digest, named, setup }) =
            ReaderProcess::open(&self.config, file, options).await?;
        choices.add_missing |= setup.is_some();
        choices.keep_owners |= workspace == WorkspaceId::ALL || setup.as_ref().is_some_and(Setup::is_own);
        let is_admin = can(actor, Action::ImportWithoutLimits, Resource::Site);
        if (choices.add_missing || choices.keep_owners) && !is_admin {
            return Err(Error::forbidden("Only an admin can import a whole installation, its domains or its owners."));
        }
        if workspace == WorkspaceId::ALL && named.workspaces.is_empty() && !setup.as_ref().is_some_and(Setup::is_own) {
            return Err(Error::invalid("owner", "This file does not say whose its links are."));
        }
        let default_domain = self.links.domains.current().await?.default_for(workspace).id;
        let mut summary = ImportSummary {
            kind,
            notes,
            shortfall,
            rows,
            default_domain: Some(default_domain),
            ..ImportSummary::default()
        };
        summary.names_other_owners = is_admin
            && !choices.keep_owners
            && named.workspaces.iter().any(|it| fold(it) != fold(&actor.workspace.name));
        let mut terms = Terms {
            file: ImportFile { owner: workspace, digest },
            name: shown_name(&name),
            choices,
            dry_run,
            default_domain,
            new_hosts: Vec::new(),
            owners: None,
            source: setup.as_ref().map(|setup| setup.head.source.clone()),
            is_foreign,
            earlier: None,
        };
        if is_admin {
            let founder = account.as_ref().map(|it| &it.email).or((actor.id.0 > 0).then_some(&actor.name));
            self.make_room(actor, (&setup.unwrap_or_default(), &named), founder, &mut terms, &mut summary).await?;
        }
        self.recognise(&mut terms, &mut summary).await?;
        Ok(Import {
            importer: Importer::new(self, actor, account.as_ref(), terms),
            reader: Some(reader),
            screened: VecDeque::new(),
            ahead: None,
            header,
            summary,
        })
    }

    /// Adds the domains and owners that are missing, or else says which they are.
    async fn make_room(
        &self,
        actor: &Actor,
        (setup, named): (&Setup, &Named),
        founder: Option<&String>,
        terms: &mut Terms,
        summary: &mut ImportSummary,
    ) -> Result<()> {
        let (Choices { keep_owners, add_missing, .. }, mut additions) = (terms.choices, Additions::default());
        let domains = self.links.domains.current().await?;
        additions.find_domains(&domains, setup, named);
        summary.notes.extend(additions.redirects_passed_over(&domains, setup));
        summary.notes.extend(self.drop_unusable_redirects(actor, &mut additions).await?);
        if keep_owners {
            if named.workspaces.len().max(named.creators.len()) > Named::MOST {
                let most = grouped(Named::MOST as u64);
                return Err(Error::conflict(format!("A file can name at most {most} owners. Split it.")));
            }
            additions.find_owners(&mut self.store.read().await?, (setup, named), founder.map(String::as_str)).await?;
        }
        let mut promised = Vec::new();
        match add_missing {
            true if terms.dry_run => (terms.new_hosts, promised) = (additions.hosts(), additions.workspaces()),
            true => self.add_missing(actor, &additions, setup).await?,
            false => summary.missing = additions.describe(),
        }
        if let Some(added) = additions.describe().filter(|_| add_missing) {
            let ways_in = " Accounts come without passwords. Their people get in by single sign-on or a reset link.";
            let verb = if terms.dry_run { "would add" } else { "has added" };
            summary
                .notes
                .push(format!("The import {verb} {added}.{}", if additions.has_people() { ways_in } else { "" }));
            summary.has_additions = true;
        }
        let zone = self.config.time_zone.iana_name().unwrap_or("UTC");
        if setup.is_own() && setup.head.time_zone != zone {
            let theirs = &setup.head.time_zone;
            summary.notes.push(format!("Its days were cut in {theirs:.60}, and stay so. Here they are cut in {zone}."));
        }
        if keep_owners {
            let owners = Owners::load(&mut self.store.read().await?, (setup, named), promised).await?;
            let note = |name| {
                format!("The links of those who are suspended there and not here, such as {name}, come in taken down.")
            };
            summary.notes.extend(owners.reinstated().map(note));
            terms.owners = Some(owners);
        }
        Ok(())
    }

    /// Another run of a file goes on under the first one's record, so that one undo covers both.
    async fn recognise(&self, terms: &mut Terms, summary: &mut ImportSummary) -> Result<()> {
        let Some(earlier) = self.store.read().await?.latest_import_of(&terms.file).await? else { return Ok(()) };
        terms.choices.again &= earlier.stage != ImportStage::Adding;
        if terms.choices.again {
            return Ok(if terms.dry_run { Ok(()) } else { self.store.forget_imported_rows(&terms.file).await }?);
        }
        let (name, day) = (&earlier.name, self.config.time_zone.to_datetime(earlier.made_at).date());
        summary.notes.push(match earlier.stage {
            ImportStage::Adding => format!("An import of this file began on {day}. This one goes on from there."),
            _ if earlier.is_undone() && !terms.choices.update => format!(
                "This file was imported on {day}, as {name}, and that was undone. Its links stay disabled until import {} is redone.",
                earlier.id
            ),
            _ => format!("This file was imported on {day}, as {name}. None of its rows is added twice."),
        });
        terms.earlier = (!earlier.is_undone() && !earlier.is_switching()).then_some(earlier.id);
        Ok(())
    }
}

impl Import<'_> {
    /// Each transaction then counts its links on this upload, and the import ends if that is discarded.
    pub(super) fn count_on(&mut self, upload: &UploadId) {
        self.importer.upload = Some(upload.clone());
    }

    /// The next rows, whose links are on disk. `None` once there are no more, and every node answers to them all.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<RowOutcome>>> {
        let batch = loop {
            if let Some(batch) = self.screened.pop_front() {
                break batch;
            }
            let Some(reader) = &mut self.reader else { return Ok(None) };
            let next = match self.ahead.take() {
                Some(next) => next,
                None => prepare_next(reader, &self.importer).await,
            };
            match next? {
                Some(batches) => self.screened.extend(batches),
                None => self.finish().await?,
            }
        };
        let importer = &self.importer;
        let reader = self.reader.as_mut().filter(|_| self.screened.is_empty() && importer.can_work_ahead());
        let work_ahead = async { Some(prepare_next(reader?, importer).await) };
        let outcomes;
        (outcomes, self.ahead) = tokio::join!(importer.take(batch), work_ahead);
        let outcomes = outcomes?;
        self.summary.record = importer.record();
        let mut progress = importer.progress.lock();
        for outcome in &outcomes {
            self.summary.count(outcome);
            progress.oddities.count(outcome);
        }
        self.summary.could_update = progress.could_update;
        Ok(Some(outcomes))
    }

    async fn finish(&mut self) -> Result<()> {
        self.reader = None;
        self.importer.conclude(self.summary.links_added >= MANY_LINKS).await?;
        self.summary.notes.extend(self.importer.notes());
        Ok(())
    }
}

/// `None` at the end of the file.
async fn prepare_next(reader: &mut ReaderProcess, importer: &Importer<'_>) -> Result<Option<Vec<Batch>>> {
    let Some(rows) = reader.next_rows().await? else { return Ok(None) };
    importer.prepare(rows).await.map(Some)
}
