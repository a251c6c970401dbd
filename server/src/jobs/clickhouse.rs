//! Watches ClickHouse, and folds its batches.

use std::time::{Duration, Instant};

use linkwren_clicks::{ClickError, drop_spent_batches, fold_batches};
use linkwren_store::{DependencyKind, Store};
use tokio::time::{sleep, timeout};

use super::runner::Jobs;

const CHECK_EVERY: Duration = Duration::from_secs(1);
const FIRST_CHECK_WAIT: Duration = Duration::from_secs(1);
const FOLD_EVERY: Duration = Duration::from_secs(1);
/// Under load folds are spaced out, so that a link's totals are written once for many of its clicks.
const PAUSE_PER_WORK: u32 = 10;
/// Of a fold and its pause together. After a longer fold there is none.
const LONGEST_ROUND: Duration = Duration::from_secs(25);
const DROP_EVERY: Duration = Duration::from_secs(60);

pub async fn start(store: &Store, jobs: &Jobs) {
    if store.clickhouse().is_none() {
        return;
    }
    // So that the first page finds its tables. Redirects do not wait long for that.
    let _ = timeout(FIRST_CHECK_WAIT, store.check_clickhouse()).await;
    let watched = (store.clone(), store.dependencies.register(DependencyKind::ClickHouse, ""));
    jobs.every("ClickHouse", CHECK_EVERY, &watched, |(store, dependency)| async move {
        // Without backing off, so that figures are back as soon as it is.
        let _ = dependency.record(store.check_clickhouse().await);
        Ok::<(), ClickError>(())
    });
    let folding = (store.clone(), store.dependencies.register(DependencyKind::ClickHouse, "folds"));
    jobs.scheduled("click folds", FOLD_EVERY, &folding, |(store, dependency)| async move {
        let began = Instant::now();
        dependency.record(fold_batches(&store).await)?;
        let work = began.elapsed();
        sleep((work * PAUSE_PER_WORK).min(LONGEST_ROUND.saturating_sub(work)).saturating_sub(FOLD_EVERY)).await;
        Ok::<(), ClickError>(())
    });
    jobs.scheduled("spent batches", DROP_EVERY, store, |store| async move { drop_spent_batches(&store).await });
}
