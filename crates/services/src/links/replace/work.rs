//! Applying a replacement, or undoing it, in short transactions. Several callers may work on one at once.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    ids::{LinkId, ReplacementId},
    links::{
        Link,
        replacement::{Outcome, ReplacedLink, Replacement, Stage},
    },
};
use linkwren_store::{Conn, Tx};

use crate::{
    access::{Action, Resource, authorize, current_actor},
    links::{
        Links, ScreeningMode, ScreeningResult,
        save::{is_locked, save_edit},
        screen::new_destinations,
    },
};

/// How long the request that starts one works on it, and a worker before it turns to the next.
const STINT: Duration = Duration::from_secs(1);
const PAGE: usize = 25;

fn changed_meanwhile() -> Error {
    Error::conflict("Someone has changed this link's destinations meanwhile.")
}

/// The link as this stage would leave it, or why it is left alone.
pub(super) fn changed(job: &Replacement, replaced: &ReplacedLink, link: &Link) -> Result<Link> {
    if link.owner != job.owner {
        return Err(Error::conflict("This link has moved to another workspace."));
    }
    if link.state.locked {
        return Err(is_locked());
    }
    let new = replaced.applied_to(link, job.stage == Stage::Undoing);
    let new = new.ok_or_else(changed_meanwhile)?;
    new.state.routing().require_small().map(|()| new)
}

/// A failure of the database is tried again. Any other is the job's or the link's own.
fn unless_transient<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Internal) => Err(error),
        outcome => Ok(outcome),
    }
}

async fn allowed_actor(conn: &mut Conn, job: &Replacement) -> Result<Actor> {
    let actor = current_actor(conn, job.actor).await?;
    authorize(&actor, Action::EditLink, Resource::Workspace(job.owner))
        .map_err(|_| Error::forbidden("Whoever started it may no longer change these links."))?;
    Ok(actor)
}

/// Returns the change, or why there is none.
async fn write(
    tx: &mut Tx,
    (job, actor): (&Replacement, &Actor),
    (replaced, screened_as): &(ReplacedLink, Link),
    screened: Result<ScreeningResult>,
) -> Result<Result<Option<i64>>> {
    let Some(old) = tx.link_by_id(replaced.link).await? else { return Ok(Ok(None)) };
    if !old.urls().eq(screened_as.urls()) {
        return Ok(Err(changed_meanwhile()));
    }
    match screened.and_then(|screened| Ok((changed(job, replaced, &old)?, screened))) {
        Ok((mut new, screened)) => save_edit(tx, actor, &old, &mut new, Some(&screened)).await.map(Ok),
        Err(refusal) => Ok(Err(refusal)),
    }
}

impl Links {
    /// Returns when none is left.
    pub async fn finish_replacements(&self) -> Result<()> {
        loop {
            let jobs = self.store.read().await?.replacements_under_way().await?;
            if jobs.is_empty() {
                return Ok(());
            }
            for id in jobs {
                self.work_on_replacement(id).await?;
            }
        }
    }

    pub(super) async fn work_on_replacement(&self, id: ReplacementId) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < STINT {
            let job = self.store.read().await?.replacement(id).await?;
            let Some(job) = job.filter(Replacement::is_under_way) else { break };
            self.work_on_page(job).await?;
        }
        Ok(())
    }

    async fn work_on_page(&self, job: Replacement) -> Result<()> {
        let (due, done, left, end) = match job.stage {
            Stage::Undoing => (Outcome::Changed, Outcome::Restored, Outcome::Kept, Stage::Undone),
            _ => (Outcome::Planned, Outcome::Changed, Outcome::Skipped, Stage::Applied),
        };
        let mut conn = self.store.read().await?;
        let (actor, mut page) = (unless_transient(allowed_actor(&mut conn, &job).await)?, Vec::new());
        for replaced in conn.replaced_links(job.id, Some(due), LinkId::NONE, PAGE).await? {
            page.extend(conn.link_by_id(replaced.link).await?.map(|link| (replaced, link)));
        }
        drop(conn);
        let working = actor.as_ref().ok().filter(|_| !page.is_empty());
        let screening =
            working.iter().flat_map(|actor| page.iter().map(|(row, link)| self.screen_change(&job, actor, row, link)));
        let screened = join_all(screening.collect::<Vec<_>>()).await;

        let (mut tx, mut newest) = (self.store.begin_change(true).await?, None);
        if tx.replacement(job.id).await?.is_none_or(|now| now.stage != job.stage) {
            // Committing nothing waits until readers can see that.
            return Ok(tx.commit().await?);
        }
        let Some(actor) = working else {
            let stopped = actor.err().map(|refusal| refusal.message);
            tx.save_replacement(&Replacement { stage: end, stopped, ..job }).await?;
            return Ok(tx.commit().await?);
        };
        for (row @ (replaced, _), screened) in std::iter::zip(&page, screened) {
            if tx.is_unsettled(job.id, replaced).await? {
                match write(&mut tx, (&job, actor), row, unless_transient(screened)?).await? {
                    Ok(change) => {
                        newest = change.or(newest);
                        tx.settle(job.id, replaced.link, done, None).await?;
                    }
                    Err(refusal) => tx.settle(job.id, replaced.link, left, Some(&refusal.message)).await?,
                }
            }
        }
        tx.commit().await?;
        self.store.enforce(newest).await;
        Ok(())
    }

    async fn screen_change(
        &self,
        job: &Replacement,
        actor: &Actor,
        replaced: &ReplacedLink,
        link: &Link,
    ) -> Result<ScreeningResult> {
        let new = changed(job, replaced, link)?;
        self.screen(actor, &new, &new_destinations(link, &new), ScreeningMode::Full).await
    }
}
