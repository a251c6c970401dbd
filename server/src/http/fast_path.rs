//! Answers the plainest HTTP/1.1 requests to the short host without hyper, whose generality costs more than all the
//! rest of a redirect. At the first request of any other kind, the connection goes to hyper, with nothing consumed.

use std::{
    cell::RefCell,
    io::Write,
    mem::MaybeUninit,
    net::IpAddr,
    time::{Duration, UNIX_EPOCH},
};

use axum::{body::Bytes, response::Response};
use linkwren_clicks::RequestHead;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::{activity::Activity, early::Early, handler::Handler, host_header};

const MAX_HEAD_BYTES: usize = 8 << 10;
const MAX_HEADERS: usize = 32;
/// Any of these means a body, or a change of protocol.
const NOT_PLAIN: [&str; 4] = ["content-length", "transfer-encoding", "expect", "upgrade"];

enum Parsed<'a> {
    /// With its length, and whether it is the connection's last.
    Plain(RequestHead<'a>, usize, bool),
    Partial,
    Other,
}

/// What any parser takes as it stands. Hyper judges the rest.
fn is_plain_in_target(byte: u8) -> bool {
    matches!(byte, b'!' | b'$'..=b';' | b'=' | b'?'..=b'Z' | b'_' | b'a'..=b'z' | b'~')
}

fn parse<'a>(input: &'a [u8], is_early: bool, headers: &'a mut [(&'a str, &'a [u8]); MAX_HEADERS + 1]) -> Parsed<'a> {
    let (mut parsed, mut request) = ([MaybeUninit::uninit(); MAX_HEADERS], httparse::Request::new(&mut []));
    let length = match request.parse_with_uninit_headers(input, &mut parsed) {
        Ok(httparse::Status::Complete(length)) => length,
        Ok(httparse::Status::Partial) if input.len() < MAX_HEAD_BYTES => return Parsed::Partial,
        _ => return Parsed::Other,
    };
    let (Some(method @ ("GET" | "HEAD")), Some(target), Some(1)) = (request.method, request.path, request.version)
    else {
        return Parsed::Other;
    };
    std::iter::zip(&mut *headers, &*request.headers).for_each(|(slot, header)| *slot = (header.name, header.value));
    headers[request.headers.len()] = (RequestHead::EARLY_DATA, b"1");
    let (path, query) = target.split_at(target.bytes().position(|byte| byte == b'?').unwrap_or(target.len()));
    let head = RequestHead {
        method,
        path,
        query: query.get(1..).unwrap_or_default(),
        headers: &headers[..request.headers.len() + usize::from(is_early)],
    };
    let is_last = head.values("connection").any(|value| value.eq_ignore_ascii_case(b"close"));
    let is_plain = path.starts_with('/')
        && target.bytes().all(is_plain_in_target)
        && head.values("host").count() == 1
        && host_header::is_valid(head.value("host"))
        && !head.headers.iter().any(|(name, _)| NOT_PLAIN.iter().any(|other| name.eq_ignore_ascii_case(other)))
        && (is_last || head.values("connection").all(|value| value.eq_ignore_ascii_case(b"keep-alive")));
    if is_plain { Parsed::Plain(head, length, is_last) } else { Parsed::Other }
}

/// Formatted once a second, not once a request.
fn write_date(output: &mut Vec<u8>) {
    thread_local!(static LINE: RefCell<(u64, String)> = const { RefCell::new((0, String::new())) });
    let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    LINE.with_borrow_mut(|(formatted_at, line)| {
        if std::mem::replace(formatted_at, seconds) != seconds {
            *line = format!("date: {}\r\n", httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds)));
        }
        output.extend_from_slice(line.as_bytes());
    });
}

/// A header's value cannot hold a line break, as its type makes sure.
fn encode(response: &Response<Bytes>, with_body: bool, is_last: bool, output: &mut Vec<u8>) {
    let (status, body) = (response.status(), response.body());
    for piece in ["HTTP/1.1 ", status.as_str(), " ", status.canonical_reason().unwrap_or_default(), "\r\n"] {
        output.extend_from_slice(piece.as_bytes());
    }
    for (name, value) in response.headers() {
        [name.as_ref(), &b": "[..], value.as_bytes(), b"\r\n"]
            .into_iter()
            .for_each(|piece| output.extend_from_slice(piece));
    }
    write_date(output);
    if is_last {
        output.extend_from_slice(b"connection: close\r\n");
    }
    if with_body && body.is_empty() {
        output.extend_from_slice(b"content-length: 0\r\n");
    } else if !body.is_empty() {
        // Writing to memory does not fail.
        let _ = write!(output, "content-length: {}\r\n", body.len());
    }
    output.extend_from_slice(b"\r\n");
    if with_body {
        output.extend_from_slice(body);
    }
}

/// Returns what has been read and not answered, unless the connection is over.
pub(super) async fn serve<I: AsyncRead + AsyncWrite + Unpin>(
    io: &mut I,
    site: &impl Handler,
    (peer, early): (IpAddr, &Early),
    activity: &Activity,
    stop: &CancellationToken,
) -> Option<Vec<u8>> {
    let (mut input, mut output) = (Vec::with_capacity(1024), Vec::with_capacity(512));
    let (mut silence, mut stopping) = (std::pin::pin!(activity.falls_silent()), std::pin::pin!(stop.cancelled()));
    let mut is_partial = true;
    loop {
        if is_partial || input.is_empty() {
            tokio::select! {
                biased;
                read = io.read_buf(&mut input) => read.is_ok_and(|length| length > 0).then_some(())?,
                () = &mut silence => return None,
                () = &mut stopping => return Some(input),
            }
        }
        let mut headers = [("", &[][..]); MAX_HEADERS + 1];
        let parsed = parse(&input, early.is_so(), &mut headers);
        is_partial = matches!(parsed, Parsed::Partial);
        let (head, length, is_last) = match parsed {
            Parsed::Plain(head, length, is_last) => (head, length, is_last),
            Parsed::Partial => continue,
            Parsed::Other => return Some(input),
        };
        let Some(response) = site.answer_short_host(head, peer).await else { return Some(input) };
        let is_kept_alive = activity.has_had_a_request();
        activity.note_progress();
        output.clear();
        encode(&response, head.method == "GET", is_last, &mut output);
        let send = async {
            // The other connections that are ready get their turn first, and the answers then go out together. One by
            // one, each would have to wake a proxy on this machine.
            if is_kept_alive && input.len() == length {
                tokio::task::yield_now().await;
            }
            io.write_all(&output).await?;
            if is_last { io.shutdown().await } else { io.flush().await }
        };
        tokio::select! {
            biased;
            sent = send => sent.ok().filter(|()| !is_last)?,
            () = &mut silence => return None,
        }
        input.drain(..length);
    }
}
