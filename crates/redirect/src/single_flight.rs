//! Single-flight reads: however many visitors want a link that is not cached, the store is asked once.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::watch;

/// Beyond this many different reads at once, visitors are told to come back.
const MAX_IN_FLIGHT: usize = 512;

pub(crate) struct SingleFlight<T>(Arc<Mutex<InFlight<T>>>);

type InFlight<T> = HashMap<Box<str>, watch::Receiver<Option<T>>>;

pub(crate) struct Waiter<T> {
    result: watch::Receiver<Option<T>>,
    /// False for a read that was under way before this caller asked.
    pub started_here: bool,
}

/// Forgets a read when its task ends, however it ends.
struct Cleanup<T>(Arc<Mutex<InFlight<T>>>, Box<str>);

impl<T> Drop for Cleanup<T> {
    fn drop(&mut self) {
        self.0.lock().remove(&self.1);
    }
}

impl<T: Clone + Send + Sync + 'static> SingleFlight<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// Joins the read of `key`, or starts it. It runs as its own task, so a visitor who hangs up cancels nothing.
    pub fn join<F: Future<Output = T> + Send + 'static>(
        &self,
        key: &str,
        read: impl FnOnce() -> F,
    ) -> Option<Waiter<T>> {
        let mut in_flight = self.0.lock();
        if let Some(result) = in_flight.get(key) {
            return Some(Waiter { result: result.clone(), started_here: false });
        }
        if in_flight.len() >= MAX_IN_FLIGHT {
            return None;
        }
        let (publish, result) = watch::channel(None);
        in_flight.insert(key.into(), result.clone());
        drop(in_flight);
        let (read, cleanup) = (read(), Cleanup(self.0.clone(), key.into()));
        tokio::spawn(async move {
            let outcome = read.await;
            // Before anyone hears of it, so that whoever asks again gets a new read.
            drop(cleanup);
            publish.send_replace(Some(outcome));
        });
        Some(Waiter { result, started_here: true })
    }
}

impl<T: Clone> Waiter<T> {
    pub async fn outcome(mut self) -> Option<T> {
        self.result.wait_for(Option::is_some).await.ok()?.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn callers_share_a_read_until_it_ends() {
        let single_flight = SingleFlight::new();
        let first = single_flight.join("a", || async { 1 }).unwrap();
        let second = single_flight.join("a", || async { 2 }).unwrap();
        assert_eq!((first.started_here, second.started_here), (true, false));
        drop(first);
        assert_eq!(second.outcome().await, Some(1));
        assert_eq!(single_flight.join("a", || async { 3 }).unwrap().outcome().await, Some(3));
    }

    #[tokio::test]
    async fn reads_in_flight_are_bounded() {
        let single_flight = SingleFlight::<()>::new();
        let seats = (0..2 * MAX_IN_FLIGHT).filter_map(|key| single_flight.join(&key.to_string(), std::future::pending));
        assert_eq!(seats.count(), MAX_IN_FLIGHT);
    }
}
