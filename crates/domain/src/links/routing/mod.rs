//! Links that decide: where a visitor goes, and whether they get there at all.

mod answer;
mod conditions;
mod forwarding;
mod input;
mod sieve;
mod visit;
mod wording;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::answer::{Answer, Choice};
pub use self::{
    conditions::{Conditions, Network},
    input::{MAX_CLICKS, MAX_LISTED, MAX_PAIR_PART, MAX_PAIRS, MAX_PASSWORD, MAX_RULES, MAX_SIDES, RoutingInput},
    sieve::Sieve,
    visit::Visit,
};

/// This, [`Side`] and [`Routing`] are stored and exported as JSON, so their fields keep their spelling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub when: Conditions,
    pub long_url: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Side {
    pub long_url: String,
    pub weight: u32,
}

/// What a link has beyond one destination for everyone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Routing {
    pub rules: Vec<Rule>,
    pub split: Vec<Side>,
    pub forward_query: bool,
    pub starts_at: Option<Timestamp>,
    pub max_clicks: Option<i64>,
    pub password_hash: Option<String>,
    pub fallback_url: Option<String>,
}

impl Routing {
    /// That of a plain link.
    pub const NONE: &Self = &Self {
        rules: Vec::new(),
        split: Vec::new(),
        forward_query: false,
        starts_at: None,
        max_clicks: None,
        password_hash: None,
        fallback_url: None,
    };

    /// Those of the rules, the sides and the fallback, in that order and with any repeats.
    pub fn urls(&self) -> impl Iterator<Item = &str> {
        let (rules, sides) = (self.rules.iter(), self.split.iter());
        let chosen = rules.map(|rule| &rule.long_url).chain(sides.map(|side| &side.long_url));
        chosen.chain(&self.fallback_url).map(String::as_str)
    }

    /// In the order of [`Self::urls`].
    pub fn urls_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let (rules, sides) = (self.rules.iter_mut(), self.split.iter_mut());
        rules.map(|rule| &mut rule.long_url).chain(sides.map(|side| &mut side.long_url)).chain(&mut self.fallback_url)
    }

    /// Whether a visitor has to give a password, or use up a click.
    pub fn is_gated(&self) -> bool {
        self.password_hash.is_some() || self.max_clicks.is_some()
    }

    /// For each rule, an earlier one that takes all its visitors, if there is one.
    pub fn shadowed_by(&self, rule: usize) -> Option<usize> {
        let later = &self.rules.get(rule)?.when;
        self.rules[..rule].iter().position(|earlier| earlier.when.covers(later))
    }

    /// The share of a side, in percent.
    pub fn share(&self, side: &Side) -> f64 {
        100.0 * f64::from(side.weight) / self.split.iter().map(|side| f64::from(side.weight)).sum::<f64>()
    }

    /// Roughly, of memory.
    pub fn bytes(&self) -> usize {
        let conditions: usize = self.rules.iter().map(|rule| size_of::<Rule>() + rule.when.bytes()).sum();
        size_of::<Self>() + conditions + self.urls().map(|url| size_of::<Side>() + url.len()).sum::<usize>()
    }
}
