//! Cases, their evidence, the audit log, and the lists and schedules that screening works from.

mod audit;
mod cases;
mod evidence;
mod finding_changes;
mod lists;
mod rescans;
mod traffic;

pub use self::{
    cases::{NewCase, QueuePosition},
    evidence::FindingsOf,
    finding_changes::PendingFindingChange,
    lists::AliasGrant,
};
