//! Asks a destination whether it is still there, as politely as a crawler should.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use jiff::Timestamp;
use linkwren_domain::links::HealthState;
use quick_cache::sync::Cache;
use regex::bytes::Regex;
use reqwest::{
    Method, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderName, LOCATION},
};
use url::Url;

use crate::{
    fair_share::FairShare,
    outbound::{Outbound, OutboundError, Target, retry_after},
};

const MAX_REDIRECTS: usize = 8;
/// Of a page, to find its title. Otherwise nothing is read.
const MOST_READ: usize = 64 << 10;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// After each request to a host.
const PAUSE: Duration = Duration::from_millis(200);
const HOSTS_REMEMBERED: usize = 10_000;

static TITLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?i-u)<title(?:\s[^>]*)?>([^<]*)</title").ok());

pub(super) struct Finding {
    pub state: HealthState,
    /// It finishes a sentence.
    pub cause: String,
    pub title: Option<String>,
    /// No request was sent, so it costs nobody anything to try again soon.
    pub is_postponed: bool,
}

impl Finding {
    pub fn new(state: HealthState, cause: impl Into<String>) -> Self {
        Self { state, cause: cause.into(), title: None, is_postponed: false }
    }

    fn postponed(cause: impl Into<String>) -> Self {
        Self { is_postponed: true, ..Self::new(HealthState::Unknown, cause) }
    }
}

impl From<OutboundError> for Finding {
    fn from(error: OutboundError) -> Self {
        match error.lasting_cause() {
            Some(cause) => Self::new(HealthState::Broken, cause),
            None => Self::new(HealthState::Unknown, format!("it could not be fetched: {:.200}", error.root_cause())),
        }
    }
}

pub(super) struct Fetcher {
    outbound: Arc<Outbound>,
    hosts: FairShare<String>,
    left_alone_until: Cache<String, Timestamp>,
}

fn header(response: &Response, name: HeaderName) -> Option<String> {
    response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

/// One that is not in UTF-8 is left, rather than misread.
async fn title_of(mut response: Response) -> Option<String> {
    header(&response, CONTENT_TYPE).filter(|kind| kind.to_ascii_lowercase().contains("html"))?;
    let mut start = Vec::new();
    while start.len() < MOST_READ {
        start.extend(response.chunk().await.ok()??);
        if let Some(found) = TITLE.as_ref()?.captures(&start) {
            let text = html_escape::decode_html_entities(str::from_utf8(&found[1]).ok()?);
            return Some(text.split_whitespace().collect::<Vec<&str>>().join(" "));
        }
    }
    None
}

impl Fetcher {
    pub fn new(outbound: Arc<Outbound>) -> Self {
        Self { outbound, hosts: FairShare::new(1, LONGEST_WAIT, ""), left_alone_until: Cache::new(HOSTS_REMEMBERED) }
    }

    /// Follows its redirects, each through the outbound guard.
    pub async fn check(&self, url: &str, wants_title: bool) -> Finding {
        let mut next = Url::parse(url);
        for hop in 0..=MAX_REDIRECTS {
            let Some(url) = next.ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
                return Finding::new(HealthState::Unknown, "it leads on to something that is not a web page");
            };
            match self.ask(&url, wants_title).await {
                Ok(location) => next = url.join(&location),
                Err(finding) => return Finding { is_postponed: finding.is_postponed && hop == 0, ..finding },
            }
        }
        Finding::new(HealthState::Unknown, format!("it redirects more than {MAX_REDIRECTS} times"))
    }

    /// Returns where it redirects to, or else the end of the matter.
    async fn ask(&self, url: &Url, wants_title: bool) -> Result<String, Finding> {
        let request = self.outbound.request(Target::Untrusted, Method::GET, url.clone())?;
        let host = url.host_str().unwrap_or_default().trim_end_matches('.').to_owned();
        let turn = self
            .hosts
            .turn(host.clone())
            .await
            .map_err(|_| Finding::postponed("its host is busy with other checks"))?;
        if self.left_alone_until.get(&host).is_some_and(|until| Timestamp::now() < until) {
            return Err(Finding::postponed("its host has asked not to be fetched for a while"));
        }
        let response = request.header(ACCEPT, "text/html,*/*;q=0.8").send().await.map_err(OutboundError::from)?;
        if let Some(until) = retry_after(&response, Timestamp::now()) {
            self.left_alone_until.insert(host, until);
        }
        let outcome = judge(response, wants_title).await;
        tokio::spawn(async move {
            tokio::time::sleep(PAUSE).await;
            drop(turn);
        });
        outcome
    }
}

async fn judge(response: Response, wants_title: bool) -> Result<String, Finding> {
    let status = response.status();
    if let Some(location) = header(&response, LOCATION).filter(|_| status.is_redirection()) {
        return Ok(location);
    }
    let state = match status {
        StatusCode::NOT_FOUND | StatusCode::GONE => HealthState::Broken,
        _ if status.is_success() => HealthState::Ok,
        _ => HealthState::Unknown,
    };
    let title = if wants_title && state == HealthState::Ok { title_of(response).await } else { None };
    Err(Finding { title, ..Finding::new(state, format!("it answered {status}")) })
}
