//! A link as it is stored.

use jiff::Timestamp;

use super::{
    code,
    health::Health,
    state::{LinkState, Status},
};
use crate::{
    domains::Domain,
    ids::{AccountId, DomainId, LinkId, WorkspaceId},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub id: LinkId,
    pub domain: DomainId,
    /// Its domain's, unless that is the main one.
    pub host: Option<String>,
    pub code: String,
    /// Only an alias answers to its code in any case.
    pub is_alias: bool,
    /// The destination as first written. Only deletion touches it, by erasing it.
    pub original: Option<String>,
    pub owner: WorkspaceId,
    /// The owner's name.
    pub workspace: String,
    pub creator: AccountId,
    /// The creator's name.
    pub created_by: String,
    /// Who made it for a team, or brought it there. Their suspension stops it too.
    pub maker: Option<AccountId>,
    pub created_at: Timestamp,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub clicks: i64,
    /// The part of `clicks` that was counted before the link was imported, and is on no day.
    pub imported_clicks: i64,
    /// Requests by machines, likewise.
    pub imported_bots: i64,
    pub state: LinkState,
    /// `None` until its present destinations have been checked.
    pub health: Option<Health>,
}

impl Link {
    pub fn destination(&self) -> Option<&str> {
        self.state.destination(self.original.as_deref())
    }

    /// See [`LinkState::urls`].
    pub fn urls(&self) -> impl Iterator<Item = &str> {
        self.state.urls(self.original.as_deref())
    }

    pub fn destinations(&self) -> Vec<&str> {
        self.state.destinations(self.original.as_deref())
    }

    /// Why its destinations are never fetched, if they are not.
    pub fn why_unchecked(&self) -> Option<&'static str> {
        match self.state.standing() {
            Status::Deleted => Some("A deleted link has no destination."),
            Status::TakenDown | Status::Disabled => Some("A link that is disabled or taken down is not fetched."),
            _ if self.state.routing().is_gated() => {
                Some("A link with a password or a click limit is not fetched, as its destination may work only once.")
            }
            _ => None,
        }
    }

    /// Whether what a check found of the one says anything about the other.
    pub fn checks_like(&self, other: &Self) -> bool {
        self.urls().eq(other.urls()) && self.why_unchecked() == other.why_unchecked()
    }

    /// What an edit of the link that was meant makes of this misprint of it. `None` if it has gone its own way.
    pub fn following(&self, old: &Self, new: &Self) -> Option<Self> {
        // Two links would let twice as many in, so a limit stops the misprint.
        let copy = |link: &Self| {
            let is_limited = link.state.routing().max_clicks.is_some();
            (link.state.routing.clone(), link.state.expires_at, link.state.disabled || is_limited)
        };
        let own = (self.state.routing.clone(), self.state.expires_at, self.state.disabled);
        if self.owner != old.owner || self.state.locked || self.destination() != old.destination() || own != copy(old) {
            return None;
        }
        let mut followed = self.clone();
        new.destination().inspect(|url| followed.set_destination(url));
        (followed.state.routing, followed.state.expires_at, followed.state.disabled) = copy(new);
        followed.state.deleted = new.state.deleted;
        Some(followed)
    }

    pub fn set_destination(&mut self, url: &str) {
        self.state.replacement = (self.original.as_deref() != Some(url)).then(|| url.to_owned());
    }

    pub fn on(self, domain: &Domain) -> Self {
        Self { domain: domain.id, host: (!domain.is_main()).then(|| domain.host.clone()), ..self }
    }

    /// What finds it again, in a service call or a dashboard address.
    pub fn name(&self) -> String {
        self.host.as_ref().map_or_else(|| self.code.clone(), |host| code::name(&self.code, host))
    }

    /// For people to read.
    pub fn label(&self) -> String {
        self.host.as_ref().map_or_else(|| self.code.clone(), |host| format!("{host}/{}", self.code))
    }

    /// Whom a moderator would suspend for it. Nobody, if the operator imported it for a team.
    pub fn answerable(&self) -> Option<AccountId> {
        self.owner.account().or(self.maker)
    }
}
