//! Many small requests in one statement: all that arrive while one is under way go into the next.

use std::{sync::Arc, time::Duration};

use linkwren_domain::link::Link;
use tokio::{
    sync::{Mutex, mpsc, oneshot},
    time::timeout,
};

use crate::{Conn, Result, Route, Store, StoreError};

const MAX_WAITING: usize = 1024;
const MAX_TOGETHER: usize = 32;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const READERS: usize = 3;
const LONGEST_READ: Duration = Duration::from_secs(1);
/// For which a reader keeps its connection, since handing it back and taking it again costs more than the read.
const LINGER: Duration = Duration::from_millis(200);

type Receipt<A> = oneshot::Sender<Result<A>>;
type Queue<Q, A> = mpsc::Receiver<(Q, Receipt<A>)>;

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

    /// Finds links by their exact codes. Each read begins after all its questions were asked.
    pub fn route_reader(&self) -> Together<String, Option<Route>> {
        let (requests, queue) = mpsc::channel(MAX_WAITING);
        let queue = Arc::new(Mutex::new(queue));
        for _ in 0..READERS {
            tokio::spawn(self.clone().read_routes(queue.clone()));
        }
        Together(requests)
    }

    async fn read_routes(self, queue: Arc<Mutex<Queue<String, Option<Route>>>>) {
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
            let read = async {
                let mut conn = match kept.take() {
                    Some(conn) => conn,
                    None => self.read_for_redirects().await?,
                };
                conn.routes(&batch.0).await.inspect(|_| kept = Some(conn))
            };
            let routes = timeout(LONGEST_READ, read).await.unwrap_or(Err(StoreError::Silent));
            answer(batch, routes, |routes, code| routes.iter().find(|route| route.code == *code).cloned());
        }
    }
}
