//! The transaction that adds a batch's links.

use linkwren_domain::{Error, Result, ids::ImportId, links::Link};
use linkwren_store::{Lock, Tx};

use super::{Importer, take_turns, undecided};
use crate::{
    access::no_such_upload,
    disk_space::require_space,
    imports::{
        candidate::{Candidate, insert},
        outcome::CodeOutcome,
        taken_codes::TakenCodes,
    },
    links::CODE_ATTEMPTS,
};

impl Importer<'_> {
    /// By which it can be undone.
    pub fn record(&self) -> Option<ImportId> {
        self.progress.lock().record.filter(|_| !self.terms.dry_run)
    }

    /// `has_many` if it has added very many links.
    pub async fn conclude(&self, has_many: bool) -> Result<()> {
        let store = &self.imports.store;
        let newest_change = self.progress.lock().newest_change;
        store.enforce(newest_change).await;
        let Some(record) = self.record() else { return Ok(()) };
        let mut tx = store.begin().await?;
        tx.conclude_import(record).await?;
        tx.commit().await?;
        if has_many && let Err(error) = store.refresh_statistics().await {
            tracing::warn!(%error, "cannot refresh the database's statistics after an import");
        }
        Ok(())
    }

    /// Last in its transaction, as an undo takes its locks before this row.
    async fn add_to_record(&self, tx: &mut Tx, added: &[&Candidate]) -> Result<Option<ImportId>> {
        let record = match self.record() {
            known if added.is_empty() => return Ok(known),
            Some(record) => record,
            None => tx.insert_import(&self.terms.file, &self.terms.name, &self.actor.name).await?,
        };
        match tx.add_to_import(record, &Vec::from_iter(added.iter().map(|added| added.link.id))).await? {
            true => Ok(Some(record)),
            false => Err(Error::conflict("This import has been undone.")),
        }
    }

    /// On SQLite the counter would queue behind the batch before, and a writer with a queue makes many short checkpoints.
    pub(super) fn gives_codes_ahead(&self) -> bool {
        !self.terms.dry_run && !self.imports.store.has_one_writer()
    }

    /// And ids.
    pub(super) async fn give_codes(&self, candidates: &mut [Candidate]) -> Result<()> {
        for (step, Candidate { link, is_named, .. }) in undecided(candidates).enumerate() {
            take_turns(step).await;
            (link.id, link.code) = self.imports.links.next_code(is_named.then_some(&link.code)).await?;
        }
        Ok(())
    }

    pub(super) async fn write(&self, candidates: &mut [Candidate]) -> Result<Vec<CodeOutcome>> {
        if undecided(candidates).next().is_none() {
            return Ok(self.decide(candidates, &mut TakenCodes::default(), &mut 0));
        }
        require_space(&self.imports.store)?;
        // An earlier import may hold one of the generated codes.
        for attempt in 0..CODE_ATTEMPTS {
            if attempt > 0 || !self.gives_codes_ahead() {
                self.give_codes(candidates).await?;
            }
            let (mut tx, mut taken) = (self.imports.store.begin_with(Lock::Codes).await?, TakenCodes::default());
            tx.share_lock(Lock::NewLinks).await?;
            self.require_allowed(&mut tx).await?;
            self.skip_imported(&mut tx, candidates).await?;
            self.load_taken_codes(&mut tx, candidates, &mut taken).await?;
            let mut room = self.room(&mut tx).await?;
            let outcomes = self.decide(candidates, &mut taken, &mut room);
            let added =
                std::iter::zip(&*candidates, &outcomes).filter(|(_, outcome)| matches!(outcome, CodeOutcome::Added(_)));
            let added: Vec<&Candidate> = added.map(|(candidate, _)| candidate).collect();
            if !insert(&mut tx, &self.terms, &added).await? {
                continue;
            }
            if !self.is_trusted {
                tx.set_imported_on(self.owner.share(), self.imports.config.today(), self.quota() - room).await?;
            }
            let named: Vec<&Link> = added.iter().filter(|added| added.is_named).map(|added| &added.link).collect();
            let mut change = tx.announce_codes(&named).await?;
            if self.is_trusted && added.iter().any(|added| added.is_named && added.falls_back) {
                // Nodes may have the main domain's link in their caches under one of these codes.
                change = Some(tx.announce_domains().await?);
            }
            let links_added = self.progress.lock().links_added + added.len();
            if let Some(upload) = &self.upload
                && !tx.set_upload_links(upload, links_added).await?
            {
                return Err(no_such_upload());
            }
            let record = self.add_to_record(&mut tx, &added).await?;
            tx.commit().await?;
            let mut progress = self.progress.lock();
            progress.settled.extend(added.iter().filter(|_| self.revisits()).map(|added| added.link.id));
            (progress.record, progress.links_added) = (record, links_added);
            progress.newest_change = change.or(progress.newest_change);
            return Ok(outcomes);
        }
        Err(Error::conflict("The links could not be saved. Their owner may have been suspended."))
    }
}
