//! One call to one service, and the pause after a failure.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use jiff::{SignedDuration, Timestamp};
use linkwren_domain::links::{Advisory, Threat};
use linkwren_store::Dependency;
use parking_lot::Mutex;
use reqwest::{Method, StatusCode};
use tokio::sync::Semaphore;
use url::Url;

use crate::outbound::{Outbound, OutboundError, Target, read_body};

/// Google's terms: no warning on data older than this.
const ADVISORY_LASTS: SignedDuration = SignedDuration::from_mins(30);
/// A hit is cached no longer than this, so that there is time to renew its advisory.
pub(super) const LONGEST_HIT_CACHE: SignedDuration = SignedDuration::from_mins(15);
const MAX_REPLY_MIB: usize = 1;
const FIRST_BACK_OFF: Duration = Duration::from_secs(2);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoogleApi {
    SafeBrowsing,
    WebRisk,
}

impl GoogleApi {
    pub fn name(self) -> &'static str {
        match self {
            Self::SafeBrowsing => "Google Safe Browsing",
            Self::WebRisk => "Google Web Risk",
        }
    }
}

#[derive(Clone)]
pub struct GoogleService {
    pub kind: GoogleApi,
    pub origin: Url,
    pub key: String,
}

/// Why there is no answer. It never holds the key.
#[derive(Debug)]
pub(crate) struct Unknown(pub String);

pub(super) fn advisory(threat: Threat, received: Timestamp) -> Advisory {
    Advisory { threat, until: received + ADVISORY_LASTS }
}

/// Since the first of a run of failures: the end of the present pause, and the lengths of those to come.
#[derive(Default)]
pub(super) struct BackOff(Mutex<Option<(Instant, ExponentialBackoff)>>);

impl BackOff {
    fn is_pausing(&self) -> bool {
        self.0.lock().as_ref().is_some_and(|(until, _)| Instant::now() < *until)
    }

    fn note_failure(&self) {
        let pauses = ExponentialBuilder::new().with_min_delay(FIRST_BACK_OFF).with_max_delay(LONGEST_BACK_OFF);
        let (mut state, now) = (self.0.lock(), Instant::now());
        let (until, lengths) = state.get_or_insert_with(|| (now, pauses.without_max_times().build()));
        // Calls that were under way together fail together, and count as one.
        if *until <= now {
            *until = now + lengths.next().unwrap_or(LONGEST_BACK_OFF);
        }
    }

    fn reset(&self) {
        *self.0.lock() = None;
    }
}

pub(super) struct Call<'a> {
    pub outbound: &'a Outbound,
    pub in_flight: &'a Semaphore,
    pub service: &'a GoogleService,
    pub back_off: &'a BackOff,
    pub dependency: &'a Dependency,
}

impl Call<'_> {
    /// A service answers 400 both to a question that it cannot take and to a bad key. So after that it is asked
    /// `control`, if there is one. If it answers that, the fault is the question's alone, and the result is `None`.
    pub async fn get<T>(
        &self,
        path: &str,
        query: &[(&str, String)],
        control: Option<&[(&str, String)]>,
        decode: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<Option<T>, Unknown> {
        let name = self.service.kind.name();
        let permit = self.in_flight.try_acquire().ok().filter(|_| !self.back_off.is_pausing());
        let _permit = permit.ok_or_else(|| Unknown(format!("{name} is being given a pause")))?;
        let exchange = async {
            let response = self.send(path, query).await?;
            if let Some(control) = control.filter(|_| response.status() == StatusCode::BAD_REQUEST) {
                return read_body(self.send(path, control).await?, MAX_REPLY_MIB).await.map(|_| None);
            }
            let reply = decode(&read_body(response, MAX_REPLY_MIB).await?);
            reply.map(Some).ok_or_else(|| OutboundError("its reply cannot be read".to_owned()))
        };
        match self.dependency.record(exchange.await) {
            Ok(reply) => {
                self.back_off.reset();
                Ok(reply)
            }
            Err(cause) => {
                tracing::warn!("{name} failed ({cause}); links are accepted, and checked once it answers again");
                self.back_off.note_failure();
                Err(Unknown(format!("{name}: {cause}")))
            }
        }
    }

    async fn send(&self, path: &str, query: &[(&str, String)]) -> Result<reqwest::Response, OutboundError> {
        let mut url = self.service.origin.clone();
        url.set_path(path);
        url.query_pairs_mut().extend_pairs(query).append_pair("key", &self.service.key);
        Ok(self.outbound.request(Target::Configured, Method::GET, url)?.send().await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_that_come_together_earn_one_pause() {
        let back_off = BackOff::default();
        (0..64).for_each(|_| back_off.note_failure());
        let until = back_off.0.lock().as_ref().unwrap().0;
        assert!(until <= Instant::now() + FIRST_BACK_OFF);
        back_off.reset();
        assert!(!back_off.is_pausing());
    }
}
