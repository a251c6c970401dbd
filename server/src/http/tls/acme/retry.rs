//! When to ask again after a failure. It is kept on disk, so that restarts do not use up the authority's patience.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Let's Encrypt allows five failures an hour for each hostname. These make at most four.
const WAITS_SECS: [u64; 4] = [60, 300, 1200, 3600];
const LONGEST_WAIT_SECS: u64 = 7 * 86_400;

#[derive(Serialize, Deserialize)]
pub(super) struct Retry {
    pub cause: String,
    failures: usize,
    failed_at: Timestamp,
    pub wait_secs: u64,
}

impl Retry {
    /// `asked` is what the authority said in `Retry-After`.
    pub fn after(earlier: Option<&Self>, cause: &str, asked: Option<Duration>) -> Self {
        let failures = earlier.map_or(0, |earlier| earlier.failures);
        let own = WAITS_SECS[failures.min(WAITS_SECS.len() - 1)];
        let wait_secs = asked.map_or(0, |asked| asked.as_secs() + 1).clamp(own, LONGEST_WAIT_SECS);
        Self { cause: cause.to_owned(), failures: failures + 1, failed_at: Timestamp::now(), wait_secs }
    }

    /// Let's Encrypt issues five certificates a week for one name.
    pub fn after_stale_certificate() -> Self {
        Self::after(
            None,
            "a new one is near its end already, so the clock may be wrong",
            Some(Duration::from_secs(2 * 86_400)),
        )
    }

    /// A failure that lies as far in the future was dated by a wrong clock.
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.failed_at.duration_until(now).unsigned_abs().as_secs() >= self.wait_secs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_hour_sees_five_failures() {
        let retries =
            std::iter::successors(Some(Retry::after(None, "", None)), |last| Some(Retry::after(Some(last), "", None)));
        let waits: Vec<u64> = retries.take(12).map(|retry| retry.wait_secs).collect();
        assert!(waits.windows(4).all(|four| four.iter().sum::<u64>() > 3600), "{waits:?}");
    }

    #[test]
    fn a_longer_wait_that_is_asked_for_is_kept() {
        let retry = Retry::after(None, "", Some(Duration::from_secs(7200)));
        let after = |seconds: u64| retry.is_due(retry.failed_at + Duration::from_secs(seconds));
        assert_eq!([after(7200), after(7201)], [false, true]);
    }
}
