//! Cases, their evidence, the audit log, and the lists and schedules that screening works from.

mod cases;
mod decisions;
mod finding_changes;
mod findings;
mod lists;
mod queue;
mod reports;
mod rescans;
mod traffic;

pub use self::{
    cases::NewCase,
    decisions::Previous,
    finding_changes::{FindingChange, PendingFindingChange},
    lists::AliasGrant,
    queue::QueuePosition,
};
