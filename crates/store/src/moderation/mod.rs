//! Cases, their evidence, the audit log, and the lists and schedules that screening works from.

mod audit;
mod cases;
mod evidence;
mod lists;
mod rescans;
mod traffic;

pub use self::{
    cases::{NewCase, QueuePosition},
    evidence::FindingsOf,
    lists::AliasGrant,
};
