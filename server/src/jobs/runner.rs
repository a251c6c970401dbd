//! A job that fails or panics is logged and started again; it never ends the server.

use std::time::{Duration, Instant};

use tokio_util::{sync::CancellationToken, task::TaskTracker};

const RESTART_AFTER: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
const HEALTHY_RUN: Duration = Duration::from_secs(60);
const LONGEST_STOP: Duration = Duration::from_secs(20);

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
    /// waits longer and longer, up to ten seconds or the pause.
    pub fn every<S, F, E>(&self, name: &'static str, pause: Duration, state: &S, job: fn(S) -> F)
    where
        S: Clone + Send + 'static,
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: std::fmt::Display,
    {
        let state = state.clone();
        self.always(name, move || {
            let state = state.clone();
            async move {
                let mut wait = pause;
                loop {
                    let began = Instant::now();
                    wait = match job(state.clone()).await {
                        Ok(()) => pause,
                        Err(error) => {
                            tracing::warn!(
                                job = name,
                                error = format!("{error:#}"),
                                "a background job failed, and will be tried again"
                            );
                            // Some jobs end only by failing. A long run was a success until then.
                            if began.elapsed() > HEALTHY_RUN {
                                pause
                            } else {
                                (wait * 3 / 2).min(LONGEST_RETRY).max(pause)
                            }
                        }
                    };
                    tokio::time::sleep(wait).await;
                }
            }
        });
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

#[cfg(test)]
mod tests {
    use super::*;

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
