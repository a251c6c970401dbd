use std::borrow::Cow;

use jiff::Timestamp;

use super::lists::Rule;
use crate::{ids::DecisionId, links::Verdict};

crate::named_enum! {
    pub enum Category {
        Phishing = "phishing",
        Malware = "malware",
        Spam = "spam",
        Trademark = "trademark",
        Other = "other",
    }
}

crate::named_enum! {
    /// What a finding does to its link until a moderator clears it.
    pub enum Effect {
        /// Nothing but put it in the queue.
        Queue = "queue",
        /// A warning in Google's name, for as long as Google keeps confirming it.
        Advise = "advise",
        Warn = "warn",
        Stop = "stop",
    }
}

impl Effect {
    pub fn hold(self) -> Option<Verdict> {
        match self {
            Self::Queue | Self::Advise => None,
            Self::Warn => Some(Verdict::Warned),
            Self::Stop => Some(Verdict::TakenDown),
        }
    }

    /// What visitors meet. An advisory warns too, but runs out by itself and so is no hold.
    pub fn sanction(self) -> Option<Verdict> {
        self.hold().or((self == Self::Advise).then_some(Verdict::Warned))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The same whenever the same thing is found, so that one that was cleared is known again.
    pub name: String,
    pub effect: Effect,
    /// A sentence for the owner and the moderator.
    pub detail: String,
}

impl Finding {
    pub fn listed_in_feed(feed: &str, entry: &str) -> Self {
        Self {
            name: format!("feed:{entry}"),
            effect: Effect::Stop,
            detail: format!("The threat feed {feed} has listed {entry}"),
        }
    }

    /// A text that may be a finding's detail, without the feed's name, which is the operator's own business.
    pub fn for_owner(text: &str) -> Cow<'_, str> {
        let Some((before, rest)) = text.split_once("The threat feed ") else { return text.into() };
        // The second is how 0.1.0 stored it.
        let parts = [" has listed ", " lists "].into_iter().find_map(|verb| Some((verb, rest.rsplit_once(verb)?.1)));
        parts.map_or(text.into(), |(verb, entry)| format!("{before}A threat feed{verb}{entry}").into())
    }

    /// The rule's pattern, or the feed's entry, in a finding's name.
    pub fn title(name: &str) -> &str {
        name.split_once(':').map_or(name, |(_, title)| title)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FiledFinding {
    pub finding: Finding,
    pub destination: String,
    pub at: Timestamp,
    /// The newest decision when it was filed.
    pub filed_after: DecisionId,
    /// It is evidence in the link's own case, on which nobody has decided.
    pub is_pending: bool,
    /// A moderator has freed the link of it, and it does not come back.
    pub cleared: bool,
    /// Its block rule is gone, or an allow rule overrides it.
    pub lapsed: bool,
}

impl FiledFinding {
    pub fn stands(&self) -> bool {
        !self.cleared && !self.lapsed
    }

    /// Whether finding the same at this destination would be no news.
    pub fn covers(&self, destination: &str) -> bool {
        self.cleared || !self.lapsed || destination == self.destination
    }

    pub fn cause(&self) -> Option<Cause> {
        let kind = if Rule::pattern_in(&self.finding.name).is_some() { CauseKind::Rule } else { CauseKind::Screening };
        let sanction = self.finding.effect.sanction().filter(|_| self.stands())?;
        Some(Cause { kind, sanction, reason: self.finding.detail.clone() })
    }
}

/// The gravest hold of those that stand.
pub fn hold_of(findings: &[FiledFinding]) -> Option<Verdict> {
    findings.iter().filter(|filed| filed.stands()).filter_map(|filed| filed.finding.effect.hold()).max()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CauseKind {
    Verdict,
    Suspension,
    Rule,
    Screening,
}

/// One thing that stops a link, or warns about it. Lifting one touches no other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub kind: CauseKind,
    pub sanction: Verdict,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct Report {
    /// `None` for the owner's appeal.
    pub category: Option<Category>,
    pub details: Option<String>,
    pub destination: Option<String>,
    pub at: Timestamp,
    pub settled: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_owner_is_not_told_a_feed_s_name() {
        let detail = Finding::listed_in_feed("/srv/our lists /a.txt", "bad.example/x").detail;
        assert_eq!(
            Finding::for_owner(&format!("It redirects. {detail}")),
            "It redirects. A threat feed has listed bad.example/x"
        );
        assert_eq!(Finding::for_owner("Spam"), "Spam");
    }
}
