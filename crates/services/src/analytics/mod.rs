//! Reading clicks, and sharing them.

mod bots;
mod report;
mod sharing;
mod single_clicks;
mod table;
mod visits;

use std::{sync::Arc, time::Duration};

use linkwren_domain::ids::AccountId;
use linkwren_store::Store;

pub use self::{
    report::{Days, Report, ReportQuery, Selection},
    sharing::Shared,
    table::{LinkTable, TableOrder, TopLinks},
    visits::{MOST_VISITS, VisitQuery},
};
use crate::{audit::Trail, config::Config, domain_cache::DomainCache, fair_share::FairShare, slow_reads::SlowReads};

const LONGEST_DOWNLOAD_WAIT: Duration = Duration::from_secs(5);

pub struct Analytics {
    store: Store,
    config: Arc<Config>,
    domains: Arc<DomainCache>,
    slow_reads: Arc<SlowReads>,
    trail: Arc<Trail>,
    /// A download holds memory for as long as it is being read.
    downloads: FairShare<(AccountId, bool)>,
    recent_visits: visits::RecentVisits,
}

impl Analytics {
    pub(crate) fn new(
        store: Store,
        config: Arc<Config>,
        domains: Arc<DomainCache>,
        slow_reads: Arc<SlowReads>,
        trail: Arc<Trail>,
    ) -> Self {
        let downloads = FairShare::new(1, LONGEST_DOWNLOAD_WAIT, "Another download of figures is under way.");
        Self { store, config, domains, slow_reads, trail, downloads, recent_visits: visits::RecentVisits::new() }
    }
}

/// For figures that only stand beside something else, which can do without them.
pub(crate) fn if_available<T>(figures: linkwren_store::Result<T>) -> linkwren_store::Result<Option<T>> {
    match figures {
        Err(error) if error.is_of_figures() => Ok(None),
        figures => figures.map(Some),
    }
}
