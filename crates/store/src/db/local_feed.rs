use tokio::sync::{Notify, watch};

/// A short cut between the writers and the follower in one process. It works even when a report cannot be written.
#[derive(Default)]
pub(crate) struct LocalFeed {
    pub published: Notify,
    pub followed: watch::Sender<Option<i64>>,
}
