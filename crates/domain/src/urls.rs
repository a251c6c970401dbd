use std::{
    borrow::Cow,
    net::{IpAddr, Ipv6Addr},
};

use url::{Host, Url};

/// Where this installation is reached. Each URL is an origin, with no path.
#[derive(Clone, Debug)]
pub struct BaseUrls {
    pub dashboard: Url,
    pub api: Url,
    pub short: Url,
}

impl BaseUrls {
    /// On the main domain, unless another is named.
    pub fn short_url(&self, host: Option<&str>, code: &str) -> String {
        match (host, self.short.port()) {
            (None, _) => format!("{}{}", self.short, encode_path(code)),
            (Some(host), None) => format!("{}://{host}/{}", self.short.scheme(), encode_path(code)),
            (Some(host), Some(port)) => format!("{}://{host}:{port}/{}", self.short.scheme(), encode_path(code)),
        }
    }

    pub fn main_host(&self) -> &str {
        hostname(&self.short)
    }

    /// `path` starts with a slash.
    pub fn dashboard_url(&self, path: &str) -> String {
        format!("{}{path}", origin(&self.dashboard))
    }

    /// `path` starts with a slash.
    pub fn api_url(&self, path: &str) -> String {
        format!("{}{path}", origin(&self.api))
    }

    /// Whether `url` leads back to the short host. Other ports of a bare IP address are other services.
    pub fn is_short_host(&self, url: &Url) -> bool {
        hostname(url) == hostname(&self.short)
            && (matches!(url.host(), Some(Host::Domain(_)))
                || url.port_or_known_default() == self.short.port_or_known_default())
    }
}

/// The URL without its final slash.
pub fn origin(url: &Url) -> &str {
    url.as_str().trim_end_matches('/')
}

/// The host, without the final dot of a fully qualified name.
pub fn hostname(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// A typed address with its host as destinations have it, if that is another spelling.
pub fn with_ascii_host(typed: &str) -> Option<String> {
    let (scheme, rest) = typed.split_at(typed.find("://").map_or(0, |at| at + 3));
    let (host, path) = rest.split_at(rest.find(['/', ':', '?', '#']).unwrap_or(rest.len()));
    let ascii = url::Host::parse(host).ok().filter(|_| !host.is_ascii())?;
    Some(format!("{scheme}{ascii}{path}"))
}

/// A code as it is written in its short link.
pub fn encode_path(code: &str) -> Cow<'_, str> {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'<').add(b'>').add(b'?').add(b'\\');
    percent_encoding::utf8_percent_encode(code, ESCAPED).into()
}

/// Any text, as one segment of a path.
pub fn encode_segment(text: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'@').remove(b'*');
    percent_encoding::utf8_percent_encode(text, ESCAPED).to_string()
}

/// Undoes percent-encoding. `None` if the result is not text.
pub fn decode_path(path: &str) -> Option<Cow<'_, str>> {
    percent_encoding::percent_decode_str(path).decode_utf8().ok()
}

/// The name in a `Host` header, without its port or final dot.
pub fn name_in_host_header(header: &str) -> &str {
    let name = match header.rsplit_once(':') {
        Some((name, port)) if !port.contains(']') => name,
        _ => header,
    };
    name.trim_end_matches('.')
}

/// One IPv4 address or one IPv6 /64, since that is what a single subscriber has.
pub fn client_network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

pub fn without_scheme(url: &str) -> &str {
    url.split_once("://").map_or(url, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_and_final_dots_are_not_part_of_a_name() {
        let names = ["localhost:80", "a.example.", "[::1]", "[::1]:80"].map(name_in_host_header);
        assert_eq!(names, ["localhost", "a.example", "[::1]", "[::1]"]);
    }

    #[test]
    fn the_short_host_is_known_in_any_spelling() {
        for (short, url, same) in [
            ("https://s.example", "http://S.example.:8080/x", true),
            ("https://s.example", "https://www.s.example/", false),
            ("http://127.0.0.1:3000", "http://2130706433:3000/", true),
            ("http://127.0.0.1:3000", "http://127.0.0.1:8000/", false),
        ] {
            let short: Url = short.parse().unwrap();
            let urls = BaseUrls { dashboard: short.clone(), api: short.clone(), short };
            assert_eq!(urls.is_short_host(&url.parse().unwrap()), same, "{url}");
        }
    }
}
