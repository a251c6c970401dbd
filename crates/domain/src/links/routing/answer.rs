//! Which of a link's destinations a visitor gets. The short host and the tester both ask here.

use std::borrow::Cow;

use super::{Routing, forwarding::with_query, visit::Visit};

/// What decided. Rules and sides are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Rule(usize),
    Side(usize),
    Fallback,
    /// The link's own destination.
    Default,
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
        let by_rule = self.rules.iter().enumerate().find(|(_, rule)| rule.when.hold(visit));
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
