//! Moving links in and out. The files themselves are the business of `linkwren_formats`.

mod batch;
mod candidate;
mod deleted_rows;
mod export;
mod import;
mod outcome;
mod placement;
mod reader;
mod reader_process;
mod taken_codes;
mod upload_run;
mod upload_status;
mod uploads;

use std::{sync::Arc, time::Duration};

use linkwren_domain::ids::AccountId;
pub use linkwren_formats::{DateOrder, ExportFormat, ReadOptions, ResultSheet};
use linkwren_store::Store;
use tokio::sync::Semaphore;

pub use self::{
    import::Import,
    outcome::{CodeOutcome, ImportSummary, RowOutcome},
    reader::{READ_FILE, read_file},
    upload_status::{RowPreview, Stage, Upload, UploadReport},
    uploads::{MAX_UPLOAD_BYTES, UploadWriter},
};
use crate::{
    audit::Trail,
    config::Config,
    fair_share::FairShare,
    links::Links,
    rate_limit::{HOUR, RateLimit},
    slow_reads::SlowReads,
};

const UPLOADS_AT_ONCE: usize = 2;
const LONGEST_UPLOAD_WAIT: Duration = Duration::from_secs(86_400);

pub struct Imports {
    store: Store,
    config: Arc<Config>,
    links: Arc<Links>,
    /// For the uploads that are being previewed or imported.
    upload_turns: Semaphore,
    /// So that no account has them all.
    own_upload_turns: FairShare<AccountId>,
    slow_reads: Arc<SlowReads>,
    preview_limit: RateLimit<AccountId>,
    trail: Arc<Trail>,
}

impl Imports {
    pub(crate) fn new(
        store: Store,
        config: Arc<Config>,
        links: Arc<Links>,
        slow_reads: Arc<SlowReads>,
        trail: Arc<Trail>,
    ) -> Self {
        Self {
            config,
            links,
            upload_turns: Semaphore::new(UPLOADS_AT_ONCE),
            own_upload_turns: FairShare::new(1, LONGEST_UPLOAD_WAIT, "Too many of your files are waiting."),
            slow_reads,
            preview_limit: RateLimit::new(&store, 60, HOUR, "Too many uploads and previews."),
            store,
            trail,
        }
    }
}
