//! Moving chosen links to another workspace. Their figures go by link, and so follow them.

use std::sync::Arc;

use linkwren_domain::{
    Error, ErrorKind, Result, accounts::Actor, domains::DomainTable, links::Link, workspaces::Workspace,
};
use linkwren_store::{Movable, Tx};

use super::Links;
use crate::access::{Action, Resource, authorize, current_actor, find_workspace, require_domain_usable};

/// Where links are to go, which the actor may add links to.
pub(super) struct Move {
    to: Workspace,
    domains: Arc<DomainTable>,
}

impl Links {
    pub(super) async fn plan_move(&self, actor: &Actor, to: Option<&str>) -> Result<Option<Move>> {
        let Some(to) = to else { return Ok(None) };
        if to.trim().is_empty() {
            return Err(Error::invalid("workspace", "Choose a workspace first."));
        }
        self.move_limit.check_rate(&actor.share()).await?;
        let (domains, mut conn) = (self.domains.current().await?, self.store.read().await?);
        // A key acts where the link is. Where it goes is a matter of its holder's rights.
        let holder = Actor { role: actor.role, ..current_actor(&mut conn, actor.id).await? };
        let to = find_workspace(&mut conn, &holder, to).await.map_err(|error| match error.kind {
            ErrorKind::NotFound => Error::invalid("workspace", error.message),
            _ => error,
        })?;
        authorize(&holder, Action::CreateLink, Resource::Workspace(to.id))?;
        to.require_open()?;
        Ok(Some(Move { to, domains }))
    }
}

impl Move {
    /// Returns the link as it is afterwards.
    pub async fn apply(&self, tx: &mut Tx, actor: &Actor, link: Link) -> Result<Link> {
        if link.owner == self.to.id {
            return Ok(link);
        }
        authorize(actor, Action::MoveLinks, Resource::Link(&link))?;
        if link.state.suspended {
            return Err(Error::conflict(format!("A suspension stops {:.80}, so it stays where it is.", link.label())));
        }
        if let Some(domain) = self.domains.get(link.domain) {
            require_domain_usable(actor, domain, &self.to).map_err(|error| error.on("workspace"))?;
        }
        let gone = || Error::conflict("That workspace has been deleted.");
        let (from, to) =
            Option::zip(tx.workspace(link.owner).await?, tx.workspace(self.to.id).await?).ok_or_else(gone)?;
        to.require_open()?;
        let movable = Movable { id: link.id, domain: link.domain, tags: link.tags };
        tx.move_links(&[movable], &from, &to, &actor.name).await?;
        tx.link_by_id(link.id).await?.ok_or_else(gone)
    }
}
