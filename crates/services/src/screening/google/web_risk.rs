//! `uris:search`, which sends Google the whole URL.

use jiff::Timestamp;
use linkwren_domain::links::{Advisory, Threat};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use quick_cache::sync::Cache;
use serde::Deserialize;

use super::call::{Call, LONGEST_HIT_CACHE, Unknown, advisory};
use crate::secret::digest;

/// A longer one would make the request too long. Google matches on a URL's beginning.
const MAX_URI: usize = 2000;
/// What RFC 2396 excludes and browsers let stand. Web Risk takes only URLs that are valid by that standard.
const EXCLUDED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'%')
    .add(b'{')
    .add(b'}')
    .add(b'|')
    .add(b'\\')
    .add(b'^')
    .add(b'[')
    .add(b']')
    .add(b'`');
/// A URL that the service is sure to take.
const CONTROL_URI: &str = "https://example.com/";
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

/// Without its fragment, which Google ignores, and cut to length between two escapes.
fn escaped(url: &str) -> String {
    let url = url.split('#').next().unwrap_or(url);
    let path_at = url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at);
    let (origin, rest) = url.split_at(path_at);
    // Brackets belong only around an address, which comes last.
    let (before, address) = origin.split_at(origin.rfind('[').unwrap_or(origin.len()));
    let escape = |text: &str| {
        let piece = |(index, piece): (usize, &str)| {
            let is_escape = piece.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
            let sign = if index == 0 {
                ""
            } else if is_escape {
                "%"
            } else {
                "%25"
            };
            format!("{sign}{}", utf8_percent_encode(piece, EXCLUDED))
        };
        text.split('%').enumerate().map(piece).collect::<String>()
    };
    let mut uri = format!("{:.MAX_URI$}", [&escape(before), address, &escape(rest)].concat());
    uri.truncate(uri.rfind('%').filter(|at| at + 3 > uri.len()).unwrap_or(uri.len()));
    uri
}

fn query(uri: String) -> Vec<(&'static str, String)> {
    THREATS.iter().map(|(name, _)| ("threatTypes", (*name).to_owned())).chain([("uri", uri)]).collect()
}

pub(super) async fn check(call: &Call<'_>, cache: &HitCache, url: &str) -> Result<Option<Advisory>, Unknown> {
    if let Some((advisory, _)) = cache.get(&digest(url)).filter(|(_, expires)| Timestamp::now() < *expires) {
        return Ok(Some(advisory));
    }
    let (question, control) = (query(escaped(url)), query(CONTROL_URI.to_owned()));
    let reply =
        call.get("v1/uris:search", &question, Some(&control), |body| serde_json::from_slice::<Reply>(body).ok());
    let Some(reply) = reply.await? else {
        tracing::warn!("Google Web Risk does not take one link's URL, so only the lists screen that link");
        return Ok(None);
    };
    let now = Timestamp::now();
    Ok(reply.threat.and_then(|hit| {
        let (_, threat) = THREATS.iter().find(|(name, _)| hit.threat_types.iter().any(|listed| listed == name))?;
        cache
            .insert(digest(url), (advisory(*threat, now), hit.expire_time.unwrap_or(now).min(now + LONGEST_HIT_CACHE)));
        Some(advisory(*threat, now))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_sent_as_rfc_2396_wants_it() {
        assert_eq!(
            escaped("https://a.example/a|b^[c]?d={e}&f=100%&g=%7e#h"),
            "https://a.example/a%7Cb%5E%5Bc%5D?d=%7Be%7D&f=100%25&g=%7e"
        );
        assert_eq!(escaped("http://[2001:db8::1]:81/[x]"), "http://[2001:db8::1]:81/%5Bx%5D");
        assert!(escaped(&format!("https://a.example/{}", "|".repeat(3000))).ends_with("%7C"));
    }
}
