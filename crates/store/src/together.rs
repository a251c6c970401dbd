//! Many small requests in one statement: all that arrive while one is under way go into the next.

use std::time::{Duration, Instant};

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use linkwren_domain::link::Link;
use tokio::{
    sync::{mpsc, oneshot},
    time::{sleep, timeout},
};

use crate::{Conn, KeyHolder, Lock, Result, Route, Store, StoreError};

const MAX_WAITING: usize = 1024;
const READ_TOGETHER: usize = 64;
const WRITTEN_TOGETHER: usize = 200;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// For which a reader keeps its connection, since handing it back and taking it again costs more than the read.
const LINGER: Duration = Duration::from_millis(200);

type Receipt<A> = oneshot::Sender<Result<A>>;
type Queue<Q, A> = mpsc::Receiver<(Q, Receipt<A>)>;
type Batch<Q, A> = (Vec<Q>, Vec<Receipt<A>>);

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

/// Questions whose askers have left are passed over.
async fn gather<Q, A>(first: (Q, Receipt<A>), queue: &mut Queue<Q, A>, most: usize) -> Batch<Q, A> {
    // Lets the requests that have arrived already join in.
    tokio::task::yield_now().await;
    let waiting = [first].into_iter().chain(std::iter::from_fn(|| queue.try_recv().ok()));
    waiting.filter(|(_, receipt)| !receipt.is_closed()).take(most).unzip()
}

fn answer<Q, A, T>((questions, receipts): Batch<Q, A>, outcome: Result<T>, pick: fn(&T, &Q) -> A) {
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
        tokio::spawn(self.serve(store.clone(), queue, readers));
        Together(requests)
    }

    async fn serve(self, store: Store, mut queue: Queue<Q, Option<T>>, readers: usize) {
        // The connection that was used last is used next, while its caches are warm.
        let (mut idle, mut under_way) = (Vec::<(Conn, Instant)>::new(), FuturesUnordered::new());
        loop {
            idle.retain(|(_, since)| since.elapsed() < LINGER);
            tokio::select! {
                biased;
                Some(conn) = under_way.next() => idle.extend(Option::map(conn, |conn| (conn, Instant::now()))),
                first = queue.recv(), if under_way.len() < readers => {
                    let Some(first) = first else { return };
                    let batch = gather(first, &mut queue, READ_TOGETHER).await;
                    if !batch.0.is_empty() {
                        under_way.push(self.read(&store, idle.pop().map(|(conn, _)| conn), batch));
                    }
                }
                () = sleep(LINGER), if !idle.is_empty() => {}
            }
        }
    }

    /// Gives the connection back, unless it failed.
    async fn read(&self, store: &Store, conn: Option<Conn>, batch: Batch<Q, Option<T>>) -> Option<Conn> {
        let read = async {
            let mut conn = match conn {
                Some(conn) => conn,
                None => (self.connect)(store).await?,
            };
            Ok(((self.read)(&mut conn, &batch.0).await?, conn))
        };
        let (found, conn) = match timeout(self.patience, read).await.unwrap_or(Err(StoreError::Silent)) {
            Ok((found, conn)) => (Ok(found), Some(conn)),
            Err(error) => (Err(error), None),
        };
        answer(batch, found, self.pick);
        conn
    }
}

impl Store {
    /// Takes links that have generated codes and need no other write. It answers once one is on disk, or with false as
    /// [`crate::Tx::insert_links`] would.
    pub fn link_writer(&self) -> Together<Link, bool> {
        let ((requests, mut queue), store) = (mpsc::channel(MAX_WAITING), self.clone());
        tokio::spawn(async move {
            while let Some(first) = queue.recv().await {
                let batch = gather(first, &mut queue, WRITTEN_TOGETHER).await;
                let write = async {
                    let mut tx = store.begin().await?;
                    tx.share_lock(Lock::NewLinks).await?;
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
