/// A request's head, borrowed from wherever it was parsed.
#[derive(Clone, Copy)]
pub struct RequestHead<'a> {
    pub method: &'a str,
    /// Without the query.
    pub path: &'a str,
    pub headers: &'a [(&'a str, &'a [u8])],
}

impl<'a> RequestHead<'a> {
    pub fn values(self, name: &str) -> impl DoubleEndedIterator<Item = &'a [u8]> {
        self.headers.iter().filter(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
    }

    /// Empty if there is no such header.
    pub fn value(self, name: &str) -> &'a [u8] {
        self.values(name).next().unwrap_or_default()
    }
}
