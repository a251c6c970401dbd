//! New links and redirects that arrive together, each in one statement.

use std::time::Duration;

use futures_util::FutureExt;
use linkwren_domain::{ids::LinkId, links::Link};

use super::{rescreens::ListVersions, routes::Route};
use crate::db::{BatchedRead, BatchedWrite, Batcher, Lock, Result, Store};

impl Store {
    /// Takes links that have generated codes and need no other write, each with the lists that screened it. It answers
    /// once one is on disk, or with false as [`crate::Tx::insert_links`] would.
    pub fn link_writer(&self) -> Batcher<(Link, ListVersions), bool> {
        let write: BatchedWrite<(Link, ListVersions), LinkId, bool> = BatchedWrite {
            write: |store, links| insert_in_one_transaction(store, links).boxed(),
            pick: |written, (link, _)| written.contains(&link.id),
        };
        write.start(self)
    }

    /// Finds links by their exact keys.
    pub fn route_reader(&self) -> Batcher<String, Option<Route>> {
        let read: BatchedRead<String, Route> = BatchedRead {
            connect: |store| store.read_for_redirects().boxed(),
            read: |conn, keys| conn.routes(keys).boxed(),
            pick: |routes, key| routes.iter().find(|route| route.key == *key).cloned(),
            timeout: Duration::from_secs(1),
        };
        read.start(self, 3)
    }
}

async fn insert_in_one_transaction(store: &Store, screened: &[(Link, ListVersions)]) -> Result<Vec<LinkId>> {
    let mut tx = store.begin().await?;
    tx.share_lock(Lock::NewLinks).await?;
    let written = tx.insert_links(&screened.iter().map(|(link, _)| link).collect::<Vec<_>>()).await?;
    tx.queue_outdated(&screened.iter().map(|(link, by)| (link.id, by)).collect::<Vec<_>>()).await?;
    tx.commit().await.map(|()| written)
}
