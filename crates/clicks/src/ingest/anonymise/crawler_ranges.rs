//! The address ranges that search engines publish for their crawlers.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc};

use arc_swap::ArcSwap;
use ipnet::IpNet;
use parking_lot::Mutex;
use serde::Deserialize;

/// First and last address, both as IPv6.
type Span = (u128, u128);

#[derive(Default)]
pub struct CrawlerRanges {
    lists: Mutex<BTreeMap<usize, Vec<Span>>>,
    /// All the lists, in order and without overlaps.
    merged: ArcSwap<Vec<Span>>,
}

#[derive(Deserialize)]
struct List {
    prefixes: Vec<Prefix>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prefix {
    ipv4_prefix: Option<String>,
    ipv6_prefix: Option<String>,
}

pub(super) fn as_number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

impl CrawlerRanges {
    /// Replaces one list, and returns its number of ranges. On an error the old one stays.
    pub fn load(&self, list: usize, json: &[u8]) -> Result<usize, String> {
        let json = json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json);
        let parsed: List =
            serde_json::from_slice(json).map_err(|error| format!("not a list of crawler ranges: {error}"))?;
        let networks = parsed.prefixes.iter().flat_map(|prefix| [&prefix.ipv4_prefix, &prefix.ipv6_prefix]).flatten();
        let span = |network: IpNet| (as_number(network.network()), as_number(network.broadcast()));
        let spans: Vec<Span> = networks.filter_map(|text| text.trim().parse().ok()).map(span).collect();
        let count = spans.len();
        if count == 0 {
            return Err("it holds no address ranges".to_owned());
        }
        let mut lists = self.lists.lock();
        lists.insert(list, spans);
        let mut merged: Vec<Span> = lists.values().flatten().copied().collect();
        merged.sort_unstable();
        merged.dedup_by(|next, kept| {
            let overlaps = next.0 <= kept.1;
            if overlaps {
                kept.1 = kept.1.max(next.1);
            }
            overlaps
        });
        self.merged.store(Arc::new(merged));
        Ok(count)
    }

    pub(super) fn contains(&self, address: IpAddr) -> bool {
        let (spans, number) = (self.merged.load(), as_number(address));
        spans.get(spans.partition_point(|(_, last)| *last < number)).is_some_and(|(first, _)| *first <= number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_overlap_and_survive_a_bad_refresh() {
        let ranges = CrawlerRanges::default();
        ranges.load(0, br#"{"prefixes": [{"ipv4Prefix": "192.0.2.0/25"}, {"ipv6Prefix": "2001:db8::/64"}]}"#).unwrap();
        ranges.load(1, br#"{"prefixes": [{"ipv4Prefix": "192.0.2.4/30"}]}"#).unwrap();
        assert!(ranges.load(0, b"<html>").is_err());
        assert!(ranges.load(0, br#"{"prefixes": []}"#).is_err());
        let addresses = ["192.0.1.255", "192.0.2.0", "192.0.2.127", "192.0.2.128", "2001:db8::9", "2001:db8:0:1::"];
        assert_eq!(
            addresses.map(|address| ranges.contains(address.parse().unwrap())),
            [false, true, true, false, true, false]
        );
    }
}
