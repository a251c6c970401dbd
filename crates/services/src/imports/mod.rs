//! Moving links in and out. The files themselves are the business of `linkwren_formats`.

mod additions;
mod batch;
mod candidate;
mod deleted_rows;
mod export;
mod export_everything;
mod import;
mod old_server;
mod outcome;
mod owners;
mod placement;
mod reader;
mod reader_process;
mod servers;
mod taken_codes;
mod terms;
mod undo;
mod upload_fetch;
mod upload_run;
mod upload_status;
mod uploads;
mod verify;

use std::{sync::Arc, time::Duration};

use linkwren_domain::ids::AccountId;
pub use linkwren_formats::{DateOrder, ExportFormat, ReadOptions, ResultSheet, bundle};
use linkwren_store::Store;
use tokio::sync::Semaphore;

pub use self::{
    import::{Import, ImportRequest},
    outcome::{CodeOutcome, ImportSummary, RowOutcome},
    reader::{READ_FILE, read_file},
    servers::{Fetched, Server, Shortener},
    terms::Choices,
    upload_status::{RowPreview, Stage, Upload, UploadReport},
    uploads::{MAX_UPLOAD_BYTES, UploadWriter},
    verify::{Comparison, Verified},
};
use crate::{
    audit::Trail,
    config::Config,
    domains::Domains,
    fair_share::FairShare,
    links::Links,
    outbound::Outbound,
    rate_limit::{HOUR, RateLimit},
    slow_reads::SlowReads,
};

const UPLOADS_AT_ONCE: usize = 2;
const LONGEST_UPLOAD_WAIT: Duration = Duration::from_secs(86_400);

pub struct Imports {
    store: Store,
    config: Arc<Config>,
    links: Arc<Links>,
    domains: Arc<Domains>,
    outbound: Arc<Outbound>,
    /// For the uploads that are being previewed or imported.
    upload_turns: Semaphore,
    /// So that no account has them all.
    own_upload_turns: FairShare<AccountId>,
    slow_reads: Arc<SlowReads>,
    preview_limit: RateLimit<AccountId>,
    undo_limit: RateLimit<AccountId>,
    trail: Arc<Trail>,
}

impl Imports {
    pub(crate) fn new(
        store: Store,
        config: Arc<Config>,
        (links, domains): (Arc<Links>, Arc<Domains>),
        outbound: Arc<Outbound>,
        slow_reads: Arc<SlowReads>,
        trail: Arc<Trail>,
    ) -> Self {
        Self {
            config,
            links,
            domains,
            outbound,
            upload_turns: Semaphore::new(UPLOADS_AT_ONCE),
            own_upload_turns: FairShare::new(1, LONGEST_UPLOAD_WAIT, "Too many of your files are waiting."),
            slow_reads,
            preview_limit: RateLimit::new(&store, 60, HOUR, "Too many uploads and previews."),
            undo_limit: RateLimit::new(&store, 30, HOUR, "You can undo or redo 30 imports an hour."),
            store,
            trail,
        }
    }
}
