/// A request's head, borrowed from wherever it was parsed.
#[derive(Clone, Copy)]
pub struct RequestHead<'a> {
    pub method: &'a str,
    /// Without the query.
    pub path: &'a str,
    /// As it was sent, without the question mark.
    pub query: &'a str,
    pub headers: &'a [(&'a str, &'a [u8])],
}

/// Longer headers are cut here.
pub(super) const MAX_HEADER: usize = 512;

impl<'a> RequestHead<'a> {
    /// The header of a request that came before its TLS handshake had ended.
    pub const EARLY_DATA: &'static str = "early-data";

    pub fn is_early(self) -> bool {
        self.values(Self::EARLY_DATA).next().is_some()
    }

    #[inline]
    pub(super) fn cut_value(self, name: &str) -> &'a [u8] {
        let value = self.value(name);
        value.get(..MAX_HEADER).unwrap_or(value)
    }

    pub(super) fn is_prefetch(self) -> bool {
        // prefetch, prerender or preview.
        let says_so = |value: &[u8]| value.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"pre"));
        let names = ["sec-purpose", "purpose", "x-purpose", "x-moz"];
        self.headers
            .iter()
            .any(|(given, value)| says_so(value) && names.iter().any(|name| given.eq_ignore_ascii_case(name)))
    }

    #[inline]
    pub fn values(self, name: &str) -> impl DoubleEndedIterator<Item = &'a [u8]> {
        self.headers.iter().filter(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
    }

    /// Empty if there is no such header.
    #[inline]
    pub fn value(self, name: &str) -> &'a [u8] {
        self.values(name).next().unwrap_or_default()
    }
}
