//! Many small requests in one statement: all that arrive while one is under way go into the next.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use linkwren_domain::link::Link;
use tokio::{
    sync::{Mutex, mpsc, oneshot},
    time::timeout,
};

use crate::{Conn, KeyHolder, Result, Route, Store, StoreError};

const MAX_WAITING: usize = 1024;
const MAX_TOGETHER: usize = 64;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// For which a reader keeps its connection, since handing it back and taking it again costs more than the read.
const LINGER: Duration = Duration::from_millis(200);

type Receipt<A> = oneshot::Sender<Result<A>>;
type Queue<Q, A> = mpsc::Receiver<(Q, Receipt<A>)>;

type Read<Q, T> = for<'a> fn(&'a mut Conn, &'a [Q]) -> BoxFuture<'a, Result<Vec<T>>>;

/// Where questions of type `Q` are handed in.
pub struct Together<Q, A>(mpsc::Sender<(Q, Receipt<A>)>);

impl<Q, A> Together<Q, A> {
    pub async fn ask(&self, question: Q) -> Result<A> {
        let (receipt, answer) = oneshot::channel();
        self.0.try_send((question, receipt)).map_err(|_| StoreError::Busy)?;
        timeout(LONGEST_WAIT, answer).await.ok().and_then(Result::ok).ok_or(StoreError::Busy)?
    }
}

/// `None` once nobody can ask any more. Questions whose askers have left are passed over.
async fn gather<Q, A>(queue: &mut Queue<Q, A>) -> Option<(Vec<Q>, Vec<Receipt<A>>)> {
    let first = queue.recv().await?;
    // Lets the requests that have arrived already join in.
    tokio::task::yield_now().await;
    let waiting = [first].into_iter().chain(std::iter::from_fn(|| queue.try_recv().ok()));
    Some(waiting.filter(|(_, receipt)| !receipt.is_closed()).take(MAX_TOGETHER).unzip())
}

fn answer<Q, A, T>((questions, receipts): (Vec<Q>, Vec<Receipt<A>>), outcome: Result<T>, pick: fn(&T, &Q) -> A) {
    for (question, receipt) in questions.iter().zip(receipts) {
        let _ = receipt.send(outcome.as_ref().map(|all| pick(all, question)).map_err(Clone::clone));
    }
}

/// One kind of read, which begins after all its questions were asked.
struct Reading<Q, T> {
    connect: fn(&Store) -> BoxFuture<'_, Result<Conn>>,
    read: Read<Q, T>,
    pick: fn(&Vec<T>, &Q) -> Option<T>,
    patience: Duration,
}

impl<Q: Send + Sync + 'static, T: Send + 'static> Reading<Q, T> {
    fn start(self, store: &Store, readers: usize) -> Together<Q, Option<T>> {
        let (requests, queue) = mpsc::channel(MAX_WAITING);
        let shared = Arc::new((self, Mutex::new(queue)));
        for _ in 0..readers {
            let (shared, store) = (shared.clone(), store.clone());
            tokio::spawn(async move { shared.0.serve(&store, &shared.1).await });
        }
        Together(requests)
    }

    async fn serve(&self, store: &Store, queue: &Mutex<Queue<Q, Option<T>>>) {
        let mut kept: Option<Conn> = None;
        loop {
            let mut next = std::pin::pin!(async { gather(&mut *queue.lock().await).await });
            let batch = match timeout(LINGER, &mut next).await {
                Ok(batch) => batch,
                Err(_) => {
                    kept = None;
                    next.await
                }
            };
            let Some(batch) = batch else { return };
            if batch.0.is_empty() {
                continue;
            }
            let read = async {
                let mut conn = match kept.take() {
                    Some(conn) => conn,
                    None => (self.connect)(store).await?,
                };
                let found = (self.read)(&mut conn, &batch.0).await?;
                kept = Some(conn);
                Ok(found)
            };
            let found = timeout(self.patience, read).await.unwrap_or(Err(StoreError::Silent));
            answer(batch, found, self.pick);
        }
    }
}

impl Store {
    /// Takes links that need no lock and no other write. It answers once one is on disk, or with false as
    /// [`crate::Tx::insert_links`] would.
    pub fn link_writer(&self) -> Together<Link, bool> {
        let ((requests, mut queue), store) = (mpsc::channel(MAX_WAITING), self.clone());
        tokio::spawn(async move {
            while let Some(batch) = gather(&mut queue).await {
                let write = async {
                    let mut tx = store.begin().await?;
                    let written = tx.insert_links(&batch.0).await?;
                    tx.commit().await.map(|()| written)
                };
                let written = timeout(LONGEST_WAIT, write).await.unwrap_or(Err(StoreError::Silent));
                answer(batch, written, |ids, link| ids.contains(&link.id));
            }
        });
        Together(requests)
    }

    /// Finds links by their exact codes.
    pub fn route_reader(&self) -> Together<String, Option<Route>> {
        let reading: Reading<String, Route> = Reading {
            connect: |store| store.read_for_redirects().boxed(),
            read: |conn, codes| conn.routes(codes).boxed(),
            pick: |routes, code| routes.iter().find(|route| route.code == *code).cloned(),
            patience: Duration::from_secs(1),
        };
        reading.start(self, 3)
    }

    /// Finds API keys by their hashes.
    pub fn key_reader(&self) -> Together<[u8; 32], Option<KeyHolder>> {
        let reading: Reading<[u8; 32], KeyHolder> = Reading {
            connect: |store| store.read().boxed(),
            read: |conn, hashes| conn.key_holders(hashes).boxed(),
            pick: |holders, hash| holders.iter().find(|holder| holder.secret_hash == hash).cloned(),
            patience: Duration::from_secs(5),
        };
        reading.start(self, 1)
    }
}
