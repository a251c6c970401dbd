use std::borrow::Cow;

use url::Url;

use crate::error::{Error, Result};

pub const MAX_BYTES: usize = 8192;

/// Where a link leads: an absolute `http` or `https` URL in its WHATWG serialisation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination(Url);

impl Destination {
    pub fn parse(text: &str) -> Result<Self> {
        let refuse = |message: String| Error::invalid("long_url", message);
        let text = text.trim();
        if text.is_empty() {
            return Err(refuse("Give the URL to shorten.".into()));
        }
        // The parser would drop some of these silently, and the link would lead somewhere else than was meant.
        if text.chars().any(char::is_control) {
            return Err(refuse("The URL has a line break or another control character inside it.".into()));
        }
        let url = Url::parse(text).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => {
                refuse("Give a whole URL that starts with https:// or http://.".into())
            }
            error => refuse(format!("This is not a valid URL: {error}.")),
        })?;
        if !has_web_scheme(url.as_str()) {
            return Err(refuse("Only URLs that start with https:// or http:// can be shortened.".into()));
        }
        if let Some(inner) = without_doubled_scheme(text) {
            return Err(refuse(format!("The URL begins twice. Did you mean {inner:.200}?")));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(refuse("Remove the user name or password (the part before @) from the URL.".into()));
        }
        match url.as_str().len() {
            ..=MAX_BYTES => Ok(Self(url)),
            length => Err(refuse(format!("The URL has {length} bytes once encoded; the limit is {MAX_BYTES}."))),
        }
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn url(&self) -> &Url {
        &self.0
    }
}

/// The URL that follows a stray `https://`, as when one is pasted into a field that had it already.
fn without_doubled_scheme(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_once("://")?.1.split_once("//")?;
    let scheme = scheme.trim_end_matches(':').to_ascii_lowercase();
    matches!(scheme.as_str(), "http" | "https").then(|| format!("{scheme}://{rest}"))
}

pub fn has_web_scheme(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

/// Puts `https://` before text that starts with a host name, as people type addresses.
pub fn with_scheme(typed: &str) -> Cow<'_, str> {
    let typed = typed.trim();
    let rest = typed.strip_prefix("//").unwrap_or(typed);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let (host, port) = authority.split_once(':').unwrap_or((authority, "443"));
    let named = (host.contains('.') || host == "localhost") && !host.contains(['@', ' ']) && !host.starts_with('.');
    if named && port.parse::<u16>().is_ok() { format!("https://{rest}").into() } else { typed.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_matters_to_the_destination_is_untouched() {
        for url in ["https://example.com/a%2B%2b?z=1&a=2&#/x?y", "http://[::1]:8080/?"] {
            assert_eq!(Destination::parse(&format!(" {url}\n")).unwrap().as_str(), url);
        }
        assert_eq!(Destination::parse("HTTP://Bücher.example").unwrap().as_str(), "http://xn--bcher-kva.example/");
    }

    #[test]
    fn each_refusal_names_its_cause() {
        let long = format!("https://example.com/{}", "é".repeat(1400));
        for (url, cause) in [
            ("  ", "Give the URL"),
            ("example.com", "starts with https://"),
            ("javascript:alert(1)", "Only URLs"),
            ("https://bank.example@evil.example/", "user name"),
            ("https://example.com/a\tb", "control character"),
            ("https://HTTPS://example.com/a", "Did you mean https://example.com/a?"),
            ("http://https//example.com", "Did you mean https://example.com?"),
            ("https://exa mple.com/", "not a valid URL"),
            (&long, "the limit is 8192"),
        ] {
            assert!(Destination::parse(url).unwrap_err().message.contains(cause), "{url}");
        }
    }

    #[test]
    fn a_scheme_is_supplied_only_before_a_host() {
        for typed in ["example.com", "example.com:8080/a", "example.com/?next=http://b.example", "localhost:8000"] {
            assert_eq!(with_scheme(typed), format!("https://{typed}"));
        }
        for typed in
            ["http://example.com", "javascript:a.b", "mailto:a@example.com", "a@example.com", "tel:112", "word"]
        {
            assert_eq!(with_scheme(typed), typed);
        }
    }
}
