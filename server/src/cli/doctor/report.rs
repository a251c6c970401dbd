use std::{fmt::Display, time::Duration};

use anyhow::{Result, anyhow, ensure};
use linkwren_domain::text::count;

use crate::output::print_line;

const LONGEST_CHECK: Duration = Duration::from_secs(30);

/// Prints each outcome as it comes.
#[derive(Default)]
pub struct Report {
    failures: u64,
}

pub async fn in_time<T, E: Into<anyhow::Error>>(check: impl Future<Output = Result<T, E>>) -> Result<T> {
    tokio::time::timeout(LONGEST_CHECK, check).await.map_err(|_| anyhow!("it did not answer"))?.map_err(Into::into)
}

impl Report {
    /// Other servers' words may be in it.
    fn say(mark: &str, what: &str, text: &str) {
        let _ = print_line(
            format!("{mark:<5} {what}{}{text}", if text.is_empty() { "" } else { ": " }).replace(char::is_control, " "),
        );
    }

    /// Of something that works, and may not be what was meant.
    pub fn note(&mut self, what: &str, advice: &str) {
        Self::say("note", what, advice);
    }

    pub fn fail(&mut self, what: &str, cause: impl Display, remedy: &str) {
        self.failures += 1;
        Self::say("FAIL", what, format!("{}. {remedy}", format!("{cause:#}").trim_end_matches('.')).trim_end());
    }

    /// Returns what it found, if it passed.
    pub fn record<T>(&mut self, what: &str, outcome: Result<T>, remedy: &str) -> Option<T> {
        outcome.inspect(|_| Self::say("ok", what, "")).map_err(|cause| self.fail(what, cause, remedy)).ok()
    }

    pub async fn check<T, E: Into<anyhow::Error>>(
        &mut self,
        what: &str,
        check: impl Future<Output = Result<T, E>>,
        remedy: &str,
    ) -> Option<T> {
        self.record(what, in_time(check).await, remedy)
    }

    pub fn conclude(self) -> Result<()> {
        ensure!(self.failures == 0, "{} failed", count(self.failures, "check"));
        print_line("Nothing failed.")
    }
}
