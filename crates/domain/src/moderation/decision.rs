use jiff::Timestamp;

use super::{case::Subject, lists::Rule};
use crate::ids::DecisionId;

crate::named_enum! {
    pub enum Decision {
        Dismiss = "dismiss",
        Warn = "warn",
        TakeDown = "take_down",
        Reinstate = "reinstate",
        BlockDomain = "block_domain",
        Suspend = "suspend",
    }
}

impl Decision {
    pub fn applies_to(self, subject: &Subject) -> bool {
        match subject {
            Subject::Link(_) => true,
            Subject::Account(_) => matches!(self, Self::Dismiss | Self::Reinstate | Self::Suspend),
            Subject::Entry(name) if Rule::pattern_in(name).is_some() => {
                matches!(self, Self::Dismiss | Self::Reinstate | Self::TakeDown)
            }
            Subject::Entry(_) => !matches!(self, Self::BlockDomain | Self::Suspend),
        }
    }
}

/// One act of a moderator, on any number of cases or on a rule. It is undone as a whole.
#[derive(Clone, Debug)]
pub struct DecisionRecord {
    pub id: DecisionId,
    pub at: Timestamp,
    pub by: String,
    /// What was done, in the past tense, and to what.
    pub summary: String,
    pub reason: String,
    pub undone_by: Option<String>,
}
