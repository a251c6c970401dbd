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
        let ends =
            self.changes.iter().map(|it| if backwards { (&it.after, &it.before) } else { (&it.before, &it.after) });
        let changes: Vec<(&String, &String)> = ends.collect();
        let (mut changed, mut routing) = (link.clone(), link.state.routing().clone());
        for (nth, (from, to)) in changes.iter().copied().enumerate() {
            // Rules may have moved. Only if the link has the URL more often than it is to be replaced does its place count.
            let places: Vec<usize> = link.urls().enumerate().filter(|(_, url)| url == from).map(|(at, _)| at).collect();
            let among = |changes: &[(&String, &String)]| changes.iter().filter(|(other, _)| *other == from).count();
            let place = match places.len() == among(&changes) {
                true => *places.get(among(&changes[..nth]))?,
                false => *places.iter().find(|place| **place == self.changes[nth].place)?,
            };
            match place.checked_sub(1) {
                None => changed.set_destination(to),
                Some(place) => routing.urls_mut().nth(place)?.clone_from(to),
            }
        }
        changed.state.set_routing(routing);
        Some(changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        accounts::Actor,
        links::{LinkFields, LinkInput},
        urls::BaseUrls,
    };

    /// The first is its own destination, and the others are its rules'.
    fn link(hosts: &str) -> Link {
        let mut urls = hosts.chars().map(|host| format!("https://{host}.example/"));
        let long_url = urls.next();
        let rules: Vec<_> = urls.map(|url| serde_json::json!({"when": {"system": ["iOS"]}, "long_url": url})).collect();
        let routing = serde_json::from_value(serde_json::json!({"rules": rules})).unwrap();
        let base: url::Url = "https://short.example".parse().unwrap();
        let bases = BaseUrls { dashboard: base.clone(), api: base.clone(), short: base };
        let fields = LinkFields::parse(&LinkInput { long_url, routing, ..LinkInput::default() }, &bases).unwrap();
        fields.new_link(&Actor::operator(), Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn an_undo_follows_a_rule_that_has_moved_unless_that_is_a_guess() {
        let change = UrlChange { place: 1, before: "https://o.example/".into(), after: "https://n.example/".into() };
        let replaced =
            ReplacedLink { link: LinkId::NONE, changes: vec![change], outcome: Outcome::Changed, reason: None };
        for (now, undone) in [("an", Some("ao")), ("abn", Some("abo")), ("nn", Some("no")), ("nbn", None), ("ab", None)]
        {
            assert_eq!(replaced.applied_to(&link(now), true), undone.map(link), "{now}");
        }
    }
}
