use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::ids::DecisionId;

/// A decision keeps the rule that it replaced as JSON, so this is a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// A domain, or a canonical URL prefix, which has a slash.
    pub pattern: String,
    pub allows: bool,
    pub reason: String,
    pub by: String,
    pub at: Timestamp,
    /// The decision that made it.
    pub decision: DecisionId,
    /// An allow rule overrides the findings that were filed from this decision on.
    pub overrides_from: DecisionId,
}

impl Rule {
    /// A rule that is made again has another, so that nothing which was decided about the first applies to it.
    pub fn finding_name(&self) -> String {
        match self.decision {
            DecisionId::NONE => format!("rule:{}", self.pattern),
            decision => format!("rule-{decision}:{}", self.pattern),
        }
    }

    /// `None` unless this is the name of a rule's finding.
    pub fn pattern_in(finding_name: &str) -> Option<&str> {
        Some(finding_name.strip_prefix("rule")?.split_once(':')?.1)
    }
}

crate::named_enum! {
    /// How a listed word is looked for in an alias.
    pub enum WordKind {
        /// As the whole alias.
        Reserved = "reserved",
        /// Alone, disguised, or beside a word such as "login".
        Brand = "brand",
        /// As one of the alias's words.
        Profanity = "profanity",
        /// Anywhere, even inside another word.
        Fragment = "fragment",
    }
}
