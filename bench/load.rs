//! The two ways of sending requests.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::{StreamExt, future::try_join_all, stream::FuturesUnordered};
use tokio::time::{sleep_until, timeout};

use crate::client::Target;

const MOST_IN_FLIGHT: usize = 900;

#[derive(Default)]
pub struct Run {
    pub answered: usize,
    pub errors: usize,
    pub seconds: f64,
    latencies: Vec<Duration>,
}

impl Run {
    pub fn rate(&self) -> f64 {
        self.answered as f64 / self.seconds
    }

    /// In milliseconds.
    pub fn percentile(&mut self, percent: usize) -> f64 {
        self.latencies.sort_unstable();
        self.latencies.get(self.latencies.len() * percent / 100).map_or(f64::NAN, |took| took.as_secs_f64() * 1000.0)
    }
}

/// Each client sends its next request as soon as it has an answer, so this says nothing of latency. `accept` is told
/// each status, with when its request was sent.
pub async fn flat_out(
    target: &Target,
    (clients, seconds): (usize, u64),
    keep_alive: bool,
    request: impl Fn() -> String,
    accept: impl Fn(u16, Instant) -> bool,
) -> Result<Run> {
    let began = Instant::now();
    let client = async |_: usize| -> Result<[usize; 2]> {
        let (mut counts, mut kept) = ([0; 2], None);
        while began.elapsed().as_secs() < seconds {
            let mut connection = match kept.take() {
                Some(connection) => connection,
                None => target.connect().await?,
            };
            let sent = Instant::now();
            counts[usize::from(accept(connection.send(&request()).await?, sent))] += 1;
            kept = keep_alive.then_some(connection);
        }
        Ok(counts)
    };
    let counts = try_join_all((0..clients).map(client)).await?;
    let [errors, answered] = [0, 1].map(|which| counts.iter().map(|counts| counts[which]).sum());
    Ok(Run { answered, errors, seconds: began.elapsed().as_secs_f64(), latencies: Vec::new() })
}

/// Open loop: requests leave on schedule, whatever has become of the earlier ones, and each is timed from when it was due.
pub async fn paced(per_second: u32, seconds: u32, send: impl AsyncFn(usize) -> Result<()>) -> Run {
    let (began, mut run, mut in_flight) = (tokio::time::Instant::now(), Run::default(), FuturesUnordered::new());
    let (mut next, total, send) = (0, per_second * seconds, &send);
    while next < total || !in_flight.is_empty() {
        let due = began + Duration::from_secs(next.into()) / per_second;
        tokio::select! {
            () = sleep_until(due), if next < total && in_flight.len() < MOST_IN_FLIGHT => {
                in_flight.push(async move { (timeout(Duration::from_secs(10), send(next as usize)).await, due.elapsed()) });
                next += 1;
            }
            Some((outcome, took)) = in_flight.next() => {
                run.latencies.push(took);
                match outcome {
                    Ok(Ok(())) => run.answered += 1,
                    _ => run.errors += 1,
                }
            }
        }
    }
    Run { seconds: began.elapsed().as_secs_f64(), ..run }
}
