//! Answers the plainest HTTP/1.1 requests to the short host without hyper, whose generality costs more than all the
//! rest of a redirect. At the first request of any other kind, the connection goes to hyper, with nothing consumed.

use std::net::IpAddr;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::{
    activity::Activity,
    departure::is_departure,
    early::Early,
    encode::encode,
    handler::Handler,
    parse::{Parsed, parse},
};

/// Requests that a connection has before it is lent, and between two loans, over which a loan's cost is spread.
const BUSY_AFTER: u64 = 8;

/// What a connection has under way when it changes hands.
#[derive(Default)]
pub(super) struct Unfinished {
    /// Read, and not answered.
    pub input: Vec<u8>,
    /// Answered, and not sent.
    pub output: Vec<u8>,
}

pub(super) enum Outcome {
    /// With what has been read and not answered.
    ForHyper(Vec<u8>),
    /// It is without TLS, has had [`BUSY_AFTER`] requests, and has none under way.
    Busy,
}

/// Returns `None` if the connection is over. Only one with TLS has an `early`.
pub(super) async fn serve<I: AsyncRead + AsyncWrite + Unpin>(
    (io, Unfinished { mut input, mut output }): (&mut I, Unfinished),
    site: &impl Handler,
    (peer, early): (IpAddr, Option<&Early>),
    (activity, stop): (&Activity, &CancellationToken),
) -> Option<Outcome> {
    let is_tls = early.is_some();
    input.reserve(1024);
    output.reserve(512);
    let (mut silence, mut stopping) = (std::pin::pin!(activity.falls_silent()), std::pin::pin!(stop.cancelled()));
    let (mut answered, mut is_partial, mut is_over) = (0, false, false);
    loop {
        if !output.is_empty() {
            let send = async {
                io.write_all(&output).await?;
                if is_over { io.shutdown().await } else { io.flush().await }
            };
            tokio::select! {
                biased;
                sent = send => sent.ok().filter(|()| !is_over)?,
                () = &mut silence => return None,
            }
            output.clear();
        }
        if !is_tls && input.is_empty() && answered >= BUSY_AFTER {
            return Some(Outcome::Busy);
        }
        if is_partial || input.is_empty() {
            tokio::select! {
                biased;
                read = io.read_buf(&mut input) => read.is_ok_and(|length| length > 0).then_some(())?,
                () = &mut silence => return None,
                () = &mut stopping => return Some(Outcome::ForHyper(input)),
            }
        }
        let mut headers = Vec::new();
        let parsed = parse(&input, early.is_some_and(Early::is_so), &mut headers);
        is_partial = matches!(parsed, Parsed::Partial);
        let request = match parsed {
            Parsed::Plain(request) => request,
            Parsed::Partial => continue,
            Parsed::Other => return Some(Outcome::ForHyper(input)),
        };
        let (head, length) = (request.head(&headers), request.length);
        let Some(answer) = site.answer_short_host(head, peer).await else { return Some(Outcome::ForHyper(input)) };
        let is_kept_alive = activity.has_had_a_request();
        activity.note_progress();
        answered += 1;
        is_over = request.is_last || (is_tls && length == input.len() && is_departure(head, answer.status()));
        encode(&answer, site.hsts(), head.method == "GET", is_over, &mut output);
        drop(answer);
        input.drain(..length);
        // The other connections that are ready get their turn first, and the answers then go out together. One by one,
        // each would have to wake a proxy on this machine.
        if is_kept_alive && input.is_empty() {
            tokio::task::yield_now().await;
        }
    }
}
