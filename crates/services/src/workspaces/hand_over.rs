//! Giving all of a workspace's links, or those with one tag, to another: a stored job, done in short transactions.

use std::time::{Duration, Instant};

use linkwren_domain::{
    Error, ErrorKind, Result,
    accounts::Actor,
    audit::Topic,
    domains::DomainTable,
    ids::{DomainId, WorkspaceId},
    links::MAX_TAG,
    text::{self, count},
    workspaces::Workspace,
};
use linkwren_store::{Conn, StoredHandOver, Tx};

use super::Workspaces;
use crate::{
    access::{Action, Resource, authorize, current_actor, find_workspace, require_domain_usable},
    audit::AuditContext,
};

/// How long the request that starts one works on it, and a worker before it turns to the next.
const STINT: Duration = Duration::from_secs(1);

pub struct HandOver {
    /// The new owner's name.
    pub to: String,
    pub moved: i64,
    pub total: i64,
    pub finished: bool,
    /// Why it finished early.
    pub stopped: Option<String>,
}

async fn under_way(conn: &mut Conn, from: WorkspaceId) -> Result<Option<StoredHandOver>> {
    Ok(conn.hand_over(from).await?.filter(|job| !job.finished))
}

/// Who does it, from where and to where, as they are now.
async fn require_allowed(conn: &mut Conn, job: &StoredHandOver) -> Result<(Actor, Workspace, Workspace)> {
    let actor = current_actor(conn, job.actor).await?;
    let is_of_accounts = !job.from.is_team() && !job.to.is_team();
    let lost = if is_of_accounts { "is no longer an admin" } else { "may no longer move these links" };
    authorize(&actor, Action::MoveLinks, Resource::Workspace(job.from))
        .and_then(|()| authorize(&actor, Action::CreateLink, Resource::Workspace(job.to)))
        .map_err(|_| Error::forbidden(format!("Whoever started it {lost}.")))?;
    let ends = Option::zip(conn.workspace(job.from).await?, conn.workspace(job.to).await?);
    let (from, to) = ends.ok_or_else(|| Error::not_found("One of the workspaces has been deleted."))?;
    if from.suspension.is_some() {
        let what = if from.id.is_team() { "workspace" } else { "account" };
        return Err(Error::conflict(format!("This {what} is suspended. A moderator must reinstate it first.")));
    }
    if let Some(account) = to.id.account() {
        current_actor(conn, account).await?;
    }
    to.require_open().map(|()| (actor, from, to))
}

fn require_domains(
    actor: &Actor,
    table: &DomainTable,
    domains: impl IntoIterator<Item = DomainId>,
    to: &Workspace,
) -> Result<()> {
    let mut known = domains.into_iter().filter_map(|id| table.get(id));
    known.try_for_each(|domain| require_domain_usable(actor, domain, to)).map_err(|error| error.on("to"))
}

/// Returns how many it moved, which is 0 once there are none left.
async fn move_some(tx: &mut Tx, job: &StoredHandOver, table: &DomainTable) -> Result<usize> {
    let (actor, from, to) = require_allowed(tx, job).await?;
    let links = tx.next_movable(job.from, job.tag.as_deref()).await?;
    require_domains(&actor, table, links.iter().map(|link| link.domain), &to)?;
    if !links.is_empty() {
        tx.move_links(&links, &from, &to, &actor.name).await?;
    }
    Ok(links.len())
}

impl Workspaces {
    /// The job that would move them from the actor's workspace, and the name of where to.
    async fn plan(&self, actor: &Actor, to: &str, tag: &str) -> Result<(StoredHandOver, String)> {
        let from = &actor.workspace;
        authorize(actor, Action::MoveLinks, Resource::Workspace(from.id))?;
        let tag = text::line("tag", tag, MAX_TAG)?.map(|tag| text::fold(&tag));
        let (table, mut conn) = (self.domains.current().await?, self.slow_reads.for_account(actor.share()).await?);
        let to = find_workspace(&mut conn, actor, to).await.map_err(|error| error.on("to"))?;
        authorize(actor, Action::CreateLink, Resource::Workspace(to.id)).map_err(|error| error.on("to"))?;
        let account = if let Some(id) = to.id.account() { conn.account(id).await? } else { None };
        if to.id == from.id || to.suspension.is_some() || account.is_some_and(|account| account.deactivated) {
            return Err(Error::invalid("to", "Choose another account or workspace that is active."));
        }
        let counts = conn.count_movable(from.id, tag.as_deref()).await?;
        require_domains(actor, &table, counts.iter().map(|(domain, _)| *domain), &to)?;
        let total = counts.iter().map(|(_, links)| links).sum();
        if total == 0 {
            let which = if tag.is_some() { "with that tag" } else { "left to hand over" };
            return Err(Error::conflict(format!("{} has no links {which}.", from.name)));
        }
        let job = StoredHandOver {
            from: from.id,
            to: to.id,
            tag,
            actor: actor.id,
            moved: 0,
            total,
            finished: false,
            stopped: None,
        };
        Ok((job, to.name))
    }

    /// The question to ask first. A blank tag stands for all links.
    pub async fn hand_over_impact(&self, actor: &Actor, to: &str, tag: &str) -> Result<String> {
        let (job, to) = self.plan(actor, to, tag).await?;
        let shares =
            match self.slow_reads.for_account(actor.share()).await?.count_shared(job.from, job.tag.as_deref()).await? {
                0 => "None has a share link.".to_owned(),
                shares => {
                    format!("{} will stop working, and the new owner can make others.", count(shares, "share link"))
                }
            };
        Ok(format!("This gives {} to {to}, and cannot be undone. {shares}", count(job.total, "link")))
    }

    /// A few links have changed hands when this returns. With many, a worker goes on.
    pub async fn hand_over_links(&self, actor: &Actor, to: &str, tag: &str) -> Result<HandOver> {
        let (job, to) = self.plan(actor, to, tag).await?;
        self.check_rate(actor).await?;
        let mut tx = self.store.begin_change(false).await?;
        require_allowed(&mut tx, &job).await?;
        // Or links could go round in a circle for ever.
        if under_way(&mut tx, job.to).await?.is_some() {
            return Err(
                Error::conflict(format!("The links of {to} are being handed over. Wait until they are.")).on("to")
            );
        }
        match under_way(&mut tx, job.from).await? {
            None => {
                tx.save_hand_over(&job).await?;
                let what = format!("{} to {to}", count(job.total, "link"));
                let audit = AuditContext::by(actor, &what).about(Topic::Workspace);
                audit.within(job.from).record(&mut tx, "handed over the links of", &actor.workspace.name).await?;
                let what = format!("{} from {}", count(job.total, "link"), actor.workspace.name);
                AuditContext { reason: &what, ..audit }.within(job.to).record(&mut tx, "brought links to", &to).await?;
            }
            Some(same) if (same.to, &same.tag) == (job.to, &job.tag) => {}
            Some(_) => return Err(Error::conflict("These links are being handed to someone else already.")),
        }
        tx.commit().await?;
        self.work_on_hand_over(job.from).await?;
        self.hand_over(actor).await?.ok_or_else(|| Error::not_found("There is no such hand-over."))
    }

    /// The latest from the actor's workspace.
    pub async fn hand_over(&self, actor: &Actor) -> Result<Option<HandOver>> {
        authorize(actor, Action::MoveLinks, Resource::Workspace(actor.workspace.id))?;
        let mut conn = self.store.read().await?;
        let Some(StoredHandOver { to, moved, total, finished, stopped, .. }) =
            conn.hand_over(actor.workspace.id).await?
        else {
            return Ok(None);
        };
        let to = conn.workspace(to).await?.map(|workspace| workspace.name).unwrap_or_default();
        Ok(Some(HandOver { to, moved, total: total.max(moved), finished, stopped }))
    }

    /// Returns when none is left.
    pub async fn finish_hand_overs(&self) -> Result<()> {
        loop {
            let workspaces = self.store.read().await?.unfinished_hand_overs().await?;
            if workspaces.is_empty() {
                return Ok(());
            }
            for from in workspaces {
                self.work_on_hand_over(from).await?;
            }
        }
    }

    async fn work_on_hand_over(&self, from: WorkspaceId) -> Result<()> {
        let (began, table) = (Instant::now(), self.domains.current().await?);
        while began.elapsed() < STINT {
            let mut tx = self.store.begin_change(true).await?;
            // A worker may just have finished it. Committing nothing waits until readers can see that.
            let Some(mut job) = under_way(&mut tx, from).await? else { return Ok(tx.commit().await?) };
            match move_some(&mut tx, &job, &table).await {
                Ok(moved) => (job.moved, job.finished) = (job.moved + moved as i64, moved == 0),
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                Err(refusal) => (job.finished, job.stopped) = (true, Some(refusal.message)),
            }
            tx.save_hand_over(&job).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}
