//! One line of a threat feed.

use std::ops::Range;

use linkwren_domain::canonical::Canonical;

/// In canonical form.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub(crate) enum Entry<'a> {
    /// Exactly this name.
    Host(&'a str),
    /// This name and all under it.
    Domain(&'a str),
    /// This page, with any further parameters. Never the rest of its host.
    Url(&'a str),
}

impl<'a> Entry<'a> {
    pub fn to_line(self) -> String {
        match self {
            Self::Domain(domain) => format!("*.{domain}"),
            Self::Host(text) | Self::Url(text) => text.to_owned(),
        }
    }

    pub fn from_line(line: &'a str) -> Self {
        line.strip_prefix("*.")
            .map_or(if line.contains('/') { Self::Url(line) } else { Self::Host(line) }, Self::Domain)
    }

    /// Where in the index the links that it matches are.
    pub fn keys(self) -> Range<String> {
        match self {
            Self::Domain(domain) => Canonical::of(domain).keys_in_domain(),
            Self::Host(text) | Self::Url(text) => Canonical::of(text).keys_with_prefix(),
        }
    }
}
