//! Rate limits.

use std::{
    fmt::{self, Display},
    hash::Hash,
    net::IpAddr,
    num::NonZeroU32,
    sync::Arc,
    time::Duration,
};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter, clock::Clock};
use linkwren_domain::{Error, Result, urls::client_network};
use linkwren_store::{Conn, Store};
use quick_cache::sync::Cache;

use crate::secret::digest;

pub(crate) const KEYS_REMEMBERED: usize = 50_000;
pub(crate) const MINUTE: Duration = Duration::from_secs(60);
pub(crate) const HOUR: Duration = Duration::from_secs(3600);

/// A visitor's address, widened to all that one subscriber has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Network(pub IpAddr);

impl From<IpAddr> for Network {
    fn from(address: IpAddr) -> Self {
        Self(client_network(address))
    }
}

impl Display for Network {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// On Postgres it holds across all nodes.
pub(crate) struct RateLimit<K> {
    local: LocalLimit<K>,
    /// With the count and the period.
    shared: Option<(Store, u32, Duration)>,
}

impl<K: Clone + Eq + Hash + Display> RateLimit<K> {
    /// A `count` of 0 means no limit. The `cause` also tells one limit from another.
    pub fn new(store: &Store, count: u32, period: Duration, cause: impl Into<String>) -> Self {
        let shared = (count > 0 && store.shares_rate_limits()).then(|| (store.clone(), count, period));
        Self { local: LocalLimit::new(count, period, cause), shared }
    }

    fn digest(&self, key: &K) -> [u8; 32] {
        digest(format!("{} {key}", self.local.cause))
    }

    pub async fn check_rate(&self, key: &K) -> Result<()> {
        match &self.shared {
            Some((store, ..)) => self.check_rate_on(&mut store.read().await?, key).await,
            None => self.local.check_rate(key),
        }
    }

    /// For a caller that holds a connection, and must not wait for another.
    pub async fn check_rate_on(&self, conn: &mut Conn, key: &K) -> Result<()> {
        let Some((_, count, period)) = self.shared else { return self.local.check_rate(key) };
        let wait = conn.take_allowance(&self.digest(key), count, period).await?;
        wait.map_or(Ok(()), |wait| Err(Error::rate_limited(&self.local.cause, wait)))
    }

    pub async fn reset(&self, key: &K) -> Result<()> {
        self.local.limiters.remove(key);
        match &self.shared {
            Some((store, ..)) => Ok(store.read().await?.restore_allowance(&self.digest(key)).await?),
            None => Ok(()),
        }
    }
}

/// A limiter for each key, in this process alone. They sit in a cache because governor's own keyed map has no bound.
pub(crate) struct LocalLimit<K> {
    quota: Option<Quota>,
    cause: String,
    limiters: Cache<K, Arc<DefaultDirectRateLimiter>>,
}

impl<K: Clone + Eq + Hash> LocalLimit<K> {
    /// A `count` of 0 means no limit.
    pub fn new(count: u32, period: Duration, cause: impl Into<String>) -> Self {
        let quota =
            NonZeroU32::new(count).and_then(|burst| Some(Quota::with_period(period / count)?.allow_burst(burst)));
        Self { quota, cause: cause.into(), limiters: Cache::new(KEYS_REMEMBERED) }
    }

    pub fn check_rate(&self, key: &K) -> Result<()> {
        let Some(quota) = self.quota else { return Ok(()) };
        let limiter = self.limiters.get_or_insert_with(key, || Ok::<_, Error>(Arc::new(RateLimiter::direct(quota))))?;
        limiter
            .check()
            .map_err(|refusal| Error::rate_limited(&self.cause, refusal.wait_time_from(limiter.clock().now())))
    }
}

/// Requests on the short host, for each address.
pub struct VisitLimit(LocalLimit<Network>);

impl VisitLimit {
    /// `None` for 0, which means no limit.
    pub fn per_minute(count: u32) -> Option<Self> {
        (count > 0).then(|| Self(LocalLimit::new(count, MINUTE, "Too many requests from your address.")))
    }

    pub fn check_rate(&self, address: IpAddr) -> Result<()> {
        self.0.check_rate(&address.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_ipv6_subnet_shares_one_allowance() {
        let limit = LocalLimit::<Network>::new(1, HOUR, "Stop.");
        let is_allowed = |address: &str| limit.check_rate(&address.parse::<IpAddr>().unwrap().into()).is_ok();
        assert_eq!(["2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"].map(is_allowed), [true, false, true]);
        assert_eq!(["192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"].map(is_allowed), [true, false, true]);
    }
}
