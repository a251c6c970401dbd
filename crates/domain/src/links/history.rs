//! Who changed what on a link, and when.

use jiff::Timestamp;

use super::model::Link;

crate::named_enum! {
    pub enum EditKind {
        Destination = "destination",
        Expiry = "expiry",
        Rules = "rules",
        Split = "split",
        Fallback = "fallback",
        Start = "start",
        Limit = "limit",
        Forwarding = "forwarding",
        PasswordSet = "password_set",
        PasswordRemoved = "password_removed",
        Locked = "locked",
        Unlocked = "unlocked",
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
    /// Those whose values hold URLs, which deletion erases.
    pub const WITH_DESTINATIONS: [Self; 4] = [Self::Destination, Self::Rules, Self::Split, Self::Fallback];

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
        let routing = link.state.routing();
        [
            (EditKind::Destination, link.destination().map(str::to_owned)),
            (EditKind::Fallback, routing.fallback_url.clone()),
            (EditKind::Start, routing.starts_at.map(|at| at.to_string())),
            (EditKind::Limit, routing.max_clicks.map(|most| most.to_string())),
            (EditKind::Forwarding, Some(if routing.forward_query { "on" } else { "off" }.to_owned())),
            (EditKind::Expiry, link.state.expires_at.map(|at| at.to_string())),
            (EditKind::Title, link.title.clone()),
            (EditKind::Tags, (!link.tags.is_empty()).then(|| link.tags.join(", "))),
        ]
    };
    let mut edits: Vec<Edit> = std::iter::zip(values(old), values(new))
        .filter(|(before, after)| before != after)
        .map(|((what, before), (_, after))| Edit { what, before, after })
        .collect();
    let (was, is) = (old.state.routing(), new.state.routing());
    edits.extend(changed_lines(EditKind::Rules, &was.rule_lines(), &is.rule_lines()));
    edits.extend(changed_lines(EditKind::Split, &was.side_lines(), &is.side_lines()));
    let switches = [
        (
            was.password_hash != is.password_hash,
            is.password_hash.is_some(),
            EditKind::PasswordSet,
            EditKind::PasswordRemoved,
        ),
        (old.state.disabled != new.state.disabled, new.state.disabled, EditKind::Disabled, EditKind::Enabled),
        (old.state.locked != new.state.locked, new.state.locked, EditKind::Locked, EditKind::Unlocked),
    ];
    let switches = switches.into_iter().filter(|(has_changed, ..)| *has_changed);
    edits.extend(switches.map(|(_, is_on, on, off)| switched(if is_on { on } else { off })));
    edits
}

/// Only the lines that went and came, unless they are the same ones in another order.
fn changed_lines(what: EditKind, old: &[String], new: &[String]) -> Option<Edit> {
    let is_reordered = old.len() == new.len() && old.iter().all(|line| new.contains(line));
    let only_in = |these: &[String], those: &[String]| {
        let lines = these.iter().filter(|line| is_reordered || !those.contains(line));
        Some(lines.map(String::as_str).collect::<Vec<&str>>().join("\n")).filter(|text| !text.is_empty())
    };
    (old != new).then(|| Edit { what, before: only_in(old, new), after: only_in(new, old) })
}
