//! A line of a cache's log, and the click that it may be.

use std::{borrow::Cow, net::IpAddr};

use axum::http::HeaderName;
use jiff::Timestamp;
use linkwren_clicks::{Buffer, Origin, RawClick, RequestHead};
use linkwren_domain::{
    links::{code, routing::Choice},
    urls::decode_path,
};
use linkwren_redirect::link_of_purge_keys;
use serde::Deserialize;

use crate::http::Proxies;

/// A cache whose clock is a little ahead is believed.
const MOST_AHEAD_MS: i64 = 600_000;

linkwren_domain::named_enum! {
    pub enum Outcome {
        /// A redirect that the cache gave by itself.
        Hit = "hit",
        /// One that Linkwren gave, and counted.
        Miss = "miss",
        /// No redirect.
        Other = "other",
        Bad = "bad",
    }
}

/// Other caches are set up to write this, so its fields keep their spelling. Any further ones are ignored.
#[derive(Deserialize)]
struct Line<'a> {
    /// In Unix milliseconds.
    time: i64,
    status: u16,
    #[serde(borrow)]
    cache: Cow<'a, str>,
    #[serde(borrow)]
    method: Cow<'a, str>,
    #[serde(borrow)]
    path: Cow<'a, str>,
    address: IpAddr,
    key: Option<Cow<'a, str>>,
    query: Option<Cow<'a, str>>,
    forwarded_for: Option<Cow<'a, str>>,
    user_agent: Option<Cow<'a, str>>,
    referer: Option<Cow<'a, str>>,
    purpose: Option<Cow<'a, str>>,
    country: Option<Cow<'a, str>>,
}

pub struct LineReader {
    pub proxies: Proxies,
    pub country_header: Option<HeaderName>,
}

impl LineReader {
    /// The error never quotes the line, which holds an address.
    pub fn record(&self, bytes: &[u8], buffer: &Buffer) -> Result<Outcome, String> {
        let text = String::from_utf8_lossy(bytes);
        let line: Line<'_> = serde_json::from_str(&text).map_err(|error| match error.to_string() {
            missing if missing.starts_with("missing field") => missing,
            _ => format!("it is not the JSON of a request, from column {}", error.column()),
        })?;
        match (line.status, line.cache.eq_ignore_ascii_case("hit")) {
            (302, true) => {}
            (302 | 303, false) => return Ok(Outcome::Miss),
            _ => return Ok(Outcome::Other),
        }
        let link = link_of_purge_keys(line.key.as_deref().unwrap_or_default()).ok_or("its `key` names no link")?;
        let now = Timestamp::now().as_millisecond();
        let at =
            Timestamp::from_millisecond(line.time).ok().filter(|_| (now / 2..now + MOST_AHEAD_MS).contains(&line.time));
        let at = at.ok_or("its `time` is not a past one in Unix milliseconds")?;
        let typed = decode_path(line.path.trim_start_matches('/')).ok_or("its `path` is not UTF-8")?;
        let code = code::spellings(&typed).last().ok_or("its `path` is no code")?;

        let [query, forwarded_for, agent, referer, purpose, country] =
            [&line.query, &line.forwarded_for, &line.user_agent, &line.referer, &line.purpose, &line.country]
                .map(|text| text.as_deref().unwrap_or_default());
        let country_header = self.country_header.as_ref().map_or("", HeaderName::as_str);
        let headers = [("user-agent", agent), ("referer", referer), ("purpose", purpose), (country_header, country)];
        let headers = headers.map(|(name, value)| (name, value.as_bytes()));
        let request = RequestHead {
            method: &line.method,
            path: &line.path,
            query: query.trim_start_matches('?'),
            headers: &headers,
        };
        let peer = line.address.to_canonical();
        let via_trusted_proxy = self.proxies.trusts(peer);
        let address = self.proxies.client(peer, via_trusted_proxy.then_some(forwarded_for.as_bytes()).into_iter());
        // No cache keeps the answer of a link that decides.
        buffer.record(RawClick {
            link,
            code,
            at,
            request,
            origin: Origin { address, peer, via_trusted_proxy },
            choice: Choice::Default,
        });
        Ok(Outcome::Hit)
    }
}
