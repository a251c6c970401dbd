//! A job that fails or panics is logged and started again; it never ends the server.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

const RESTART_AFTER: Duration = Duration::from_secs(1);
const BACK_OFF_FACTOR: f32 = 1.5;
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// Some jobs end only by failing. A run this long was a success until then.
const HEALTHY_RUN: Duration = Duration::from_secs(60);
const LONGEST_STOP: Duration = Duration::from_secs(28);

#[derive(Default)]
pub struct Jobs {
    stop: CancellationToken,
    running: TaskTracker,
    /// Whether this process is the one worker that runs scheduled jobs.
    pub leading: tokio::sync::watch::Sender<bool>,
}

impl Jobs {
    /// Keeps a job running that has something to finish when it is told to stop.
    pub fn with_clean_up<F>(&self, name: &'static str, job: impl Fn(CancellationToken) -> F + Send + 'static)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let stop = self.stop.clone();
        self.running.spawn(async move {
            loop {
                if let Err(error) = tokio::spawn(job(stop.clone())).await {
                    tracing::error!(job = name, %error, "a background job crashed, and will be restarted");
                }
                if stop.run_until_cancelled(tokio::time::sleep(RESTART_AFTER)).await.is_none() {
                    break;
                }
            }
        });
    }

    /// Keeps a job running that can be dropped at any point.
    pub fn always<F>(&self, name: &'static str, job: impl Fn() -> F + Send + 'static)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.with_clean_up(name, move |stop| {
            let work = stop.run_until_cancelled_owned(job());
            async move { work.await.unwrap_or_default() }
        });
    }

    /// Runs a job on a clone of `state` now, and again each time `pause` has passed since it ended. After failures it
    /// backs off.
    pub fn every<S, F, E>(&self, name: &'static str, pause: Duration, state: &S, job: fn(S) -> F)
    where
        S: Clone + Send + 'static,
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: std::fmt::Display + 'static,
    {
        let state = state.clone();
        self.always(name, move || repeat(name, pause, state.clone(), job));
    }

    /// Like [`Self::every`], but only while this process is leading. The job is dropped the moment that it is not.
    pub fn scheduled<S, F, E>(&self, name: &'static str, pause: Duration, state: &S, job: fn(S) -> F)
    where
        S: Clone + Send + 'static,
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: std::fmt::Display + 'static,
    {
        self.every(
            name,
            pause,
            &(state.clone(), self.leading.subscribe(), job),
            |(state, mut leading, job)| async move {
                loop {
                    drop(leading.wait_for(|leads| *leads).await);
                    let run = job(state.clone());
                    tokio::select! {
                        outcome = run => return outcome,
                        () = async { drop(leading.wait_for(|leads| !leads).await) } => {}
                    }
                }
            },
        );
    }

    pub async fn stop(self) {
        self.stop.cancel();
        self.running.close();
        if tokio::time::timeout(LONGEST_STOP, self.running.wait()).await.is_err() {
            tracing::warn!("stopping without waiting for all background jobs");
        }
    }
}

/// The waits after each of a run of failures: longer than `pause`, up to a limit, but never shorter.
fn back_off(pause: Duration) -> ExponentialBackoff {
    let longest = LONGEST_RETRY.max(pause);
    ExponentialBuilder::new()
        .with_factor(BACK_OFF_FACTOR)
        .with_min_delay(pause.mul_f32(BACK_OFF_FACTOR).min(longest))
        .with_max_delay(longest)
        .without_max_times()
        .build()
}

async fn repeat<S: Clone, F, E>(name: &'static str, pause: Duration, state: S, job: fn(S) -> F)
where
    F: Future<Output = Result<(), E>>,
    E: std::fmt::Display,
{
    let mut retries = back_off(pause);
    loop {
        let began = Instant::now();
        let outcome = job(state.clone()).await.map_err(|error| format!("{error:#}"));
        if let Err(error) = &outcome {
            tracing::warn!(job = name, error, "a background job failed, and will be tried again");
        }
        let wait = if outcome.is_ok() || began.elapsed() > HEALTHY_RUN {
            retries = back_off(pause);
            pause
        } else {
            retries.next().unwrap_or(pause)
        };
        tokio::time::sleep(wait).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_are_retried_more_and_more_slowly_but_never_sooner_than_the_pause() {
        let waits = |pause| back_off(Duration::from_secs(pause)).take(4).map(|wait| wait.as_secs()).collect::<Vec<_>>();
        assert_eq!(waits(4), [6, 9, 10, 10]);
        assert_eq!(waits(600), [600; 4]);
    }

    #[tokio::test]
    async fn a_job_that_panics_is_started_again() {
        let (jobs, (started, mut starts)) = (Jobs::default(), tokio::sync::mpsc::channel(4));
        jobs.always("doomed", move || {
            let started = started.clone();
            async move {
                started.send(()).await.unwrap();
                panic!("on purpose");
            }
        });
        assert_eq!((starts.recv().await, starts.recv().await), (Some(()), Some(())));
        jobs.stop().await;
    }
}
