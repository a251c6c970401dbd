//! Find and replace in the destinations of a workspace's links: a preview that is stored, and then a job that applies
//! exactly what it showed, or takes that back.

mod preview;
mod work;

use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    ids::{LinkId, ReplacementId},
    links::{
        LinkView,
        replacement::{ReplacedLink, Replacement, Stage},
    },
    paging::Paged,
};
use linkwren_store::Conn;

use super::Links;
use crate::{
    access::{Action, Resource, authorize, can, require_scope},
    disk_space::require_space,
    paging::{bad_cursor, page_size},
};

pub struct ReplacementRow {
    pub link: LinkView,
    pub replaced: ReplacedLink,
}

async fn find(conn: &mut Conn, actor: &Actor, action: Action, id: ReplacementId) -> Result<Replacement> {
    require_scope(actor, action)?;
    let visible =
        conn.replacement(id).await?.filter(|job| can(actor, Action::ListLinks, Resource::Workspace(job.owner)));
    let job = visible.ok_or_else(|| Error::not_found("There is no such replacement. Only the latest few are kept."))?;
    authorize(actor, action, Resource::Workspace(job.owner)).map(|()| job)
}

impl Links {
    pub async fn replacement(&self, actor: &Actor, id: ReplacementId) -> Result<Replacement> {
        find(&mut self.store.read().await?, actor, Action::ListLinks, id).await
    }

    /// Those of the actor's workspace, the newest first.
    pub async fn replacements(&self, actor: &Actor) -> Result<Vec<Replacement>> {
        authorize(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id))?;
        Ok(self.slow_reads.for_account(actor.share()).await?.replacements(actor.workspace.id).await?)
    }

    pub async fn replaced_links(
        &self,
        actor: &Actor,
        id: ReplacementId,
        cursor: Option<&str>,
        limit: Option<u32>,
    ) -> Result<Paged<ReplacementRow>> {
        let (limit, mut conn) = (page_size(limit)?, self.slow_reads.for_account(actor.share()).await?);
        find(&mut conn, actor, Action::ListLinks, id).await?;
        let after = cursor.map_or(Ok(LinkId::NONE), |cursor| cursor.parse().map_err(|_| bad_cursor()))?;
        let mut rows = Vec::new();
        for replaced in conn.replaced_links(id, None, after, limit + 1).await? {
            let link = conn.link_by_id(replaced.link).await?;
            rows.extend(link.map(|link| ReplacementRow { link: self.config.view(link), replaced }));
        }
        Ok(Paged::from_overfetch(rows, limit, |last| last.link.id.to_string()))
    }

    /// A few links have been changed when this returns. With many, a worker goes on. A repeat changes nothing.
    pub async fn apply_replacement(&self, actor: &Actor, id: ReplacementId) -> Result<Replacement> {
        self.begin_stage(actor, id, |stage| match stage {
            Stage::Preview => Ok(Stage::Applying),
            Stage::Applying | Stage::Applied => Ok(stage),
            Stage::Undoing | Stage::Undone => Err(Error::conflict("This replacement was undone. Preview it anew.")),
        })
        .await
    }

    /// It also stops one that is under way. A repeat tries again the links that were kept.
    pub async fn undo_replacement(&self, actor: &Actor, id: ReplacementId) -> Result<Replacement> {
        self.begin_stage(actor, id, |stage| match stage {
            Stage::Preview => Err(Error::conflict("This replacement has not been applied.")),
            _ => Ok(Stage::Undoing),
        })
        .await
    }

    async fn begin_stage(
        &self,
        actor: &Actor,
        id: ReplacementId,
        next: fn(Stage) -> Result<Stage>,
    ) -> Result<Replacement> {
        let turn = self.edit_turns.turn(actor.share()).await?;
        let mut tx = self.store.begin_change(false).await?;
        let job = find(&mut tx, actor, Action::EditLink, id).await?;
        let stage = next(job.stage)?;
        if stage != job.stage {
            if tx.replacements(job.owner).await?.iter().any(|other| other.is_under_way() && other.id != id) {
                return Err(Error::conflict("Another replacement is under way here. Wait until it has ended."));
            }
            require_space(&self.store)?;
            self.replace_limit.check_rate_on(&mut tx, &actor.share()).await?;
            tx.reconsider_kept(id).await?;
            tx.save_replacement(&Replacement { stage, actor: actor.id, stopped: None, ..job }).await?;
        }
        tx.commit().await?;
        self.work_on_replacement(id).await?;
        drop(turn);
        self.replacement(actor, id).await
    }
}
