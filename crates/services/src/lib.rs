//! Every rule and every permission check. Server functions, REST handlers and CLI commands are thin doors to the
//! methods of [`Services`].

mod accounts;
mod analytics;
mod download;
mod imports;
mod links;
mod moderation;
mod rate_limit;
mod recovery;
mod screening;
mod secret;

use std::sync::Arc;

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use linkwren_domain::{
    Result,
    links::{Link, cipher::CodeCipher},
    urls::BaseUrls,
};
pub use linkwren_formats::{DateOrder, ExportFormat, ReadOptions, ResultSheet, stats_csv};
use linkwren_store::{Batcher, KeyHolder, Store};
use tokio::sync::Semaphore;

use crate::{accounts::Passwords, links::id_allocator::IdAllocator, rate_limit::Limits, screening::Screening};
pub use crate::{
    accounts::{Credentials, People},
    analytics::{Days, Overview, SharedStats},
    download::download,
    imports::{
        CodeOutcome, Download, Import, ImportSummary, MAX_UPLOAD_BYTES, RowOutcome, RowPreview, Stage, Upload,
        UploadReport, UploadWriter, for_spreadsheets,
    },
    links::{BulkAction, LinkDetail, LinkRow, Qr},
    moderation::{AliasLists, CaseFile, NewReport, Sanction, ScreeningStatus, SelectedCase, queue_cursor},
    screening::{FeedStatus, GoogleApi, GoogleService, ScreeningPolicy},
    secret::digest,
};

/// The settings that the rules depend on.
pub struct Policy {
    pub urls: BaseUrls,
    pub time_zone: TimeZone,
    pub create_per_minute: u32,
    pub import_rows_per_day: u32,
    pub screening: ScreeningPolicy,
}

pub struct Services {
    store: Store,
    policy: Policy,
    cipher: CodeCipher,
    ids: IdAllocator,
    link_writer: Batcher<Link, bool>,
    key_reader: Batcher<[u8; 32], Option<KeyHolder>>,
    limits: Limits,
    /// For the uploads that are being previewed or imported.
    upload_turns: Semaphore,
    import_readers: Arc<Semaphore>,
    passwords: Passwords,
    screening: Screening,
}

impl Services {
    pub async fn new(store: Store, policy: Policy) -> Result<Self> {
        Ok(Self {
            cipher: store.code_cipher().await?,
            ids: IdAllocator::new(store.clone()),
            link_writer: store.link_writer(),
            key_reader: store.key_reader(),
            upload_turns: Semaphore::new(2),
            import_readers: Semaphore::new(2).into(),
            limits: Limits::new(policy.create_per_minute),
            passwords: Passwords::new(),
            screening: Screening::new(store.clone(), &policy.screening)?,
            store,
            policy,
        })
    }

    pub fn urls(&self) -> &BaseUrls {
        &self.policy.urls
    }

    pub fn time_zone(&self) -> &TimeZone {
        &self.policy.time_zone
    }

    pub fn day_of(&self, at: Timestamp) -> Date {
        self.policy.time_zone.to_datetime(at).date()
    }

    pub fn today(&self) -> Date {
        self.day_of(Timestamp::now())
    }

    /// Records that the database is alive, which keeps the next jump of the counter short. Call it every few seconds.
    pub async fn heartbeat(&self) -> Result<()> {
        self.ids.heartbeat().await
    }

    /// Swaps in the content of the threat feed at this position in the policy, and returns its number of entries.
    pub fn load_feed(&self, index: usize, content: &[u8]) -> Result<usize, String> {
        self.screening.feeds.load(index, content)
    }

    pub fn note_feed_refresh(&self, index: usize) {
        self.screening.feeds.note_refresh(index);
    }

    /// Until this is called, an installation with threat feeds accepts no link.
    pub fn feeds_are_loaded(&self) {
        self.screening.feeds.settled.cancel();
    }

    /// Returns once a change is in force on every live node, or after 2 s.
    async fn enforce(&self, seq: Option<i64>) {
        if let Some(seq) = seq {
            self.store.wait_until_enforced(seq).await;
        }
    }
}
