//! Cases, their evidence, and what moderators decide.

mod case;
mod decision;
mod evidence;
mod lists;

pub use self::{
    case::{Case, Exposure, Revision, Severity, Subject},
    decision::{Decision, DecisionRecord},
    evidence::{Category, Cause, CauseKind, Effect, FiledFinding, Finding, Report, hold_of},
    lists::{Rule, WordKind},
};
