//! The domains as this node knows them, and the files that they serve.

use std::time::Duration;

use bytes::Bytes;
use linkwren_domain::{
    domains::{DomainFile, DomainTable},
    ids::DomainId,
};
use linkwren_store::{Result, Store, StoreError};
use quick_cache::sync::Cache;

/// Each has at most 128 KiB.
const FILES_KEPT: usize = 128;
const LONGEST_READ: Duration = Duration::from_secs(1);

/// With its media type.
pub(crate) type File = Option<(String, Bytes)>;

/// It is replaced whole when any domain changes.
pub(crate) struct KnownDomains {
    pub table: DomainTable,
    files: Cache<(DomainId, DomainFile), File>,
}

impl KnownDomains {
    pub fn new(table: DomainTable) -> Self {
        Self { table, files: Cache::new(FILES_KEPT) }
    }

    pub async fn file(&self, store: &Store, domain: DomainId, file: DomainFile) -> Result<File> {
        let read = async {
            let stored = store.read_for_redirects().await?.domain_file(domain, file).await?;
            Ok(stored.map(|file| (file.media_type, file.content.into())))
        };
        let key = (domain, file);
        tokio::time::timeout(LONGEST_READ, self.files.get_or_insert_async(&key, read))
            .await
            .unwrap_or(Err(StoreError::Silent))
    }
}
