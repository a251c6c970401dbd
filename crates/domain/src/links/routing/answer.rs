//! Which of a link's destinations a visitor gets. The short host and the tester both ask here.

use std::{borrow::Cow, fmt};

use super::{Routing, forwarding::with_query, visit::Visit};

/// What decided. Rules and sides are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    Rule(usize),
    Side(usize),
    Fallback,
    /// The link's own destination.
    Default,
}

/// As figures and the archive name it, counting from 1.
impl fmt::Display for Choice {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(at) => write!(to, "rule-{}", at + 1),
            Self::Side(at) => write!(to, "side-{}", at + 1),
            Self::Fallback => to.write_str("fallback"),
            Self::Default => to.write_str(Self::DEFAULT_NAME),
        }
    }
}

impl Choice {
    pub const DEFAULT_NAME: &str = "default";
}

#[derive(Debug, PartialEq, Eq)]
pub struct Answer<'a> {
    /// With the visitor's query, if that is forwarded.
    pub url: Cow<'a, str>,
    pub choice: Choice,
}

impl Routing {
    /// For a link that is open.
    pub(in crate::links) fn choose<'a>(&'a self, destination: &'a str, visit: &Visit<'_>) -> Answer<'a> {
        let may_hold = |at: usize| visit.ruled_out.unbounded_shr(at as u32) & 1 == 0;
        let by_rule = self.rules.iter().enumerate().find(|(at, rule)| may_hold(*at) && rule.when.hold(visit));
        let by_rule = by_rule.map(|(at, rule)| (Choice::Rule(at), rule.long_url.as_str()));
        let (choice, url) = by_rule.or_else(|| self.side(visit.lot)).unwrap_or((Choice::Default, destination));
        self.answer(choice, url, visit)
    }

    pub(in crate::links) fn fall_back(&self, visit: &Visit<'_>) -> Option<Answer<'_>> {
        Some(self.answer(Choice::Fallback, self.fallback_url.as_deref()?, visit))
    }

    /// The sides lie in a row, so a change of weights moves no more visitors than it must.
    fn side(&self, lot: u64) -> Option<(Choice, &str)> {
        let total: u128 = self.split.iter().map(|side| u128::from(side.weight)).sum();
        let (place, mut end) = ((u128::from(lot) * total) >> u64::BITS, 0);
        self.split.iter().enumerate().find_map(|(at, side)| {
            end += u128::from(side.weight);
            (place < end).then_some((Choice::Side(at), side.long_url.as_str()))
        })
    }

    fn answer<'a>(&self, choice: Choice, url: &'a str, visit: &Visit<'_>) -> Answer<'a> {
        Answer { url: if self.forward_query { with_query(url, visit.query) } else { url.into() }, choice }
    }
}
