//! Makes a day's rollups again from the archive, with today's rules.

mod pass;
mod replacement;
#[cfg(test)]
mod tests;

use jiff::{Timestamp, civil::Date};
use linkwren_domain::ids::LinkId;
use linkwren_store::{Lock, Store};

use self::{pass::RebuildPass, replacement::Replacement};
use super::{
    archive::{Archive, ArchiveFile, read_events},
    rollups::{fold::fold_batches, workspaces},
};
use crate::{calendar::Calendar, error::Result, query::FIRST_LINK};

const MAX_BYTES: usize = 128 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Rebuilt {
    /// `links_kept` had more events in the rollups than in the archive, and were left as they were.
    Replaced { events: i64, duplicates: i64, links_kept: usize },
    /// Neither the archive nor the rollups have anything.
    Empty,
    /// The day is not over, and a node is running.
    StillCounting,
    /// The archive holds fewer events than were counted. Nothing was changed.
    Incomplete { archived: i64, counted: i64 },
}

pub struct Rebuilder {
    store: Store,
    archive: Archive,
    calendar: Calendar,
    max_bytes: usize,
}

impl Rebuilder {
    pub fn new(store: Store, archive: Archive, calendar: Calendar) -> Self {
        Self { store, archive, calendar, max_bytes: MAX_BYTES }
    }

    /// With `partial`, an incomplete archive still rebuilds the links that it holds whole. `progress` is told how many
    /// files have been read, of how many.
    pub async fn rebuild(
        &self,
        day: Date,
        partial: bool,
        mut progress: impl FnMut(usize, usize) + Send,
    ) -> Result<Rebuilt> {
        if !self.calendar.is_closed(day, Timestamp::now()) && !self.store.live_nodes().await?.is_empty() {
            return Ok(Rebuilt::StillCounting);
        }
        fold_batches(&self.store).await?;
        let ledger = self.store.read().await?.click_day(day).await?;
        let (counted, mut replacement) = (ledger.counted, Replacement::new(&self.store, day, ledger).await?);
        let files = self.archive.files(day).await?;
        let (mut from, mut links_kept) = (FIRST_LINK, 0);
        loop {
            let pass = self.read(&files, from, &mut progress).await?;
            let RebuildPass { events, duplicates, .. } = pass;
            if from == FIRST_LINK && events < counted && (!partial || events == 0) {
                return Ok(Rebuilt::Incomplete { archived: events, counted });
            }
            let Some(latest) = pass.latest else { return Ok(Rebuilt::Empty) };
            links_kept += replacement.add(Vec::from_iter(pass.builders), latest).await?;
            match pass.until {
                Some(next) => from = next,
                None => {
                    return replacement.finish(latest).await.map(|()| Rebuilt::Replaced {
                        events,
                        duplicates,
                        links_kept,
                    });
                }
            }
        }
    }

    async fn read(
        &self,
        files: &[ArchiveFile],
        from: LinkId,
        progress: &mut (impl FnMut(usize, usize) + Send),
    ) -> Result<RebuildPass> {
        let mut pass = RebuildPass::new(self.calendar.clone(), from, self.max_bytes);
        for (index, file) in files.iter().enumerate() {
            let (content, path) = (self.archive.fetch(file).await?, file.path.clone());
            let work = tokio::task::spawn_blocking(move || {
                // Whatever cannot be read is missing, which the comparison with the rollups then finds.
                if let Err(error) = read_events(&content, |event| pass.add(&event)) {
                    tracing::warn!(%path, %error, "an archive file is damaged");
                }
                pass
            });
            pass = work.await?;
            progress(index + 1, files.len());
        }
        Ok(pass)
    }

    /// Rebuilds each closed day whose archive holds more than its rollups, once for each size of that archive, and
    /// each that was counted before there were filters.
    pub async fn repair(&self, since: Date) -> Result<()> {
        let closed = |day: &Date| *day >= since && self.calendar.is_closed(*day, Timestamp::now());
        for day in self.archive.days().await?.into_iter().filter(closed) {
            let archived: i64 = self.archive.files(day).await?.iter().map(ArchiveFile::events).sum();
            let ledger = self.store.read().await?.click_day(day).await?;
            if ledger.predates_filters || (archived > ledger.counted && ledger.repaired_from != Some(archived)) {
                let outcome = self.rebuild(day, true, |_, _| ()).await?;
                tracing::info!(%day, ?outcome, "rebuilt a day from the archive");
                let mut tx = self.store.begin_with(Lock::Rollups).await?;
                tx.mark_repaired(day, archived).await?;
                tx.commit().await?;
            }
        }
        Ok(())
    }

    /// Adds up the workspace rollups that a rebuild, a move or an upgrade has left stale. Those of a day that is still
    /// being counted would mostly be stale again by the end, so they wait unless `open_days` is set.
    pub async fn refresh_workspaces(&self, open_days: bool) -> Result<()> {
        let last_day = if open_days { Date::MAX } else { self.calendar.last_closed(Timestamp::now()) };
        Ok(workspaces::refresh(&self.store, last_day).await?)
    }
}
