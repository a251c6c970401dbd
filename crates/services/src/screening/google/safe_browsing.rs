//! `hashes:search`, which tells Google only the first four bytes of each hash.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use linkwren_domain::{
    canonical::Canonical,
    links::{Advisory, Threat},
};
use prost::Message;
use quick_cache::sync::Cache;

use super::call::{Call, LONGEST_HIT_CACHE, Unknown, advisory};
use crate::secret::digest;

const LONGEST_CACHE_SECS: i64 = 86_400;

#[derive(Message)]
struct SearchHashesResponse {
    #[prost(message, repeated, tag = "1")]
    full_hashes: Vec<FullHash>,
    #[prost(message, optional, tag = "2")]
    cache_duration: Option<Duration>,
}

#[derive(Message)]
struct FullHash {
    #[prost(bytes = "vec", tag = "1")]
    hash: Vec<u8>,
    #[prost(message, repeated, tag = "2")]
    details: Vec<FullHashDetail>,
}

#[derive(Message)]
struct FullHashDetail {
    #[prost(int32, tag = "1")]
    threat_type: i32,
    #[prost(int32, repeated, tag = "2")]
    attributes: Vec<i32>,
}

#[derive(Message)]
struct Duration {
    #[prost(int64, tag = "1")]
    seconds: i64,
}

impl FullHashDetail {
    /// Any attribute rules a detail out: CANARY is not to be enforced, FRAME_ONLY is not for pages, and others are unknown.
    fn threat(&self) -> Option<Threat> {
        let threat = match self.threat_type {
            1 => Threat::Malware,
            2 => Threat::SocialEngineering,
            3 | 4 => Threat::UnwantedSoftware,
            _ => return None,
        };
        self.attributes.is_empty().then_some(threat)
    }
}

/// What Google said of one prefix. Misses must be cached too.
pub(super) struct Answer {
    expires: Timestamp,
    hits: Vec<(Vec<u8>, Advisory)>,
}

pub(super) type PrefixCache = Cache<[u8; 4], Arc<Answer>>;

/// Each host and path under which the URL may be listed.
fn expressions(url: &Canonical) -> Vec<String> {
    let registrable = psl::domain_str(&url.host).unwrap_or(&url.host);
    let parents: Vec<&str> = url.domains().skip(1).filter(|domain| domain.len() >= registrable.len()).collect();
    let hosts = [url.host.as_str()].into_iter().chain(parents[parents.len().saturating_sub(4)..].iter().copied());
    let mut paths = vec![url.to_string().split_off(url.host.len())];
    for path in
        [url.path.as_str()].into_iter().chain(url.path.match_indices('/').take(4).map(|(at, _)| &url.path[..=at]))
    {
        if !paths.iter().any(|known| known == path) {
            paths.push(path.to_owned());
        }
    }
    hosts.flat_map(|host| paths.iter().map(move |path| format!("{host}{path}"))).collect()
}

pub(super) async fn check(call: &Call<'_>, cache: &PrefixCache, url: &str) -> Result<Option<Advisory>, Unknown> {
    let hashes: Vec<[u8; 32]> = expressions(&Canonical::of(url)).iter().map(digest).collect();
    // Only a whole hash is a hit. A shared prefix means nothing.
    let hit = |answer: &Answer| {
        answer.hits.iter().find(|(hash, _)| hashes.iter().any(|ours| ours == &hash[..])).map(|(_, advisory)| *advisory)
    };
    let mut unknown = Vec::new();
    for prefix in hashes.iter().filter_map(|hash| hash.first_chunk::<4>()) {
        match cache.get(prefix).filter(|answer| Timestamp::now() < answer.expires).map(|answer| hit(&answer)) {
            Some(Some(advisory)) => return Ok(Some(advisory)),
            Some(None) => {}
            None => unknown.push(*prefix),
        }
    }
    if unknown.is_empty() {
        return Ok(None);
    }

    let query: Vec<(&str, String)> =
        unknown.iter().map(|prefix| ("hashPrefixes", BASE64_STANDARD.encode(prefix))).collect();
    let reply = call
        .get("v5/hashes:search", &query, None, |body| SearchHashesResponse::decode(body).ok())
        .await?
        .unwrap_or_default();
    let (now, mut found) = (Timestamp::now(), None);
    let lasts = SignedDuration::from_secs(
        reply.cache_duration.map_or(0, |duration| duration.seconds.clamp(0, LONGEST_CACHE_SECS)),
    );
    for prefix in unknown {
        let listed = reply.full_hashes.iter().filter(|full| full.hash.starts_with(&prefix));
        let hits: Vec<(Vec<u8>, Advisory)> = listed
            .filter_map(|full| {
                Some((full.hash.clone(), advisory(full.details.iter().find_map(FullHashDetail::threat)?, now)))
            })
            .collect();
        let answer = Answer { expires: now + if hits.is_empty() { lasts } else { lasts.min(LONGEST_HIT_CACHE) }, hits };
        found = found.or(hit(&answer));
        cache.insert(prefix, Arc::new(answer));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_start_at_the_registrable_domain_and_are_bounded() {
        let of = |url: &str| expressions(&Canonical::of(url)).join(" ");
        assert_eq!(
            of("http://a.shop.co.uk/x/y?q"),
            ["a.shop.co.uk", "shop.co.uk"].map(|host| format!("{host}/x/y?q {host}/x/y {host}/ {host}/x/")).join(" ")
        );
        assert_eq!(of("http://192.0.2.1/x/"), "192.0.2.1/x/ 192.0.2.1/");
        let deep = expressions(&Canonical::of("http://a.b.c.d.e.f.g.com/1/2/3/4/5/6?q"));
        assert_eq!(
            (deep.len(), deep[6].as_str(), deep[29].as_str()),
            (30, "d.e.f.g.com/1/2/3/4/5/6?q", "g.com/1/2/3/")
        );
    }
}
