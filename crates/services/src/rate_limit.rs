//! Rate limits. Each process keeps its own.

use std::{hash::Hash, net::IpAddr, num::NonZeroU32, sync::Arc, time::Duration};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter, clock::Clock};
use linkwren_domain::{Error, Result, urls::client_network};
use quick_cache::sync::Cache;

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

/// A limiter for each key. They sit in a cache because governor's own keyed map has no bound.
pub(crate) struct RateLimit<K> {
    quota: Option<Quota>,
    cause: String,
    limiters: Cache<K, Arc<DefaultDirectRateLimiter>>,
}

impl<K: Clone + Eq + Hash> RateLimit<K> {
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

    pub fn reset(&self, key: &K) {
        self.limiters.remove(key);
    }
}

/// Requests on the short host, for each address.
pub struct VisitLimit(RateLimit<Network>);

impl VisitLimit {
    /// `None` for 0, which means no limit.
    pub fn per_minute(count: u32) -> Option<Self> {
        (count > 0).then(|| Self(RateLimit::new(count, MINUTE, "Too many requests from your address.")))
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
        let limit = RateLimit::<Network>::new(1, HOUR, "Stop.");
        let is_allowed = |address: &str| limit.check_rate(&address.parse::<IpAddr>().unwrap().into()).is_ok();
        assert_eq!(["2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"].map(is_allowed), [true, false, true]);
        assert_eq!(["192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"].map(is_allowed), [true, false, true]);
    }
}
