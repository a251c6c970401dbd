//! Every node watches each partition, and takes new links and erasures there.

use std::time::Duration;

use linkwren_store::{DependencyKind, Store, StoreError};
use tokio::time::timeout;

use super::runner::Jobs;

const CHECK_EVERY: Duration = Duration::from_secs(2);
/// For what a command or a node that has died has left. This node's own work is taken at once.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Under load, it lets links gather.
const MOVER_PAUSE: Duration = Duration::from_millis(20);

pub fn start(store: &Store, jobs: &Jobs) {
    for partition in store.partitions() {
        let dependency = store.dependencies.register(DependencyKind::Partition, &partition.label);
        let parts = (store.clone(), partition.clone(), dependency);
        jobs.every("partition check", CHECK_EVERY, &parts, |(store, partition, dependency)| async move {
            // Without backing off, so that its links are back as soon as it is.
            let _ = dependency.record(partition.check(&store).await);
            Ok::<(), StoreError>(())
        });
        jobs.every("partition mover", MOVER_PAUSE, &parts, |(store, partition, _)| async move {
            let _ = timeout(LOOK_EVERY, partition.work_has_come()).await;
            partition.catch_up(&store).await
        });
    }
}
