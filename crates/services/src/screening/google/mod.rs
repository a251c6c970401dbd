//! Google Safe Browsing v5 and Web Risk. Any failure means "unknown", never "clean".

mod safe_browsing;
mod web_risk;

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    Error, ErrorKind, Result, USER_AGENT,
    links::{Advisory, Threat},
};
use parking_lot::Mutex;
use reqwest::Client;
use tokio::sync::Semaphore;
use url::Url;

/// Google's terms: no warning on data older than this.
const ADVISORY_LASTS: SignedDuration = SignedDuration::from_mins(30);
/// A hit is cached no longer than this, so that there is time to renew its advisory.
const LONGEST_HIT_CACHE: SignedDuration = SignedDuration::from_mins(15);
const CACHED: usize = 100_000;
const MAX_REPLY_MIB: usize = 1;
const MAX_IN_FLIGHT: usize = 64;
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

pub(crate) struct Google {
    services: Vec<(GoogleService, BackOff)>,
    client: Option<Client>,
    in_flight: Semaphore,
    prefixes: safe_browsing::PrefixCache,
    uris: web_risk::HitCache,
}

/// The end and the length of the present pause after a failure.
#[derive(Default)]
struct BackOff(Mutex<Option<(Instant, Duration)>>);

fn advisory(threat: Threat, received: Timestamp) -> Advisory {
    Advisory { threat, until: received + ADVISORY_LASTS }
}

impl Google {
    pub fn new(services: Vec<GoogleService>) -> Result<Self> {
        let client = (!services.is_empty())
            .then(|| Client::builder().user_agent(USER_AGENT).timeout(Duration::from_secs(10)).build());
        Ok(Self {
            client: client
                .transpose()
                .map_err(|error| Error::new(ErrorKind::Internal, format!("cannot make an HTTPS client: {error}")))?,
            services: services.into_iter().map(|service| (service, BackOff::default())).collect(),
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            prefixes: safe_browsing::PrefixCache::new(CACHED),
            uris: web_risk::HitCache::new(CACHED),
        })
    }

    pub fn is_configured(&self) -> bool {
        !self.services.is_empty()
    }

    /// A hit from one service stands even if the other fails.
    pub async fn check(&self, url: &str) -> Result<Option<Advisory>, Unknown> {
        let mut outcome = Ok(None);
        for (service, back_off) in &self.services {
            let call = Call { google: self, service, back_off };
            let answer = match service.kind {
                GoogleApi::SafeBrowsing => safe_browsing::check(&call, &self.prefixes, url).await,
                GoogleApi::WebRisk => web_risk::check(&call, &self.uris, url).await,
            };
            match answer {
                Ok(Some(advisory)) => return Ok(Some(advisory)),
                Ok(None) => {}
                Err(unknown) => outcome = Err(unknown),
            }
        }
        outcome
    }
}

struct Call<'a> {
    google: &'a Google,
    service: &'a GoogleService,
    back_off: &'a BackOff,
}

impl Call<'_> {
    async fn get<T>(
        &self,
        path: &str,
        query: &[(&str, String)],
        decode: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T, Unknown> {
        let (name, pause) = (self.service.kind.name(), *self.back_off.0.lock());
        let ready = self.google.client.as_ref().zip(self.google.in_flight.try_acquire().ok());
        let (client, _permit) = ready
            .filter(|_| pause.is_none_or(|(until, _)| until <= Instant::now()))
            .ok_or_else(|| Unknown(format!("{name} is being given a pause")))?;
        let request =
            client.get(format!("{}{path}", self.service.origin)).query(query).query(&[("key", &self.service.key)]);
        let reply = crate::download(request, MAX_REPLY_MIB).await;
        let reply = reply.and_then(|body| decode(&body).ok_or_else(|| "its reply cannot be read".to_owned()));
        *self.back_off.0.lock() = reply.as_ref().err().map(|cause| {
            let length = pause.map_or(FIRST_BACK_OFF, |(_, last)| (last * 2).min(LONGEST_BACK_OFF));
            tracing::warn!("{name} failed ({cause}); links are accepted, and checked once it answers again");
            (Instant::now() + length, length)
        });
        reply.map_err(|cause| Unknown(format!("{name}: {cause}")))
    }
}
