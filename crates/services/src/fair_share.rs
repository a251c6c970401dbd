//! A few turns for each account, so that whoever asks for too much waits only behind themselves.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Weak},
    time::Duration,
};

use linkwren_domain::{Error, Result};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Of one key's, under way or waiting.
const MAX_REQUESTS: usize = 128;

pub(crate) struct FairShare<K> {
    turns: usize,
    longest_wait: Duration,
    cause: &'static str,
    /// Only of the keys that are in use.
    queues: Mutex<HashMap<K, Weak<Semaphore>>>,
}

impl<K: Eq + Hash> FairShare<K> {
    pub fn new(turns: usize, longest_wait: Duration, cause: &'static str) -> Self {
        Self { turns, longest_wait, cause, queues: Mutex::default() }
    }

    fn queue(&self, key: K) -> Arc<Semaphore> {
        let mut queues = self.queues.lock();
        queues.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            queues.retain(|_, queue| queue.strong_count() > 0);
            let queue = Arc::new(Semaphore::new(self.turns));
            queues.insert(key, Arc::downgrade(&queue));
            queue
        })
    }

    /// The turn lasts until it is dropped.
    pub async fn turn(&self, key: K) -> Result<OwnedSemaphorePermit> {
        let (queue, refusal) = (self.queue(key), || Error::rate_limited(self.cause, Duration::ZERO));
        if Arc::strong_count(&queue) > MAX_REQUESTS {
            return Err(refusal());
        }
        tokio::time::timeout(self.longest_wait, queue.acquire_owned())
            .await
            .ok()
            .and_then(Result::ok)
            .ok_or_else(refusal)
    }
}

#[cfg(test)]
mod tests {
    use linkwren_domain::ErrorKind;

    use super::*;

    #[tokio::test]
    async fn a_key_waits_only_behind_itself_and_is_forgotten_once_idle() {
        let share = FairShare::new(2, Duration::from_millis(10), "Wait.");
        let held = [share.turn(1).await.unwrap(), share.turn(1).await.unwrap()];
        assert_eq!(share.turn(1).await.unwrap_err().kind, ErrorKind::RateLimited);
        assert!(share.turn(2).await.is_ok());
        drop(held);
        assert!(share.turn(3).await.is_ok());
        assert_eq!(share.queues.lock().len(), 1);
    }
}
