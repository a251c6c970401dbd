//! Answers the plainest HTTP/1.1 requests to the short host without hyper, whose generality costs more than all the
//! rest of a redirect. At the first request of any other kind, the connection goes to hyper, with nothing consumed.

use std::{mem::MaybeUninit, net::IpAddr};

use linkwren_clicks::RequestHead;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::{activity::Activity, early::Early, encode::encode, handler::Handler, host_header};

const MAX_HEAD_BYTES: usize = 8 << 10;
const MAX_HEADERS: usize = 32;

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
    let (mut has_host, mut is_last, mut is_odd_connection) = (false, false, false);
    for (slot, httparse::Header { name, value }) in std::iter::zip(&mut *headers, request.headers.iter().copied()) {
        *slot = (name, value);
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
    headers[request.headers.len()] = (RequestHead::EARLY_DATA, b"1");
    let (path, query) = target.split_at(target.bytes().position(|byte| byte == b'?').unwrap_or(target.len()));
    let head = RequestHead {
        method,
        path,
        query: query.get(1..).unwrap_or_default(),
        headers: &headers[..request.headers.len() + usize::from(is_early)],
    };
    let is_plain =
        has_host && (is_last || !is_odd_connection) && path.starts_with('/') && target.bytes().all(is_plain_in_target);
    if is_plain { Parsed::Plain(head, length, is_last) } else { Parsed::Other }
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
        let Some(answer) = site.answer_short_host(head, peer).await else { return Some(input) };
        let is_kept_alive = activity.has_had_a_request();
        activity.note_progress();
        output.clear();
        encode(&answer, site.hsts(), head.method == "GET", is_last, &mut output);
        drop(answer);
        // The other connections that are ready get their turn first, and the answers then go out together. One by one,
        // each would have to wake a proxy on this machine.
        if is_kept_alive && input.len() == length {
            tokio::task::yield_now().await;
        }
        let send = async {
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
