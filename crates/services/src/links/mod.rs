//! Making, changing and finding links.

mod aliases;
mod batch;
mod create;
mod draft;
mod edit;
mod id_allocator;
mod idempotency;
mod misprints;
mod moving;
mod passwords;
mod read;
mod replace;
mod reuse;
mod save;
mod screen;
mod tags;

use std::{sync::Arc, time::Duration};

use linkwren_domain::{
    Error, ErrorKind, Result,
    ids::{AccountId, LinkId},
    links::{Link, cipher::CodeCipher},
};
use linkwren_store::{Batcher, ListVersions, Store};

use self::id_allocator::IdAllocator;
pub(crate) use self::{
    batch::ImportedEdit,
    screen::{ScreeningMode, ScreeningResult},
};
pub use self::{
    batch::{BatchItem, MAX_BATCH},
    edit::{BulkAction, BulkOutcome},
    misprints::Misprint,
    passwords::LinkPasswords,
    read::{LinkDetail, LinkRow},
    replace::ReplacementRow,
    reuse::Reuse,
    tags::{MOST_RETAGGED, Retagged},
};
use crate::{
    config::Config,
    domain_cache::DomainCache,
    fair_share::FairShare,
    rate_limit::{HOUR, LocalLimit, MINUTE, RateLimit},
    screening::Screening,
    slow_reads::SlowReads,
};

/// An import may hold the next generated code, so more than one is tried.
pub(crate) const CODE_ATTEMPTS: usize = 5;
const BULK_EDITS_PER_MINUTE: u32 = 30;
const REPLACEMENTS_PER_HOUR: u32 = 30;
const LONGEST_EDIT_WAIT: Duration = Duration::from_secs(10);

pub struct Links {
    store: Store,
    config: Arc<Config>,
    pub(crate) domains: Arc<DomainCache>,
    pub passwords: LinkPasswords,
    screening: Arc<Screening>,
    cipher: CodeCipher,
    ids: IdAllocator,
    writer: Batcher<(Link, ListVersions), bool>,
    slow_reads: Arc<SlowReads>,
    /// One at a time, so that a takedown waits behind no more than one of each account's.
    edit_turns: FairShare<AccountId>,
    bulk_limit: RateLimit<AccountId>,
    /// Their links count towards the quota of imports.
    batch_limit: RateLimit<AccountId>,
    /// Links of batches that are screened. Unlike the quota, it counts those that are then refused.
    screenings: LocalLimit<AccountId>,
    /// Applying one, or undoing it. Its links do not count towards `create_limit`.
    replace_limit: RateLimit<AccountId>,
    /// Each move stays in its link's history.
    move_limit: RateLimit<AccountId>,
    /// An edit of destinations, rules or the password counts as a new link.
    create_limit: RateLimit<AccountId>,
    /// So that nobody can fill the audit log by trying again and again.
    refusals_logged: LocalLimit<AccountId>,
}

impl Links {
    pub(crate) async fn new(
        store: Store,
        config: Arc<Config>,
        domains: Arc<DomainCache>,
        screening: Arc<Screening>,
        slow_reads: Arc<SlowReads>,
    ) -> Result<Self> {
        let per_minute = config.create_per_minute;
        Ok(Self {
            cipher: store.code_cipher().await?,
            ids: IdAllocator::new(store.clone()),
            writer: store.link_writer(),
            slow_reads,
            edit_turns: FairShare::new(1, LONGEST_EDIT_WAIT, "Too many changes at once."),
            bulk_limit: RateLimit::new(
                &store,
                BULK_EDITS_PER_MINUTE,
                MINUTE,
                format!("You can change several links at once {BULK_EDITS_PER_MINUTE} times a minute."),
            )
            .named("bulk"),
            batch_limit: RateLimit::new(
                &store,
                per_minute,
                MINUTE,
                format!("You can send {per_minute} batches a minute."),
            )
            .named("batch"),
            screenings: LocalLimit::new(
                config.import_rows_per_day.saturating_mul(2).max(2 * MAX_BATCH as u32),
                24 * HOUR,
                "Your batches have tried too many links today.",
            ),
            passwords: LinkPasswords::new(),
            replace_limit: RateLimit::new(
                &store,
                REPLACEMENTS_PER_HOUR,
                HOUR,
                format!("You can apply or undo {REPLACEMENTS_PER_HOUR} replacements an hour."),
            )
            .named("replace"),
            move_limit: RateLimit::new(
                &store,
                per_minute,
                MINUTE,
                format!("You can move links {per_minute} times a minute."),
            )
            .named("move"),
            create_limit: RateLimit::new(
                &store,
                per_minute,
                MINUTE,
                format!("You can make {per_minute} links a minute."),
            )
            .named("create"),
            refusals_logged: LocalLimit::new(600, HOUR, ""),
            store,
            config,
            domains,
            screening,
        })
    }

    /// Records that the database is alive, which keeps the next jump of the counter short. Call it every few seconds.
    pub async fn heartbeat(&self) -> Result<()> {
        self.ids.heartbeat().await
    }

    /// A new id, with the chosen code or else the one that is generated from it.
    pub(crate) async fn next_code(&self, chosen: Option<&str>) -> Result<(LinkId, String)> {
        let id = self.ids.next().await?;
        let code = chosen.map(str::to_owned).or_else(|| self.cipher.encode(id.0));
        Ok((id, code.ok_or_else(|| Error::new(ErrorKind::Internal, "Every code has been used. Aliases still work."))?))
    }
}
