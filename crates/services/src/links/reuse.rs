//! Finding the link that a request would only make again.

use std::collections::BTreeSet;

use jiff::Timestamp;
use linkwren_domain::{
    Error, Result,
    accounts::Actor,
    links::{Link, Status, alias, routing::Routing},
    text::fold,
};

use super::{Links, draft::Draft};
use crate::access::{Action, Resource, can};

/// Of the newest links to one destination. One that is made for want of a match is among them the next time.
const LOOKED_AT: usize = 200;

/// How like the request a link must be. An alias and tags count only if they are given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    /// It answers its visitors in just the same way, and has any title that is given.
    Exact,
    /// It has the settings that are given, as in Shlink, whose clients cannot see a split.
    Given { forwarding_is_given: bool },
}

impl Draft {
    /// A link with a password never fits, or this would be a way to guess it.
    pub(super) fn is_met_by(&self, found: &Link, reuse: Reuse) -> bool {
        let mut given = found.clone();
        self.fields.apply_to(&mut given);
        if reuse == (Reuse::Given { forwarding_is_given: false }) {
            let forward_query = found.state.routing().forward_query;
            given.state.set_routing(Routing { forward_query, ..given.state.routing().clone() });
        }
        let wanted = if reuse == Reuse::Exact { &self.link } else { &given };
        let [ours, theirs] =
            [wanted, found].map(|link| (link.state.routing(), link.state.expires_at, link.state.locked));
        let tags = |link: &Link| link.tags.iter().map(|tag| fold(tag)).collect::<BTreeSet<String>>();
        ours == theirs
            && (found.domain, found.destination()) == (self.link.domain, self.link.destination())
            && matches!(found.state.status(Timestamp::now()), Status::Live | Status::Scheduled)
            && self.fields.password().is_none()
            && found.state.routing().password_hash.is_none()
            && self.alias.as_ref().is_none_or(|wanted| wanted.folded() == alias::fold(&found.code))
            && tags(&given) == tags(found)
            && if reuse == Reuse::Exact { given.title == found.title } else { found.state.routing().split.is_empty() }
    }
}

impl Links {
    /// The oldest that fits.
    pub(super) async fn reusable(&self, actor: &Actor, draft: &Draft, reuse: Option<Reuse>) -> Result<Option<Link>> {
        let Some(reuse) = reuse else { return Ok(None) };
        if !can(actor, Action::ListLinks, Resource::Workspace(actor.workspace.id)) {
            return Err(
                Error::forbidden("Finding a link again needs a key of scope write, as it reads that link.").on("reuse")
            );
        }
        let mut conn = self.slow_reads.for_account(actor.share()).await?;
        let found = match &draft.alias {
            Some(alias) => Vec::from_iter(conn.link(draft.link.domain, alias.as_str()).await?),
            None => conn.links_like(&draft.link, LOOKED_AT).await?,
        };
        Ok(found.into_iter().rfind(|link| link.owner == draft.link.owner && draft.is_met_by(link, reuse)))
    }
}
