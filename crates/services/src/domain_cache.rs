//! The domains, as the services hold them in memory.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use linkwren_domain::{Result, domains::DomainTable};
use linkwren_store::Store;

/// An edit waits this long before it returns, so by then no process goes by what came before it.
const TRUSTED_FOR: Duration = Duration::from_millis(50);

pub(crate) struct DomainCache {
    store: Store,
    /// With when the database was asked.
    held: parking_lot::Mutex<(Instant, Arc<DomainTable>)>,
    reading: tokio::sync::Mutex<()>,
}

impl DomainCache {
    pub async fn new(store: Store, main_host: &str) -> Result<Self> {
        let held = (Instant::now(), Arc::new(store.read().await?.domain_table(main_host).await?));
        Ok(Self { store, held: held.into(), reading: tokio::sync::Mutex::default() })
    }

    pub fn last_known(&self) -> Arc<DomainTable> {
        self.held.lock().1.clone()
    }

    fn trusted(&self) -> Option<Arc<DomainTable>> {
        let held = self.held.lock();
        (held.0.elapsed() < TRUSTED_FOR).then(|| held.1.clone())
    }

    /// It may take a connection, so hold none meanwhile.
    pub async fn current(&self) -> Result<Arc<DomainTable>> {
        if let Some(table) = self.trusted() {
            return Ok(table);
        }
        let (mut conn, _alone) = (self.store.read().await?, self.reading.lock().await);
        if let Some(table) = self.trusted() {
            return Ok(table);
        }
        let (asked, mut table) = (Instant::now(), self.last_known());
        if conn.domains_version().await? != table.version {
            table = Arc::new(conn.domain_table(&table.main().host).await?);
        }
        *self.held.lock() = (asked, table.clone());
        Ok(table)
    }

    /// Returns once an edit that has been committed is in force, on the short hosts too if it made a `change`.
    pub async fn settle(&self, change: Option<i64>) {
        tokio::join!(tokio::time::sleep(TRUSTED_FOR), self.store.enforce(change));
    }
}
