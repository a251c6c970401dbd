//! Notices an account that makes links to very many different hosts in a short time.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use linkwren_domain::ids::AccountId;
use parking_lot::Mutex;
use quick_cache::sync::Cache;

use crate::secret::digest;

const HOSTS: usize = 50;
const WINDOW: Duration = Duration::from_secs(600);
const ACCOUNTS_WATCHED: usize = 10_000;

/// A digest of each host, with when it was first linked to.
type Recent = Vec<([u8; 32], Instant)>;

pub(crate) struct HostVolume(Cache<AccountId, Arc<Mutex<Recent>>>);

impl HostVolume {
    pub fn new() -> Self {
        Self(Cache::new(ACCOUNTS_WATCHED))
    }

    /// Returns what to tell moderators when this link crosses the line. The count then starts again.
    pub fn observe(&self, account: AccountId, host: &str, now: Instant) -> Option<String> {
        let recent = self.0.get_or_insert_with(&account, || Ok::<_, ()>(Arc::default())).ok()?;
        let (mut recent, host) = (recent.lock(), digest(host));
        recent.retain(|(known, at)| *known != host && now.duration_since(*at) < WINDOW);
        recent.push((host, now));
        (recent.len() >= HOSTS).then(|| {
            recent.clear();
            format!("Made links to {HOSTS} different hosts within {} minutes", WINDOW.as_secs() / 60)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_many_hosts_in_little_time_count() {
        let (volume, start) = (HostVolume::new(), Instant::now());
        let alarms = |account: i64, hosts: u64, pause: u64| {
            (0..120)
                .filter_map(|n| {
                    volume.observe(AccountId(account), &(n % hosts).to_string(), start + Duration::from_secs(n * pause))
                })
                .count()
        };
        assert_eq!([alarms(1, 49, 1), alarms(2, 120, 20), alarms(3, 120, 1)], [0, 0, 2]);
    }
}
