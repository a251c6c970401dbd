//! Writes plain new links together: all that arrive during one transaction go into the next.

use std::time::Duration;

use linkwren_domain::link::{Link, LinkId};
use linkwren_store::{Result, Store, StoreError};
use tokio::sync::{mpsc, oneshot};

const MAX_WAITING: usize = 1024;
const MAX_TOGETHER: usize = 32;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

type Request = (Link, oneshot::Sender<Result<bool>>);

pub(crate) struct Intake(mpsc::Sender<Request>);

impl Intake {
    pub fn new(store: Store) -> Self {
        let (requests, queue) = mpsc::channel(MAX_WAITING);
        tokio::spawn(serve(store, queue));
        Self(requests)
    }

    /// Returns once the link is on disk, or with false if the store would not have it.
    pub async fn insert(&self, link: Link) -> Result<bool> {
        let (receipt, written) = oneshot::channel();
        self.0.try_send((link, receipt)).map_err(|_| StoreError::Busy)?;
        tokio::time::timeout(LONGEST_WAIT, written).await.ok().and_then(Result::ok).ok_or(StoreError::Busy)?
    }
}

async fn serve(store: Store, mut queue: mpsc::Receiver<Request>) {
    let mut requests = Vec::new();
    while queue.recv_many(&mut requests, MAX_TOGETHER).await > 0 {
        let (links, receipts): (Vec<Link>, Vec<_>) =
            requests.drain(..).filter(|(_, receipt)| !receipt.is_closed()).unzip();
        let written = write(&store, &links).await;
        for (link, receipt) in links.iter().zip(receipts) {
            let _ = receipt.send(written.as_ref().map(|ids| ids.contains(&link.id)).map_err(Clone::clone));
        }
    }
}

async fn write(store: &Store, links: &[Link]) -> Result<Vec<LinkId>> {
    let mut tx = store.begin().await?;
    let written = tx.insert_links(links).await?;
    tx.commit().await?;
    Ok(written)
}
