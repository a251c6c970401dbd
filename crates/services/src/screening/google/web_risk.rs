//! `uris:search`, which sends Google the whole URL.

use jiff::Timestamp;
use linkwren_domain::links::{Advisory, Threat};
use quick_cache::sync::Cache;
use serde::Deserialize;

use super::call::{Call, LONGEST_HIT_CACHE, Unknown, advisory};
use crate::secret::digest;

/// A longer one would make the request too long. Google matches on a URL's beginning.
const MAX_URI: usize = 2000;
const THREATS: [(&str, Threat); 3] = [
    ("MALWARE", Threat::Malware),
    ("SOCIAL_ENGINEERING", Threat::SocialEngineering),
    ("UNWANTED_SOFTWARE", Threat::UnwantedSoftware),
];

/// By the digest of the URL, with the time at which each hit expires.
pub(super) type HitCache = Cache<[u8; 32], (Advisory, Timestamp)>;

#[derive(Deserialize)]
struct Reply {
    threat: Option<Hit>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hit {
    #[serde(default)]
    threat_types: Vec<String>,
    expire_time: Option<Timestamp>,
}

pub(super) async fn check(call: &Call<'_>, cache: &HitCache, url: &str) -> Result<Option<Advisory>, Unknown> {
    if let Some((advisory, _)) = cache.get(&digest(url)).filter(|(_, expires)| Timestamp::now() < *expires) {
        return Ok(Some(advisory));
    }
    let query: Vec<(&str, String)> = THREATS
        .iter()
        .map(|(name, _)| ("threatTypes", (*name).to_owned()))
        .chain([("uri", format!("{url:.MAX_URI$}"))])
        .collect();
    let reply: Reply = call.get("v1/uris:search", &query, |body| serde_json::from_slice(body).ok()).await?;
    let now = Timestamp::now();
    Ok(reply.threat.and_then(|hit| {
        let (_, threat) = THREATS.iter().find(|(name, _)| hit.threat_types.iter().any(|listed| listed == name))?;
        cache
            .insert(digest(url), (advisory(*threat, now), hit.expire_time.unwrap_or(now).min(now + LONGEST_HIT_CACHE)));
        Some(advisory(*threat, now))
    }))
}
