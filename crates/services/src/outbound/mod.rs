//! The one HTTP client, for every request that Linkwren itself makes.

mod clickhouse;
mod guard;

use std::{net::IpAddr, sync::OnceLock, time::Duration};

use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp, fmt::rfc2822};
use linkwren_domain::USER_AGENT;
use reqwest::{
    Certificate, Client, Method, RequestBuilder, Response, dns::Resolve, header::RETRY_AFTER, redirect::Policy,
};
use url::{Host, Url};
use webpki_root_certs::TLS_SERVER_ROOT_CERTS;

use self::guard::{Guard, NO_SUCH_HOST, REFUSED};
pub use self::{clickhouse::clickhouse_at, guard::addresses_of};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_LOOK_UP: Duration = Duration::from_secs(3);
/// For a whole request, unless it sets its own.
const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_RETRY_AFTER: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Whose URL it is, which decides how far a request may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// The operator's, from the settings: any address, and redirects are followed.
    Configured,
    /// The same, for a post, which a redirect would turn into a `GET`.
    ConfiguredNoRedirects,
    /// A user's: public addresses and `outbound_allow` only, past any proxy, and no redirect is followed.
    Untrusted,
}

/// Why a request failed. It never names the URL, which may hold a key.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct OutboundError(pub String);

impl From<reqwest::Error> for OutboundError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let root = std::iter::successors(std::error::Error::source(&error), |cause| cause.source()).last();
        Self(root.map_or_else(|| error.to_string(), |root| format!("{error}: {root}")))
    }
}

impl OutboundError {
    /// In plain words, if it is the site's own fault and will not pass by itself.
    pub(crate) fn lasting_cause(&self) -> Option<&'static str> {
        let causes = [(NO_SUCH_HOST, NO_SUCH_HOST), ("invalid peer certificate", "its certificate is not valid")];
        causes.into_iter().find_map(|(words, cause)| self.0.contains(words).then_some(cause))
    }

    /// With what to do about the guard.
    pub(crate) fn explained(&self) -> String {
        match self.root_cause() {
            REFUSED => format!("{REFUSED}. Add it to `outbound_allow`, or use the command"),
            cause => cause.to_owned(),
        }
    }

    /// Without the words of the layers that passed it on.
    pub(crate) fn root_cause(&self) -> &str {
        self.0.split_once(": ").map_or(&self.0, |(_, root)| root)
    }
}

#[derive(Default)]
pub struct Outbound {
    guard: Guard,
    /// If there are any, no other authority is trusted.
    own_roots: Vec<Certificate>,
    /// By [`Target`]. Each is made at its first use, so an installation that calls nobody loads no certificates.
    clients: [OnceLock<Client>; 3],
}

impl Outbound {
    pub(crate) fn allowing(networks: &[IpNet]) -> Self {
        Self { guard: Guard(networks.into()), ..Self::default() }
    }

    /// For a private authority, whose root certificate this is.
    pub fn trusting_only(pem: &[u8]) -> Result<Self, OutboundError> {
        Ok(Self { own_roots: vec![Certificate::from_pem(pem)?], ..Self::default() })
    }

    pub fn request(&self, target: Target, method: Method, url: Url) -> Result<RequestBuilder, OutboundError> {
        // An address in the URL itself never reaches the resolver.
        let address: Option<IpAddr> = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            Some(Host::Domain(_)) | None => None,
        };
        if target == Target::Untrusted && address.is_some_and(|address| !self.guard.allows(address)) {
            return Err(OutboundError(REFUSED.to_owned()));
        }
        Ok(self.client(target)?.request(method, url))
    }

    /// For an address that is saved now and fetched later. One that cannot be looked up yet passes, and is judged then.
    pub(crate) async fn refuses(&self, url: &Url) -> bool {
        match url.host() {
            Some(Host::Ipv4(address)) => !self.guard.allows(address.into()),
            Some(Host::Ipv6(address)) => !self.guard.allows(address.into()),
            Some(Host::Domain(name)) if let Ok(name) = name.parse() => {
                let found = tokio::time::timeout(LONGEST_LOOK_UP, self.guard.resolve(name)).await;
                found.is_ok_and(|found| found.is_err_and(|error| error.to_string() == REFUSED))
            }
            _ => true,
        }
    }

    fn client(&self, target: Target) -> reqwest::Result<&Client> {
        let slot = &self.clients[target as usize];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let builder = Client::builder().user_agent(USER_AGENT).connect_timeout(CONNECT_TIMEOUT).timeout(TIMEOUT);
        let builder = match self.own_roots.is_empty() {
            // Mozilla's roots beside the system's, since a bare machine has none.
            true => builder
                .tls_certs_merge(TLS_SERVER_ROOT_CERTS.iter().filter_map(|root| Certificate::from_der(root).ok())),
            false => builder.tls_certs_only(self.own_roots.clone()),
        };
        let builder = match target {
            Target::Configured => builder,
            Target::ConfiguredNoRedirects => builder.redirect(Policy::none()),
            // Users' hosts are countless, so no connection is kept for one.
            Target::Untrusted => {
                builder.redirect(Policy::none()).no_proxy().dns_resolver(self.guard.clone()).pool_max_idle_per_host(0)
            }
        };
        builder.build().map(|client| slot.get_or_init(|| client))
    }
}

/// The body of a successful reply, within a bound.
pub async fn download(request: RequestBuilder, most_mib: usize) -> Result<Vec<u8>, OutboundError> {
    read_body(request.send().await?, most_mib).await
}

/// Any status but 2xx is a failure, a redirect that was not followed too.
pub async fn read_body(response: Response, most_mib: usize) -> Result<Vec<u8>, OutboundError> {
    if !response.status().is_success() {
        return Err(OutboundError(format!("it answered {}", response.status())));
    }
    read_any_body(response, most_mib).await
}

/// Whatever the status.
pub async fn read_any_body(mut response: Response, most_mib: usize) -> Result<Vec<u8>, OutboundError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > most_mib << 20 {
            return Err(OutboundError(format!("it is larger than {most_mib} MiB")));
        }
        body.extend(chunk);
    }
    Ok(body)
}

/// Until when a 429 or a 503 asks to be left alone.
pub(crate) fn retry_after(response: &Response, now: Timestamp) -> Option<Timestamp> {
    let value = response
        .headers()
        .get(RETRY_AFTER)
        .filter(|_| matches!(response.status().as_u16(), 429 | 503))?
        .to_str()
        .ok()?;
    let wait = match value.trim().parse::<i64>() {
        Ok(seconds) => SignedDuration::from_secs(seconds),
        Err(_) => now.duration_until(rfc2822::DateTimeParser::new().parse_timestamp(value.trim()).ok()?),
    };
    Some(now + wait.clamp(SignedDuration::ZERO, LONGEST_RETRY_AFTER))
}
