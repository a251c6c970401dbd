//! Abuse control: evidence comes in as reports and findings, gathers in cases, and moderators decide.

mod alias_lists;
mod case_file;
mod causes;
mod decide;
mod finding_changes;
mod findings;
mod impact;
mod outcome;
mod queue;
mod recheck;
mod recording;
mod replay;
mod reports;
mod rescreen;
mod rules;
mod scope;
mod sweep;
mod undo;
mod webhook;

use std::sync::Arc;

use linkwren_domain::ids::AccountId;
use linkwren_store::Store;

pub use self::{
    alias_lists::AliasLists,
    case_file::{CaseFile, REPORTS_SHOWN},
    outcome::Decided,
    queue::queue_cursor,
    replay::standing_entries,
    reports::{NewReport, Sanction},
    rules::RuleKind,
    scope::SelectedCase,
};
pub(crate) use self::{
    causes::edit_for,
    findings::{file_finding, keep_evidence},
};
use crate::{
    config::Config,
    domains::Domains,
    rate_limit::{HOUR, Network, RateLimit},
    screening::Screening,
    slow_reads::SlowReads,
};

pub struct Moderation {
    store: Store,
    config: Arc<Config>,
    domains: Arc<Domains>,
    screening: Arc<Screening>,
    slow_reads: Arc<SlowReads>,
    report_limit: RateLimit<Network>,
    appeal_limit: RateLimit<AccountId>,
}

impl Moderation {
    pub(crate) fn new(
        store: Store,
        config: Arc<Config>,
        domains: Arc<Domains>,
        screening: Arc<Screening>,
        slow_reads: Arc<SlowReads>,
    ) -> Self {
        Self {
            config,
            domains,
            screening,
            slow_reads,
            report_limit: RateLimit::new(&store, 20, HOUR, "Too many reports from your address.").named("report"),
            appeal_limit: RateLimit::new(&store, 20, HOUR, "Too many appeals."),
            store,
        }
    }
}
