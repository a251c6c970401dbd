//! Rate limits.

use std::{
    cell::RefCell,
    fmt::{self, Display},
    hash::Hash,
    net::IpAddr,
    num::NonZeroU32,
    sync::Arc,
    time::Duration,
};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter, clock::Clock, middleware::StateInformationMiddleware};
use linkwren_domain::{Error, Result, urls::client_network};
use linkwren_store::{Conn, Store};
use quick_cache::sync::Cache;

use crate::secret::digest;

pub(crate) const KEYS_REMEMBERED: usize = 50_000;
pub(crate) const MINUTE: Duration = Duration::from_secs(60);
pub(crate) const HOUR: Duration = Duration::from_secs(3600);

/// What is left of a limit that a request has drawn on.
pub struct Allowance {
    pub name: &'static str,
    pub quota: u32,
    pub window: Duration,
    pub remaining: u32,
    /// Until there is more.
    pub wait: Duration,
}

tokio::task_local! {
    static NOTED: RefCell<Vec<Allowance>>;
}

impl Allowance {
    pub(crate) fn note(self) {
        let _ = NOTED.try_with(|noted| {
            noted.borrow_mut().retain(|earlier| earlier.name != self.name);
            noted.borrow_mut().push(self);
        });
    }
}

/// Does the work, and says which named limits it drew on.
pub async fn noting_allowances<T>(work: impl Future<Output = T>) -> (T, Vec<Allowance>) {
    NOTED.scope(RefCell::default(), async { (work.await, NOTED.with(RefCell::take)) }).await
}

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
    shared: Option<Store>,
    count: u32,
    period: Duration,
    name: Option<&'static str>,
}

impl<K: Clone + Eq + Hash + Display> RateLimit<K> {
    /// A `count` of 0 means no limit. The `cause` also tells one limit from another.
    pub fn new(store: &Store, count: u32, period: Duration, cause: impl Into<String>) -> Self {
        let shared = (count > 0 && store.shares_rate_limits()).then(|| store.clone());
        Self { local: LocalLimit::new(count, period, cause), shared, count, period, name: None }
    }

    /// Programs are told what is left of it, under this name.
    pub fn named(self, name: &'static str) -> Self {
        Self { name: Some(name).filter(|_| self.count > 0), ..self }
    }

    fn judge(&self, taken: Result<u32, Duration>) -> Result<()> {
        if let Some(name) = self.name {
            let (remaining, wait) = (taken.unwrap_or(0), taken.err().unwrap_or(self.period / self.count));
            Allowance { name, quota: self.count, window: self.period, remaining, wait }.note();
        }
        taken.map(drop).map_err(|wait| Error::rate_limited(&self.local.cause, wait))
    }

    fn digest(&self, key: &K) -> [u8; 32] {
        digest(format!("{} {key}", self.local.cause))
    }

    pub async fn check_rate(&self, key: &K) -> Result<()> {
        match &self.shared {
            Some(store) => self.check_rate_on(&mut store.read().await?, key).await,
            None => self.judge(self.local.take(key)),
        }
    }

    /// For a caller that holds a connection, and must not wait for another.
    pub async fn check_rate_on(&self, conn: &mut Conn, key: &K) -> Result<()> {
        self.judge(match self.shared {
            Some(_) => conn.take_allowance(&self.digest(key), self.count, self.period).await?,
            None => self.local.take(key),
        })
    }

    pub async fn reset(&self, key: &K) -> Result<()> {
        self.local.limiters.remove(key);
        match &self.shared {
            Some(store) => Ok(store.read().await?.restore_allowance(&self.digest(key)).await?),
            None => Ok(()),
        }
    }
}

/// A limiter for each key, in this process alone. They sit in a cache because governor's own keyed map has no bound.
pub(crate) struct LocalLimit<K> {
    quota: Option<Quota>,
    cause: String,
    limiters: Cache<K, Arc<DefaultDirectRateLimiter<StateInformationMiddleware>>>,
}

impl<K: Clone + Eq + Hash> LocalLimit<K> {
    /// A `count` of 0 means no limit.
    pub fn new(count: u32, period: Duration, cause: impl Into<String>) -> Self {
        let quota =
            NonZeroU32::new(count).and_then(|burst| Some(Quota::with_period(period / count)?.allow_burst(burst)));
        Self { quota, cause: cause.into(), limiters: Cache::new(KEYS_REMEMBERED) }
    }

    /// How many are left after this one, or else how long it is until there is one.
    fn take(&self, key: &K) -> Result<u32, Duration> {
        let Some(quota) = self.quota else { return Ok(u32::MAX) };
        let limiter = self
            .limiters
            .get_or_insert_with(key, || Ok::<_, Duration>(Arc::new(RateLimiter::direct(quota).with_middleware())))?;
        let taken = limiter.check().map(|state| state.remaining_burst_capacity());
        taken.map_err(|refusal| refusal.wait_time_from(limiter.clock().now()))
    }

    pub fn check_rate(&self, key: &K) -> Result<()> {
        self.take(key).map(drop).map_err(|wait| Error::rate_limited(&self.cause, wait))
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
