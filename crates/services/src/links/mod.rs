//! Making, changing and finding links.

mod aliases;
mod create;
mod edit;
mod id_allocator;
mod idempotency;
mod qr;
mod read;
mod screen;

use std::sync::Arc;

use linkwren_domain::{
    Error, ErrorKind, Result,
    ids::{AccountId, LinkId},
    links::{Link, cipher::CodeCipher},
};
use linkwren_store::{Batcher, Store};

use self::id_allocator::IdAllocator;
pub(crate) use self::screen::{ScreeningMode, ScreeningResult};
pub use self::{
    edit::BulkAction,
    qr::Qr,
    read::{LinkDetail, LinkRow},
};
use crate::{
    config::Config,
    rate_limit::{HOUR, MINUTE, RateLimit},
    screening::Screening,
};

/// An import may hold the next generated code, so more than one is tried.
pub(crate) const CODE_ATTEMPTS: usize = 5;

pub struct Links {
    store: Store,
    config: Arc<Config>,
    screening: Arc<Screening>,
    cipher: CodeCipher,
    ids: IdAllocator,
    writer: Batcher<Link, bool>,
    /// A new destination counts as a new link.
    create_limit: RateLimit<AccountId>,
    /// So that nobody can fill the audit log by trying again and again.
    refusals_logged: RateLimit<AccountId>,
}

impl Links {
    pub(crate) async fn new(store: Store, config: Arc<Config>, screening: Arc<Screening>) -> Result<Self> {
        let per_minute = config.create_per_minute;
        Ok(Self {
            cipher: store.code_cipher().await?,
            ids: IdAllocator::new(store.clone()),
            writer: store.link_writer(),
            create_limit: RateLimit::new(per_minute, MINUTE, format!("You can make {per_minute} links a minute.")),
            refusals_logged: RateLimit::new(600, HOUR, ""),
            store,
            config,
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
