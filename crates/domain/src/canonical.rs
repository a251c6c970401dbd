//! One spelling for all the ways of writing a URL, by the rules of Google Safe Browsing. It is for comparing with
//! lists only; visitors always get the destination as it was given.

use std::{fmt, net::Ipv4Addr, ops::Range};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use url::Host;

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%');
/// An index key is cut here. A search by a longer one finds a few links too many, and checks each.
const MAX_KEY: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Canonical {
    pub host: String,
    pub is_address: bool,
    pub path: String,
    pub query: Option<String>,
}

/// Decodes until nothing changes, in one pass.
fn unescape(text: &[u8]) -> Vec<u8> {
    let mut plain: Vec<u8> = Vec::with_capacity(text.len());
    for byte in text {
        plain.push(*byte);
        while let [.., b'%', high, low] = plain[..]
            && high.is_ascii_hexdigit()
            && low.is_ascii_hexdigit()
        {
            plain.truncate(plain.len() - 3);
            plain.extend(percent_decode(&[b'%', high, low]));
        }
    }
    plain
}

fn split_once(text: &[u8], at: u8) -> (&[u8], Option<&[u8]>) {
    let mut parts = text.splitn(2, |byte| *byte == at);
    (parts.next().unwrap_or_default(), parts.next())
}

fn host(authority: &[u8]) -> (String, bool) {
    // The user name and the port go before decoding, so that decoding cannot move where the host begins.
    let named = authority.rsplit(|byte| *byte == b'@').next().unwrap_or_default();
    let port = named.iter().rposition(|byte| *byte == b':').filter(|at| !named[*at..].contains(&b']'));
    let plain = unescape(&named[..port.unwrap_or(named.len())]).to_ascii_lowercase();
    let name = plain.split(|byte| *byte == b'.').filter(|label| !label.is_empty()).collect::<Vec<&[u8]>>().join(&b'.');
    match str::from_utf8(&name).map(Host::parse) {
        Ok(Ok(Host::Domain(domain))) => (domain, false),
        Ok(Ok(Host::Ipv6(address)))
            if matches!(address.segments(), [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..]) =>
        {
            (Ipv4Addr::from_bits(address.to_bits() as u32).to_string(), true)
        }
        Ok(Ok(address)) => (address.to_string(), true),
        _ => (percent_encode(&name, ESCAPED).to_string(), false),
    }
}

fn path(plain: &[u8]) -> String {
    let (mut segments, mut is_folder) = (Vec::new(), true);
    for segment in plain.split(|byte| *byte == b'/') {
        is_folder = matches!(segment, b"" | b"." | b"..");
        match segment {
            b".." => drop(segments.pop()),
            _ if is_folder => {}
            segment => segments.push(format!("/{}", percent_encode(segment, ESCAPED))),
        }
    }
    segments.concat() + if is_folder { "/" } else { "" }
}

impl Canonical {
    /// Takes bytes, with or without a scheme, because lists hold worse than a browser would accept.
    pub fn of(url: impl AsRef<[u8]>) -> Self {
        let url: Vec<u8> = url.as_ref().trim_ascii().iter().copied().filter(|byte| !b"\t\r\n".contains(byte)).collect();
        let url = split_once(&url, b'#').0;
        let rest = match split_once(url, b':') {
            (scheme, Some([b'/', b'/', rest @ ..])) if scheme.iter().all(u8::is_ascii_alphabetic) => rest,
            _ => url,
        };
        let (authority, rest) = rest.split_at(rest.iter().position(|byte| b"/?".contains(byte)).unwrap_or(rest.len()));
        let ((host, is_address), rest) = (host(authority), unescape(rest));
        let (before, query) = split_once(&rest, b'?');
        Self {
            host,
            is_address,
            path: path(before),
            query: query.map(|query| percent_encode(query, ESCAPED).to_string()),
        }
    }

    /// The host, and then each domain that it is under.
    pub fn domains(&self) -> impl Iterator<Item = &str> {
        let parents = self.host.match_indices('.').filter(|_| !self.is_address).map(|(at, _)| &self.host[at + 1..]);
        std::iter::once(self.host.as_str()).chain(parents)
    }

    fn reversed_host(&self) -> String {
        cut(self.host.rsplit('.').collect::<Vec<&str>>().join("."), MAX_KEY - 2)
    }

    /// Sorts beside every other URL of the same domain.
    pub fn index_key(&self) -> String {
        cut(format!("{}{}", self.reversed_host(), self.to_string().split_off(self.host.len())), MAX_KEY)
    }

    /// The keys of the URLs that start with this one.
    pub fn keys_with_prefix(&self) -> Range<String> {
        self.index_key()..self.index_key() + "\x7f"
    }

    /// The keys of the URLs on this host and under it. After the host comes `.` or `/`, and `0` follows those.
    pub fn keys_in_domain(&self) -> Range<String> {
        self.reversed_host() + "."..self.reversed_host() + "0"
    }
}

/// Canonical text is ASCII, so it can be cut anywhere.
fn cut(mut text: String, length: usize) -> String {
    text.truncate(length);
    text
}

/// Without the scheme, which no list tells apart.
impl fmt::Display for Canonical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.host, self.path)?;
        self.query.iter().try_for_each(|query| write!(f, "?{query}"))
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn disguises_come_off() {
        for (url, canonical) in [
            ("HTTPS://user:pw@Bad.Example...:8443//a/./b/../%252563#x", "bad.example/a/c"),
            ("bad.example", "bad.example/"),
            ("http://bad.example?q=a//b/../%7e", "bad.example/?q=a//b/../~"),
            ("http://bad.example/a/..", "bad.example/"),
            ("http://bad.example/%%32%35 é%23?", "bad.example/%25%20%C3%A9%23?"),
            ("http://good.example%2f@bad.example/", "bad.example/"),
            ("http://bücher.example/", "xn--bcher-kva.example/"),
            ("http://0xC0.0.513/", "192.0.2.1/"),
            ("http://[::ffff:192.0.2.1]:80/", "192.0.2.1/"),
            ("http://[64:ff9b::c000:201]/", "192.0.2.1/"),
            ("http://[2001:0db8:0::1]/", "[2001:db8::1]/"),
        ] {
            assert_eq!(Canonical::of(url).to_string(), canonical);
        }
    }

    #[test]
    fn a_domain_s_keys_are_one_range() {
        let range = Canonical::of("bad.example").keys_in_domain();
        let inside = |url: &str| range.contains(&Canonical::of(url).index_key());
        assert_eq!(
            ["bad.example", "a.b.bad.example/x", "bad-1.example", "badge.example", "bad0.example"].map(inside),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn any_bytes_give_printable_ascii() {
        let mut rng = StdRng::seed_from_u64(5);
        for _ in 0..20_000 {
            let url: Vec<u8> = (0..rng.random_range(0..24))
                .map(|_| *b"%25ac3/.:@?#[] \0\xff\xc3\xa9".choose(&mut rng).unwrap())
                .collect();
            assert!(Canonical::of(&url).index_key().bytes().all(|byte| byte.is_ascii_graphic()), "{url:?}");
        }
    }
}
