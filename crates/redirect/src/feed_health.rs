//! Whether this node is in touch with the change feed, and so how far its caches can be trusted.

use std::time::{Duration, Instant};

use tokio::sync::watch;

/// A takedown is to hold everywhere within this.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
/// While the database is down, an attempt fails at least this often.
const FAILURE_LASTS: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
struct Attempts {
    /// When the last reading that succeeded was asked for.
    read: Instant,
    failed: Option<Instant>,
}

impl Attempts {
    fn is_fresh(&self) -> bool {
        self.read.elapsed() < TRUSTED_FOR
    }

    fn is_down(&self) -> bool {
        self.failed.is_some_and(|at| at.elapsed() < FAILURE_LASTS)
    }
}

pub(crate) struct FeedHealth(watch::Sender<Attempts>);

impl FeedHealth {
    pub fn new() -> Self {
        Self(watch::Sender::new(Attempts { read: Instant::now(), failed: None }))
    }

    pub fn caught_up(&self, asked: Instant) {
        self.0.send_replace(Attempts { read: asked, failed: None });
    }

    pub fn failed(&self) {
        self.0.send_modify(|attempts| attempts.failed = Some(Instant::now()));
    }

    pub fn lag(&self) -> Duration {
        self.0.borrow().read.elapsed()
    }

    pub fn is_fresh(&self) -> bool {
        self.0.borrow().is_fresh()
    }

    /// After a gap, such as a frozen process, waits until the feed has been read again. If it cannot be, the caches
    /// are all there is, and nobody is kept waiting.
    pub async fn catch_up(&self, now: Instant) {
        if now.duration_since(self.0.borrow().read) >= TRUSTED_FOR {
            let settled = |attempts: &Attempts| attempts.is_fresh() || attempts.is_down();
            let mut attempts = self.0.subscribe();
            let _ = Box::pin(tokio::time::timeout(TRUSTED_FOR, attempts.wait_for(settled))).await;
        }
    }
}
