//! Recognises the plainest HTTP/1.1 requests: a `GET` or `HEAD` with nothing in it that two parsers could read apart.

use std::{mem::MaybeUninit, ops::Range};

use linkwren_clicks::RequestHead;

use super::host_header;

const MAX_HEAD_BYTES: usize = 8 << 10;
const MAX_HEADERS: usize = 32;

pub(super) type Header<'a> = (&'a str, &'a [u8]);

pub(super) enum Parsed<'a> {
    Plain(Plain<'a>),
    Partial,
    Other,
}

pub(super) struct Plain<'a> {
    method: &'a str,
    target: &'a str,
    headers: Range<usize>,
    /// In bytes.
    pub length: usize,
    /// It asks for the connection to be closed.
    pub is_last: bool,
}

impl<'a> Plain<'a> {
    /// `headers` is the list that it was parsed into.
    pub fn head(&self, headers: &'a [Header<'a>]) -> RequestHead<'a> {
        let mark = self.target.bytes().position(|byte| byte == b'?');
        let (path, query) = self.target.split_at(mark.unwrap_or(self.target.len()));
        let (query, headers) = (query.get(1..).unwrap_or_default(), &headers[self.headers.clone()]);
        RequestHead { method: self.method, path, query, headers }
    }
}

/// What any parser takes as it stands. Hyper judges the rest.
fn is_plain_in_target(byte: u8) -> bool {
    matches!(byte, b'!' | b'$'..=b';' | b'=' | b'?'..=b'Z' | b'_' | b'a'..=b'z' | b'~')
}

/// Appends the request's headers to `headers`.
pub(super) fn parse<'a>(input: &'a [u8], is_early: bool, headers: &mut Vec<Header<'a>>) -> Parsed<'a> {
    let (mut parsed, mut request) = ([const { MaybeUninit::uninit() }; MAX_HEADERS], httparse::Request::new(&mut []));
    let length = match request.parse_with_uninit_headers(input, &mut parsed) {
        Ok(httparse::Status::Complete(length)) => length,
        Ok(httparse::Status::Partial) if input.len() < MAX_HEAD_BYTES => return Parsed::Partial,
        _ => return Parsed::Other,
    };
    let (Some(method @ ("GET" | "HEAD")), Some(target), Some(1)) = (request.method, request.path, request.version)
    else {
        return Parsed::Other;
    };
    let (mut has_host, mut is_last, mut is_odd_connection) = (false, false, false);
    for &httparse::Header { name, value } in &*request.headers {
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        if is("host") {
            if std::mem::replace(&mut has_host, true) || !host_header::is_valid(value) {
                return Parsed::Other;
            }
        } else if is("connection") {
            is_last |= value.eq_ignore_ascii_case(b"close");
            is_odd_connection |= !value.eq_ignore_ascii_case(b"keep-alive");
        } else if is("content-length") || is("transfer-encoding") || is("expect") || is("upgrade") {
            // It has a body, or changes the protocol.
            return Parsed::Other;
        }
    }
    if !has_host
        || (is_odd_connection && !is_last)
        || !target.starts_with('/')
        || !target.bytes().all(is_plain_in_target)
    {
        return Parsed::Other;
    }
    let first = headers.len();
    headers.extend(request.headers.iter().map(|header| (header.name, header.value)));
    if is_early {
        headers.push((RequestHead::EARLY_DATA, b"1"));
    }
    Parsed::Plain(Plain { method, target, headers: first..headers.len(), length, is_last })
}
