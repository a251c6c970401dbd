//! Undoing an import by disabling the links that it made, and redoing it. Either goes on in a worker if it takes long.

use std::time::{Duration, Instant};

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    ids::{ImportId, LinkId},
    imports::{ImportRecord, ImportStage},
};

use super::Imports;
use crate::{
    access::{Action, Resource, authorize, can, current_actor},
    links::Links,
};

/// How long the request that starts it works on it.
const STINT: Duration = Duration::from_secs(2);
const LISTED: usize = 50;

impl Imports {
    /// The latest of the actor's workspace, newest first.
    pub async fn history(&self, actor: &Actor) -> Result<Vec<ImportRecord>> {
        authorize(actor, Action::ImportLinks, Resource::Workspace(actor.workspace.id))?;
        Ok(self.store.read().await?.imports(actor.workspace.id, LISTED).await?)
    }

    pub async fn record(&self, actor: &Actor, id: ImportId) -> Result<ImportRecord> {
        let record = self.store.read().await?.import(id).await?;
        let record = record.filter(|it| can(actor, Action::ListLinks, Resource::Workspace(it.owner)));
        record.ok_or_else(|| Error::not_found("There is no such import."))
    }

    /// Asking for what is so already changes nothing.
    pub async fn set_undone(&self, actor: &Actor, id: ImportId, undone: bool) -> Result<ImportRecord> {
        authorize(actor, Action::ImportLinks, Resource::Workspace(self.record(actor, id).await?.owner))?;
        if !can(actor, Action::ImportWithoutLimits, Resource::Site) {
            self.undo_limit.check_rate(&actor.share()).await?;
        }
        let mut tx = self.store.begin_change(false).await?;
        if let Some(record) = tx.import(id).await?.filter(|record| record.is_undone() != undone) {
            let stage = if undone { ImportStage::Undoing } else { ImportStage::Redoing };
            tx.save_import(&ImportRecord { stage, actor: actor.id, after: LinkId::NONE, ..record }).await?;
        }
        tx.commit().await?;
        self.switch_for_a_stint(id).await?;
        self.record(actor, id).await
    }

    /// Returns when no import is being undone or redone.
    pub async fn finish_undoing(&self) -> Result<()> {
        loop {
            let next = self.store.read().await?.switching_import().await?;
            let Some(id) = next else { return Ok(()) };
            self.switch_for_a_stint(id).await?;
        }
    }

    async fn switch_for_a_stint(&self, id: ImportId) -> Result<()> {
        let (began, mut newest, mut goes_on) = (Instant::now(), None, true);
        while goes_on && began.elapsed() < STINT {
            let change;
            (goes_on, change) = self.switch_next_run(id).await?;
            newest = change.or(newest);
        }
        self.store.enforce(newest).await;
        Ok(())
    }

    /// Returns whether there may be more, and the last place in the change feed.
    async fn switch_next_run(&self, id: ImportId) -> Result<(bool, Option<i64>)> {
        let (mut tx, mut change) = (self.store.begin_change(true).await?, None);
        let Some(mut record) = tx.import(id).await?.filter(ImportRecord::is_switching) else {
            return Ok(tx.commit().await.map(|()| (false, None))?);
        };
        let actor = match current_actor(&mut tx, record.actor).await {
            Err(error) if error.kind == ErrorKind::Forbidden => None,
            actor => Some(actor?),
        };
        match actor.zip(tx.next_run(id, record.after).await?) {
            Some((actor, mut run)) => {
                let marked = |marks: &[bool]| marks.iter().filter(|mark| **mark).count() as i64;
                record.disabled -= marked(&run.marks);
                change = Links::switch_run(&mut tx, &actor, &mut run, record.is_undone()).await?;
                (record.disabled, record.after) = (record.disabled + marked(&run.marks), run.first);
                tx.save_run(id, &run).await?;
            }
            None => record.stage = if record.is_undone() { ImportStage::Undone } else { ImportStage::Imported },
        }
        tx.save_import(&record).await?;
        tx.commit().await?;
        Ok((record.is_switching(), change))
    }
}
