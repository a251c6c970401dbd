//! Passing a visitor's query on. Nothing is decoded and encoded again, so every byte stays what it was.

use std::{borrow::Cow, collections::HashMap};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::{analytics::Source, links::destination::MAX_BYTES};

/// What a browser would have escaped, and what would end the query or the header.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'"').add(b'<').add(b'>');

fn name_of(pair: &str) -> Cow<'_, str> {
    let name = pair.split('=').next().unwrap_or_default();
    url::form_urlencoded::parse(name.as_bytes()).next().map(|(name, _)| name).unwrap_or_default()
}

/// The destination as it is, if the two together would be too long.
pub(super) fn with_query<'a>(destination: &'a str, query: &str) -> Cow<'a, str> {
    if query.is_empty() || query.len() > MAX_BYTES {
        return destination.into();
    }
    let query = utf8_percent_encode(query, UNSAFE).to_string();
    // The mark of a scan is for this service alone.
    let mut sent = query.split('&').filter(|pair| !pair.is_empty() && name_of(pair) != Source::Qr.as_str()).peekable();
    if sent.peek().is_none() {
        return destination.into();
    }
    let (rest, fragment) = destination.split_at(destination.find('#').unwrap_or(destination.len()));
    let (page, own) = rest.split_once('?').unwrap_or((rest, ""));
    let mut pairs: Vec<&str> = own.split('&').collect();
    // The places of each name, the first one last.
    let mut places: HashMap<Cow<'_, str>, Vec<usize>> = HashMap::new();
    for (at, pair) in pairs.iter().copied().enumerate().rev().filter(|(_, pair)| !pair.is_empty()) {
        places.entry(name_of(pair)).or_default().push(at);
    }
    for pair in sent {
        match places.get_mut(&name_of(pair)).and_then(Vec::pop) {
            Some(at) => pairs[at] = pair,
            None => {
                pairs.pop_if(|last| last.is_empty());
                pairs.push(pair);
            }
        }
    }
    let joined = format!("{page}?{}{fragment}", pairs.join("&"));
    if joined.len() <= MAX_BYTES { joined.into() } else { destination.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_visitor_s_pairs_change() {
        for (own, sent, expected) in [
            ("", "a=1+2&0=x&1=%7e", "?a=1+2&0=x&1=%7e"),
            ("?", "a", "?a"),
            ("?a=1&", "b=2", "?a=1&b=2"),
            ("?a=1&&b=%2F#x?y", "c=3&&", "?a=1&&b=%2F&c=3#x?y"),
            ("#/route?a=1", "a=2", "?a=2#/route?a=1"),
            ("?a%20b=1&c", "a+b=2", "?a+b=2&c"),
            ("?a=1&x&a=2", "a=3", "?a=3&x&a=2"),
            ("?a=1&x", "a=2&a=3", "?a=2&x&a=3"),
            ("?qr=own", "qr&%71r=1&qr=", "?qr=own"),
            ("", "a=é\r\nSet-Cookie: x#@evil.example/", "?a=%C3%A9%0D%0ASet-Cookie:%20x%23@evil.example/"),
            ("?a", &"b".repeat(MAX_BYTES - 10), "?a"),
        ] {
            assert_eq!(with_query(&format!("https://a.example/{own}"), sent), format!("https://a.example/{expected}"));
        }
    }
}
