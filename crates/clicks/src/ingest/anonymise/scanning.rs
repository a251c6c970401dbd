//! Notices an address that walks through a great many different links, in a fixed 4 MiB however many addresses there are.

use std::net::IpAddr;

use fastbloom::BloomFilter;
use foldhash::quality::RandomState;
use jiff::Timestamp;
use linkwren_domain::ids::LinkId;

/// Different links, in this window and the one before.
const THRESHOLD: u32 = 1000;
const WINDOW_SECONDS: u64 = 30 * 60;
/// A window ends early at this many pairs, before the filter and the counters get crowded.
const PAIRS_PER_WINDOW: usize = 2_000_000;
const COUNTERS: usize = 1 << 19;

pub(super) struct ScanWatch {
    /// The pairs of address and link seen in this window.
    pairs: BloomFilter<RandomState>,
    pair_count: usize,
    /// A count-min sketch of different links by address. Each counter has this window's count and the last one's.
    counters: Vec<[u16; 2]>,
    window_began: Timestamp,
}

impl ScanWatch {
    pub fn new() -> Self {
        let pairs = BloomFilter::with_num_bits(8 * PAIRS_PER_WINDOW).hasher(RandomState::default()).hashes(3);
        Self { pairs, pair_count: 0, counters: vec![[0; 2]; COUNTERS], window_began: Timestamp::now() }
    }

    /// Returns whether the address is scanning.
    pub fn observe(&mut self, address: IpAddr, link: LinkId, at: Timestamp) -> bool {
        let age = at.as_second().abs_diff(self.window_began.as_second());
        if age > WINDOW_SECONDS || self.pair_count >= PAIRS_PER_WINDOW {
            self.counters
                .iter_mut()
                .for_each(|counter| *counter = [0, if age > WINDOW_SECONDS * 2 { 0 } else { counter[0] }]);
            self.pairs.clear();
            (self.pair_count, self.window_began) = (0, at);
        }
        let hash = self.pairs.source_hash(&address);
        let is_new = !self.pairs.insert(&(hash, link));
        self.pair_count += usize::from(is_new);
        let counts = [hash, hash >> 32].map(|slot| {
            let [now, before] = &mut self.counters[slot as usize % COUNTERS];
            *now = now.saturating_add(is_new.into());
            u32::from(*now) + u32::from(*before)
        });
        counts.iter().all(|count| *count > THRESHOLD)
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    #[test]
    fn only_many_different_links_from_one_address_count_and_not_for_ever() {
        let (mut watch, now) = (ScanWatch::new(), Timestamp::now());
        let (scanner, fan) = (IpAddr::from([192, 0, 2, 1]), IpAddr::from([192, 0, 2, 2]));
        assert!(!(0..200_000_u32).any(|n| watch.observe(
            IpAddr::from(n.to_be_bytes()),
            LinkId((n % 5000).into()),
            now
        )));
        assert!(!(0..5000).any(|n| watch.observe(fan, LinkId(n % 10), now)));
        assert!((1990..2010).contains(&(0..3000).filter(|link| watch.observe(scanner, LinkId(*link), now)).count()));
        assert!(watch.observe(scanner, LinkId(1), now + SignedDuration::from_mins(40)));
        assert!(!watch.observe(scanner, LinkId(1), now + SignedDuration::from_hours(3)));
    }
}
