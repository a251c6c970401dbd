//! Single-flight reads: however many visitors want a link that is not cached, the store is asked once.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::watch;

/// Beyond this many different reads at once, visitors are told to come back.
const MAX_IN_FLIGHT: usize = 512;

pub(crate) struct Flights<T>(Arc<Mutex<Airborne<T>>>);

type Airborne<T> = HashMap<Box<str>, watch::Receiver<Option<T>>>;

pub(crate) struct Seat<T> {
    landing: watch::Receiver<Option<T>>,
    /// False for a read that was under way before this caller asked.
    pub started_here: bool,
}

/// Takes a flight off the board when its task ends, however it ends.
struct Cleanup<T>(Arc<Mutex<Airborne<T>>>, Box<str>);

impl<T> Drop for Cleanup<T> {
    fn drop(&mut self) {
        self.0.lock().remove(&self.1);
    }
}

impl<T: Clone + Send + Sync + 'static> Flights<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// Joins the read of `key`, or starts it. It runs as its own task, so a visitor who hangs up cancels nothing.
    pub fn join<F: Future<Output = T> + Send + 'static>(&self, key: &str, read: impl FnOnce() -> F) -> Option<Seat<T>> {
        let mut airborne = self.0.lock();
        if let Some(landing) = airborne.get(key) {
            return Some(Seat { landing: landing.clone(), started_here: false });
        }
        if airborne.len() >= MAX_IN_FLIGHT {
            return None;
        }
        let (land, landing) = watch::channel(None);
        airborne.insert(key.into(), landing.clone());
        drop(airborne);
        let (read, cleanup) = (read(), Cleanup(self.0.clone(), key.into()));
        tokio::spawn(async move {
            let outcome = read.await;
            // Before anyone hears of it, so that whoever asks again gets a new read.
            drop(cleanup);
            land.send_replace(Some(outcome));
        });
        Some(Seat { landing, started_here: true })
    }
}

impl<T: Clone> Seat<T> {
    pub async fn outcome(mut self) -> Option<T> {
        self.landing.wait_for(Option::is_some).await.ok()?.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn callers_share_a_read_until_it_lands() {
        let flights = Flights::new();
        let first = flights.join("a", || async { 1 }).unwrap();
        let second = flights.join("a", || async { 2 }).unwrap();
        assert_eq!((first.started_here, second.started_here), (true, false));
        drop(first);
        assert_eq!(second.outcome().await, Some(1));
        assert_eq!(flights.join("a", || async { 3 }).unwrap().outcome().await, Some(3));
    }

    #[tokio::test]
    async fn reads_in_flight_are_bounded() {
        let flights = Flights::<()>::new();
        let seats = (0..2 * MAX_IN_FLIGHT).filter_map(|key| flights.join(&key.to_string(), std::future::pending));
        assert_eq!(seats.count(), MAX_IN_FLIGHT);
    }
}
