//! An answer of the short host in HTTP/1.1.

use std::{
    cell::RefCell,
    io::Write,
    time::{Duration, UNIX_EPOCH},
};

use axum::http::HeaderValue;
use jiff::Timestamp;
use linkwren_redirect::Answer;

/// Formatted once a second, not once a request.
fn write_date(now: Timestamp, output: &mut Vec<u8>) {
    thread_local!(static LINE: RefCell<(u64, String)> = const { RefCell::new((0, String::new())) });
    let seconds: u64 = now.as_second().try_into().unwrap_or_default();
    LINE.with_borrow_mut(|(formatted_at, line)| {
        if std::mem::replace(formatted_at, seconds) != seconds {
            *line = format!("date: {}\r\n", httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds)));
        }
        output.extend_from_slice(line.as_bytes());
    });
}

/// No value can hold a line break: its type, or the check of a destination, makes sure.
#[inline(always)]
fn write_header(name: &str, value: &[u8], output: &mut Vec<u8>) {
    output.extend_from_slice(name.as_bytes());
    output.extend_from_slice(b": ");
    output.extend_from_slice(value);
    output.extend_from_slice(b"\r\n");
}

pub(super) fn encode(
    answer: &Answer,
    hsts: Option<&HeaderValue>,
    with_body: bool,
    is_last: bool,
    output: &mut Vec<u8>,
) {
    let (now, body): (Timestamp, &[u8]) = match answer {
        Answer::Redirect(redirect) => {
            output.extend_from_slice(b"HTTP/1.1 302 Found\r\n");
            write_header("location", redirect.location().as_bytes(), output);
            write_header("cache-control", redirect.cache_control.as_bytes(), output);
            (redirect.at, &[])
        }
        Answer::Other(response) => {
            let status = response.status();
            for piece in ["HTTP/1.1 ", status.as_str(), " ", status.canonical_reason().unwrap_or_default(), "\r\n"] {
                output.extend_from_slice(piece.as_bytes());
            }
            response.headers().iter().for_each(|(name, value)| write_header(name.as_str(), value.as_bytes(), output));
            (Timestamp::now(), response.body())
        }
    };
    if let Some(hsts) = hsts {
        write_header("strict-transport-security", hsts.as_bytes(), output);
    }
    write_date(now, output);
    if is_last {
        write_header("connection", b"close", output);
    }
    if with_body && body.is_empty() {
        write_header("content-length", b"0", output);
    } else if !body.is_empty() {
        // Writing to memory does not fail.
        let _ = write!(output, "content-length: {}\r\n", body.len());
    }
    output.extend_from_slice(b"\r\n");
    if with_body && !body.is_empty() {
        output.extend_from_slice(body);
    }
}
