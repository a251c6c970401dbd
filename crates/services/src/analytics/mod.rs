//! Reading clicks, and sharing them.

mod sharing;
mod stats;

use std::sync::Arc;

pub use linkwren_formats::stats_csv;
use linkwren_store::Store;

pub use self::{
    sharing::SharedStats,
    stats::{Days, Overview},
};
use crate::{config::Config, slow_reads::SlowReads};

pub struct Analytics {
    store: Store,
    config: Arc<Config>,
    slow_reads: Arc<SlowReads>,
}

impl Analytics {
    pub(crate) fn new(store: Store, config: Arc<Config>, slow_reads: Arc<SlowReads>) -> Self {
        Self { store, config, slow_reads }
    }
}
