//! One connection, in HTTP/1.1 or HTTP/2, and its time-outs.

use std::{
    convert::Infallible,
    io::Cursor,
    net::IpAddr,
    pin::{Pin, pin},
    sync::Arc,
    time::Duration,
};

use axum::{
    http::{HeaderValue, Request, StatusCode, header::CONNECTION},
    response::IntoResponse,
};
use hyper::{
    body::Incoming,
    server::conn::{http1, http2},
    service::service_fn,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use linkwren_clicks::RequestHead;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{
    activity::{Activity, IDLE, UnderWay},
    departure::Departure,
    early::Early,
    fast_path::{self, Outcome, Unfinished},
    handler::Handler,
    host_header,
    lending::EventLoops,
};

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_STREAMS: u32 = 32;
/// For each stream of HTTP/2.
const MAX_UNSENT_BYTES: usize = 32 << 10;
/// After the last answer, what the client still sends is thrown away for this long, unless it pauses.
const LONGEST_LINGER: Duration = Duration::from_secs(30);
const LINGER_PAUSE: Duration = Duration::from_secs(2);
const SILENT_GRACE: Duration = Duration::from_secs(1);
const UNUSED_GRACE: Duration = Duration::from_millis(100);

/// What a TLS handshake has settled.
pub(super) struct Secure {
    pub is_http2: bool,
    pub early: Early,
}

pub(super) async fn serve_secure<I>(
    mut io: I,
    tls: Secure,
    site: Arc<impl Handler>,
    peer: IpAddr,
    stop: CancellationToken,
) where
    I: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let (activity, fresh) = (Activity::default(), (&mut io, Unfinished::default()));
    let outcome = match tls.is_http2 {
        true => Some(Outcome::ForHyper(Vec::new())),
        false => fast_path::serve(fresh, &*site, (peer, Some(&tls.early)), (&activity, &stop)).await,
    };
    if let Some(Outcome::ForHyper(unread)) = outcome {
        Box::pin(serve_with_hyper(after(unread, io), Some(tls), site, peer, stop)).await;
    }
}

pub(super) async fn serve_plain<H: Handler>(
    mut stream: TcpStream,
    (site, loops): (Arc<H>, &EventLoops<H>),
    peer: IpAddr,
    stop: CancellationToken,
) {
    let (activity, mut unfinished) = (Activity::default(), Unfinished::default());
    let unread = loop {
        let connection = (&mut stream, unfinished);
        match fast_path::serve(connection, &*site, (peer, None), (&activity, &stop)).await {
            Some(Outcome::ForHyper(unread)) => break unread,
            Some(Outcome::Busy) => match loops.lend(stream, peer).await {
                Ok(returned) => (stream, unfinished) = returned,
                Err(_) => return,
            },
            None => return,
        }
    };
    Box::pin(serve_with_hyper(after(unread, stream), None, site, peer, stop)).await;
}

/// The connection, with what has been read of it put back in front.
fn after<I: AsyncRead + AsyncWrite + Unpin>(unread: Vec<u8>, io: I) -> impl AsyncRead + AsyncWrite + Unpin {
    let (reading, writing) = tokio::io::split(io);
    tokio::io::join(Cursor::new(unread).chain(reading), writing)
}

async fn serve_with_hyper<I>(
    mut io: I,
    tls: Option<Secure>,
    site: Arc<impl Handler>,
    peer: IpAddr,
    stop: CancellationToken,
) where
    I: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let activity = Arc::new(Activity::default());
    let (counted, is_tls, is_http2) = (activity.clone(), tls.is_some(), tls.as_ref().is_some_and(|tls| tls.is_http2));
    let service = service_fn(move |mut request: Request<Incoming>| {
        if tls.as_ref().is_some_and(|tls| tls.early.is_so()) {
            request.headers_mut().insert(RequestHead::EARLY_DATA, HeaderValue::from_static("1"));
        }
        let (site, under_way) = (site.clone(), UnderWay::begin(&counted));
        async move {
            if !host_header::is_acceptable(&request) {
                let refusal = (
                    StatusCode::BAD_REQUEST,
                    [(CONNECTION, "close")],
                    "A request needs exactly one valid Host header.",
                );
                return Ok(refusal.into_response());
            }
            let mut response = site.answer(request, peer).await;
            if is_tls && response.extensions().get::<Departure>().is_some() {
                match is_http2 {
                    true => under_way.note_departure(),
                    false => _ = response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close")),
                }
            }
            Ok::<_, Infallible>(response.map(|body| under_way.follow(body)))
        }
    });
    if is_http2 {
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder
            .max_concurrent_streams(MAX_STREAMS)
            .max_header_list_size(MAX_HEAD_BYTES as u32)
            .max_send_buf_size(MAX_UNSENT_BYTES)
            .initial_connection_window_size(256 << 10);
        let connection = builder.serve_connection(TokioIo::new(io), service);
        Box::pin(supervise(connection, http2::Connection::graceful_shutdown, &activity, &stop)).await;
    } else {
        let connection =
            http1::Builder::new().max_buf_size(MAX_HEAD_BYTES).serve_connection(TokioIo::new(&mut io), service);
        if supervise(connection, http1::Connection::graceful_shutdown, &activity, &stop).await {
            stop.run_until_cancelled(timeout(LONGEST_LINGER, linger(io))).await;
        }
    }
}

/// Many clients read no answer until they have sent everything. Closing on them would reset the connection, and lose it.
async fn linger(mut io: impl AsyncRead + AsyncWrite + Unpin) {
    let _ = io.shutdown().await;
    let mut ignored = vec![0; 16 << 10];
    while let Ok(Ok(1..)) = timeout(LINGER_PAUSE, io.read(&mut ignored)).await {}
}

/// Returns whether the connection came to its own end.
async fn supervise<C: Future>(
    connection: C,
    wind_down: fn(Pin<&mut C>),
    activity: &Activity,
    stop: &CancellationToken,
) -> bool {
    let (mut connection, mut silence) = (pin!(connection), pin!(activity.falls_silent()));
    let grace = loop {
        tokio::select! {
            biased;
            _ = &mut connection => return true,
            // Its other streams, such as a download from the dashboard, take as long as they need.
            () = activity.departure() => wind_down(connection.as_mut()),
            () = &mut silence => break SILENT_GRACE,
            () = stop.cancelled() => break IDLE,
        }
    };
    wind_down(connection.as_mut());
    // One that has never carried a request has nothing to finish.
    let _ = timeout(if activity.has_had_a_request() { grace } else { UNUSED_GRACE }, connection).await;
    false
}
