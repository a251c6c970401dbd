//! Abuse control: evidence comes in as reports and findings, gathers in cases, and moderators decide.

mod audit;
mod case_file;
mod decide;
mod finding_changes;
mod findings;
mod lists;
mod queue;
mod recheck;
mod replay;
mod reports;
mod rescreen;
mod scope;
mod sweep;
mod webhook;

use std::sync::Arc;

use linkwren_domain::ids::AccountId;
use linkwren_store::Store;

pub(crate) use self::{
    audit::{AuditContext, SCREENING},
    findings::{edit_for, file_finding, keep_evidence},
};
pub use self::{
    case_file::CaseFile,
    lists::AliasLists,
    queue::queue_cursor,
    replay::standing_entries,
    reports::{NewReport, Sanction},
    scope::SelectedCase,
};
use crate::{
    config::Config,
    outbound::Outbound,
    rate_limit::{HOUR, Network, RateLimit},
    screening::Screening,
    slow_reads::SlowReads,
};

pub struct Moderation {
    store: Store,
    config: Arc<Config>,
    screening: Arc<Screening>,
    outbound: Arc<Outbound>,
    slow_reads: Arc<SlowReads>,
    report_limit: RateLimit<Network>,
    appeal_limit: RateLimit<AccountId>,
}

impl Moderation {
    pub(crate) fn new(
        store: Store,
        config: Arc<Config>,
        screening: Arc<Screening>,
        outbound: Arc<Outbound>,
        slow_reads: Arc<SlowReads>,
    ) -> Self {
        Self {
            store,
            config,
            screening,
            outbound,
            slow_reads,
            report_limit: RateLimit::new(20, HOUR, "Too many reports from your address."),
            appeal_limit: RateLimit::new(20, HOUR, "Too many appeals."),
        }
    }
}
