//! Many small requests in one statement: all that arrive while one is under way go into the next.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio::{
    sync::{mpsc, oneshot},
    time::{sleep, timeout},
};

use super::{
    conn::Conn,
    error::{Result, StoreError},
    store::Store,
};

const MAX_WAITING: usize = 1024;
const MAX_READ_BATCH: usize = 64;
const MAX_WRITE_BATCH: usize = 200;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// For which a reader keeps its connection, since handing it back and taking it again costs more than the read.
const LINGER: Duration = Duration::from_millis(200);

/// A busy reader hands it back after this long even so, for the pool to see that its server is still the primary.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

/// A connection, with the time at which it was taken from the pool.
type Held = (Conn, Instant);
type Receipt<A> = oneshot::Sender<Result<A>>;
type Queue<Q, A> = mpsc::Receiver<(Q, Receipt<A>)>;
type Batch<Q, A> = (Vec<Q>, Vec<Receipt<A>>);

type Write<Q, T> = for<'a> fn(&'a Store, &'a [Q]) -> BoxFuture<'a, Result<Vec<T>>>;
type Read<Q, T> = for<'a> fn(&'a mut Conn, &'a [Q]) -> BoxFuture<'a, Result<Vec<T>>>;

/// Where requests of type `Q` are handed in.
pub struct Batcher<Q, A>(mpsc::Sender<(Q, Receipt<A>)>);

impl<Q, A> Batcher<Q, A> {
    pub async fn submit(&self, request: Q) -> Result<A> {
        let (receipt, answer) = oneshot::channel();
        self.0.try_send((request, receipt)).map_err(|_| StoreError::Busy)?;
        timeout(LONGEST_WAIT, answer).await.ok().and_then(Result::ok).ok_or(StoreError::Busy)?
    }
}

/// Requests whose callers have left are passed over.
async fn gather<Q, A>(first: (Q, Receipt<A>), queue: &mut Queue<Q, A>, most: usize) -> Batch<Q, A> {
    // Lets the requests that have arrived already join in.
    tokio::task::yield_now().await;
    let waiting = [first].into_iter().chain(std::iter::from_fn(|| queue.try_recv().ok()));
    waiting.filter(|(_, receipt)| !receipt.is_closed()).take(most).unzip()
}

fn answer<Q, A, T>((requests, receipts): Batch<Q, A>, outcome: Result<T>, pick: fn(&T, &Q) -> A) {
    for (request, receipt) in requests.iter().zip(receipts) {
        let _ = receipt.send(outcome.as_ref().map(|all| pick(all, request)).map_err(Clone::clone));
    }
}

/// One kind of read, which begins after all its requests were made.
pub(crate) struct BatchedRead<Q, T> {
    pub connect: fn(&Store) -> BoxFuture<'_, Result<Conn>>,
    pub read: Read<Q, T>,
    pub pick: fn(&Vec<T>, &Q) -> Option<T>,
    pub timeout: Duration,
}

impl<Q: Send + Sync + 'static, T: Send + 'static> BatchedRead<Q, T> {
    pub fn start(self, store: &Store, readers: usize) -> Batcher<Q, Option<T>> {
        let (requests, queue) = mpsc::channel(MAX_WAITING);
        tokio::spawn(self.serve(store.clone(), queue, readers));
        Batcher(requests)
    }

    async fn serve(self, store: Store, mut queue: Queue<Q, Option<T>>, readers: usize) {
        // The connection that was used last is used next, while its caches are warm.
        let (mut idle, mut under_way) = (Vec::<(Held, Instant)>::new(), FuturesUnordered::new());
        loop {
            idle.retain(|(_, since)| since.elapsed() < LINGER);
            tokio::select! {
                biased;
                Some(conn) = under_way.next() => idle.extend(Option::map(conn, |conn| (conn, Instant::now()))),
                first = queue.recv(), if under_way.len() < readers => {
                    let Some(first) = first else { return };
                    let batch = gather(first, &mut queue, MAX_READ_BATCH).await;
                    if !batch.0.is_empty() {
                        under_way.push(self.read(&store, idle.pop().map(|(conn, _)| conn), batch));
                    }
                }
                () = sleep(LINGER), if !idle.is_empty() => {}
            }
        }
    }

    /// Gives the connection back, unless it failed or has been held for long enough.
    async fn read(&self, store: &Store, held: Option<Held>, batch: Batch<Q, Option<T>>) -> Option<Held> {
        let read = async {
            let mut held = match held {
                Some(held) => held,
                None => ((self.connect)(store).await?, Instant::now()),
            };
            Ok(((self.read)(&mut held.0, &batch.0).await?, held))
        };
        let (found, held) = match timeout(self.timeout, read).await.unwrap_or(Err(StoreError::Silent)) {
            Ok((found, held)) => (Ok(found), Some(held)),
            Err(error) => (Err(error), None),
        };
        answer(batch, found, self.pick);
        held.filter(|(_, taken)| taken.elapsed() < LONGEST_HOLD)
    }
}

/// One kind of write. Its batches go one after another.
pub(crate) struct BatchedWrite<Q, T, A> {
    pub write: Write<Q, T>,
    /// Answers a request, from what was written.
    pub pick: fn(&Vec<T>, &Q) -> A,
}

impl<Q: Send + Sync + 'static, T: Send + 'static, A: Send + 'static> BatchedWrite<Q, T, A> {
    pub fn start(self, store: &Store) -> Batcher<Q, A> {
        let ((requests, mut queue), store) = (mpsc::channel(MAX_WAITING), store.clone());
        tokio::spawn(async move {
            while let Some(first) = queue.recv().await {
                let batch = gather(first, &mut queue, MAX_WRITE_BATCH).await;
                let written = timeout(LONGEST_WAIT, (self.write)(&store, &batch.0)).await;
                answer(batch, written.unwrap_or(Err(StoreError::Silent)), self.pick);
            }
        });
        Batcher(requests)
    }
}
