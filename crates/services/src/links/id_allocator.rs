//! Hands out link ids from leased blocks of the counter. The arithmetic is in [`linkwren_domain::links::counter`].

use std::{ops::Range, time::Duration};

use jiff::Timestamp;
use linkwren_domain::{
    Result,
    ids::LinkId,
    links::counter::{Counter, Lease, STALE_MS},
};
use linkwren_store::{Lock, Store};
use tokio::sync::Mutex;

const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct IdAllocator {
    store: Store,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    block: Range<i64>,
    /// When the counter was last seen, by the wall clock. After a long silence this process may itself have been
    /// restored from a snapshot, block and all.
    confirmed: Timestamp,
    /// The database server that this process last dealt with.
    incarnation: Option<i64>,
}

impl State {
    fn is_stale(&self) -> bool {
        self.confirmed.duration_until(Timestamp::now()).abs().as_millis() > STALE_MS.into()
    }
}

impl IdAllocator {
    pub fn new(store: Store) -> Self {
        Self { store, state: Mutex::default() }
    }

    pub async fn next(&self) -> Result<LinkId> {
        // While the database is down each caller would otherwise wait out the failures of all those before it.
        let mut state = tokio::time::timeout(LOCK_TIMEOUT, self.state.lock())
            .await
            .map_err(|_| linkwren_store::StoreError::Busy)?;
        if state.is_stale() {
            state.block = 0..0;
        }
        loop {
            if let Some(id) = state.block.next() {
                return Ok(LinkId(id));
            }
            match self.update(&mut state.incarnation, Counter::lease).await? {
                Lease::Granted(block) => (state.block, state.confirmed) = (block, Timestamp::now()),
                Lease::WaitMs(wait) => tokio::time::sleep(Duration::from_millis(wait.unsigned_abs())).await,
            }
        }
    }

    pub async fn heartbeat(&self) -> Result<()> {
        let mut incarnation = self.state.lock().await.incarnation;
        self.update(&mut incarnation, Counter::touch).await?;
        let mut state = self.state.lock().await;
        if state.is_stale() {
            state.block = 0..0;
        }
        (state.incarnation, state.confirmed) = (incarnation, Timestamp::now());
        Ok(())
    }

    async fn update<T>(&self, known: &mut Option<i64>, change: fn(&mut Counter, i64) -> T) -> Result<T> {
        let mut tx = self.store.begin_with(Lock::Counter).await?;
        let (now, incarnation) = (tx.now().await?.as_millisecond(), Some(tx.incarnation().await?));
        let mut counter =
            tx.counter().await?.ok_or_else(|| linkwren_store::StoreError::Corrupt("the counter is missing".into()))?;
        // A restore can be quicker than it takes to go stale, so a database met for the first time is never believed.
        if *known != incarnation || counter.is_stale(now) {
            counter.jump(now, rand::random());
        }
        let outcome = change(&mut counter, now);
        tx.save_counter(counter).await?;
        tx.commit().await?;
        *known = incarnation;
        Ok(outcome)
    }
}
