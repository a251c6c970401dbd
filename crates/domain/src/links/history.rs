//! Who changed what on a link, and when.

use jiff::Timestamp;

use super::model::Link;

crate::named_enum! {
    pub enum EditKind {
        Destination = "destination",
        Expiry = "expiry",
        Title = "title",
        Tags = "tags",
        Disabled = "disabled",
        Enabled = "enabled",
        Deleted = "deleted",
        /// To another workspace.
        Moved = "moved",
        Warned = "warned",
        TakenDown = "taken_down",
        Reinstated = "reinstated",
        /// An appeal was turned down.
        Upheld = "upheld",
        /// That was undone.
        AppealReopened = "appeal_reopened",
    }
}

impl EditKind {
    pub fn is_moderation(self) -> bool {
        matches!(self, Self::Warned | Self::TakenDown | Self::Reinstated | Self::Upheld | Self::AppealReopened)
    }
}

/// For a moderator's decision, `after` is the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub what: EditKind,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Debug)]
pub struct HistoryEntry {
    pub at: Timestamp,
    pub by: String,
    pub edit: Edit,
}

/// The owner's edits that turn `old` into `new`.
pub fn edits_between(old: &Link, new: &Link) -> Vec<Edit> {
    let switched = |what: EditKind| Edit { what, before: None, after: None };
    if new.state.deleted != old.state.deleted {
        return vec![switched(EditKind::Deleted)];
    }
    let values = |link: &Link| {
        [
            (EditKind::Destination, link.destination().map(str::to_owned)),
            (EditKind::Expiry, link.state.expires_at.map(|at| at.to_string())),
            (EditKind::Title, link.title.clone()),
            (EditKind::Tags, (!link.tags.is_empty()).then(|| link.tags.join(", "))),
        ]
    };
    let mut edits: Vec<Edit> = std::iter::zip(values(old), values(new))
        .filter(|(before, after)| before != after)
        .map(|((what, before), (_, after))| Edit { what, before, after })
        .collect();
    if new.state.disabled != old.state.disabled {
        edits.push(switched(if new.state.disabled { EditKind::Disabled } else { EditKind::Enabled }));
    }
    edits
}
