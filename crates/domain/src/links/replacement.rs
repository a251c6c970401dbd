//! Find and replace in the destinations of many links.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::model::Link;
use crate::ids::{AccountId, LinkId, ReplacementId, WorkspaceId};

crate::named_enum! {
    pub enum Stage {
        /// Nothing has been changed.
        Preview = "preview",
        Applying = "applying",
        Applied = "applied",
        Undoing = "undoing",
        Undone = "undone",
    }
}

crate::named_enum! {
    /// What has become of one link.
    pub enum Outcome {
        Planned = "planned",
        Skipped = "skipped",
        Changed = "changed",
        /// An undo changed it back.
        Restored = "restored",
        /// An undo could not.
        Kept = "kept",
    }
}

#[derive(Clone, Debug)]
pub struct Replacement {
    pub id: ReplacementId,
    pub owner: WorkspaceId,
    /// Who asked for its present stage.
    pub actor: AccountId,
    pub find: String,
    pub replace: String,
    pub created_at: Timestamp,
    pub stage: Stage,
    /// Why its last stage ended early.
    pub stopped: Option<String>,
    /// How many links have each outcome.
    pub counts: Vec<(Outcome, i64)>,
}

impl Replacement {
    pub fn count(&self, outcome: Outcome) -> i64 {
        self.counts.iter().find(|(counted, _)| *counted == outcome).map_or(0, |(_, links)| *links)
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self.stage, Stage::Applying | Stage::Undoing)
    }
}

/// These are stored as JSON, so their fields keep their spelling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UrlChange {
    /// In [`Link::urls`].
    pub place: usize,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug)]
pub struct ReplacedLink {
    pub link: LinkId,
    pub changes: Vec<UrlChange>,
    pub outcome: Outcome,
    /// Why it was skipped or kept.
    pub reason: Option<String>,
}

impl ReplacedLink {
    /// The link with the changes made, or taken back. `None` if it no longer has what they would replace.
    pub fn applied_to(&self, link: &Link, backwards: bool) -> Option<Link> {
        let (mut changed, mut routing) = (link.clone(), link.state.routing().clone());
        for UrlChange { place, before, after } in &self.changes {
            let (from, to) = if backwards { (after, before) } else { (before, after) };
            link.urls().nth(*place).filter(|url| url == from)?;
            match place.checked_sub(1) {
                None => changed.set_destination(to),
                Some(place) => routing.urls_mut().nth(place)?.clone_from(to),
            }
        }
        changed.state.set_routing(routing);
        Some(changed)
    }
}
