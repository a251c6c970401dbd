//! Asking the shortener that is being left, which has visitors to serve meanwhile.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use linkwren_domain::{Error, Result, accounts::Actor};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use tokio::time::Instant;
use url::Url;

use crate::outbound::{Outbound, OutboundError, Target, retry_after};

const TIMEOUT: Duration = Duration::from_secs(120);
/// Of one request, after a 429 and after a failure.
const MOST_WAITS: u32 = 8;
const MOST_RETRIES: u32 = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

pub(super) struct OldServer {
    outbound: Arc<Outbound>,
    target: Target,
    /// Its path ends in a slash.
    pub url: Url,
    pause: Duration,
    next_at: Instant,
}

impl OldServer {
    /// One request at a time, and `pause` from each to the next. Only the operator's reach a private network unasked.
    pub fn new(outbound: Arc<Outbound>, actor: &Actor, url: &str, pause: Duration) -> Result<Self> {
        let url = Url::parse(url.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let mut url =
            url.ok_or_else(|| Error::invalid("url", "Give the server's address, such as https://s.example.com."))?;
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        url.set_query(None);
        // A redirect could take the key elsewhere.
        let target = if actor.id == Actor::operator().id { Target::ConfiguredNoRedirects } else { Target::Untrusted };
        Ok(Self { outbound, target, url, pause, next_at: Instant::now() })
    }

    /// It waits as long as a 429 asks, and tries a failure again.
    pub async fn send(
        &mut self,
        method: Method,
        url: &Url,
        prepare: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, OutboundError> {
        let (mut waits, mut retries) = (0, 0);
        loop {
            tokio::time::sleep_until(self.next_at).await;
            self.next_at = Instant::now() + self.pause;
            let request = self.outbound.request(self.target, method.clone(), url.clone())?;
            let answer = prepare(request.timeout(TIMEOUT)).send().await;
            let (tries, most) = match answer.as_ref().map(Response::status) {
                Ok(StatusCode::TOO_MANY_REQUESTS) => (&mut waits, MOST_WAITS),
                Ok(status) if !(502..=504).contains(&status.as_u16()) => return Ok(answer?),
                _ => (&mut retries, MOST_RETRIES),
            };
            let (now, backoff) = (Timestamp::now(), Duration::from_millis(500 << *tries));
            let asked = answer.as_ref().ok().and_then(|answer| retry_after(answer, now));
            let wait = asked.map_or(backoff, |until| until.duration_since(now).unsigned_abs());
            *tries += 1;
            if *tries > most || wait > LONGEST_WAIT {
                return Ok(answer?);
            }
            self.next_at = self.next_at.max(Instant::now() + wait);
        }
    }
}
