//! Moving links in and out. The files themselves are the business of `linkwren_formats`.

mod batch;
mod export;
mod files;
mod import;
mod outcome;
mod taken_codes;
mod upload_run;
mod upload_status;
mod uploads;

use std::sync::Arc;

use linkwren_domain::ids::AccountId;
pub use linkwren_formats::{DateOrder, ExportFormat, ReadOptions, ResultSheet};
use linkwren_store::Store;
use tokio::sync::Semaphore;

pub use self::{
    files::{Download, for_spreadsheets},
    import::Import,
    outcome::{CodeOutcome, ImportSummary, RowOutcome},
    upload_status::{RowPreview, Stage, Upload, UploadReport},
    uploads::{MAX_UPLOAD_BYTES, UploadWriter},
};
use crate::{
    config::Config,
    links::Links,
    rate_limit::{HOUR, RateLimit},
};

const UPLOADS_AT_ONCE: usize = 2;
const READERS_AT_ONCE: usize = 2;

pub struct Imports {
    store: Store,
    config: Arc<Config>,
    links: Arc<Links>,
    /// For the uploads that are being previewed or imported.
    upload_turns: Semaphore,
    /// For the threads that read files.
    readers: Arc<Semaphore>,
    preview_limit: RateLimit<AccountId>,
}

impl Imports {
    pub(crate) fn new(store: Store, config: Arc<Config>, links: Arc<Links>) -> Self {
        Self {
            store,
            config,
            links,
            upload_turns: Semaphore::new(UPLOADS_AT_ONCE),
            readers: Semaphore::new(READERS_AT_ONCE).into(),
            preview_limit: RateLimit::new(60, HOUR, "Too many uploads and previews."),
        }
    }
}
