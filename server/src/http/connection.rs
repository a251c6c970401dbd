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
    early::Early,
    fast_path::{self, Outcome, Unfinished},
    handler::Handler,
    host_header,
    lending::{EventLoops, LENT_AFTER},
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

/// Whether it speaks HTTP/2, and whether its requests are early.
type Mode = (bool, Early);

pub async fn serve_secure<I>(mut io: I, mode: Mode, site: Arc<impl Handler>, peer: IpAddr, stop: CancellationToken)
where
    I: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let (activity, fresh) = (Activity::default(), (&mut io, Unfinished::default()));
    let outcome = match mode {
        (true, _) => Some(Outcome::ForHyper(Vec::new())),
        (false, ref early) => fast_path::serve(fresh, &*site, (peer, early), (&activity, &stop), u64::MAX).await,
    };
    if let Some(Outcome::ForHyper(unread)) = outcome {
        Box::pin(serve_with_hyper(after(unread, io), mode, site, peer, stop)).await;
    }
}

pub(super) async fn serve_plain<H: Handler>(
    mut stream: TcpStream,
    (site, loops): (Arc<H>, &EventLoops<H>),
    peer: IpAddr,
    stop: CancellationToken,
) {
    let (activity, early, mut unfinished) = (Activity::default(), Early::default(), Unfinished::default());
    let unread = loop {
        let connection = (&mut stream, unfinished);
        match fast_path::serve(connection, &*site, (peer, &early), (&activity, &stop), LENT_AFTER).await {
            Some(Outcome::ForHyper(unread)) => break unread,
            Some(Outcome::Busy) => match loops.lend(stream, peer).await {
                Ok(returned) => (stream, unfinished) = returned,
                Err(_) => return,
            },
            None => return,
        }
    };
    Box::pin(serve_with_hyper(after(unread, stream), (false, early), site, peer, stop)).await;
}

/// The connection, with what has been read of it put back in front.
fn after<I: AsyncRead + AsyncWrite + Unpin>(unread: Vec<u8>, io: I) -> impl AsyncRead + AsyncWrite + Unpin {
    let (reading, writing) = tokio::io::split(io);
    tokio::io::join(Cursor::new(unread).chain(reading), writing)
}

async fn serve_with_hyper<I>(
    mut io: I,
    (is_http2, early): Mode,
    site: Arc<impl Handler>,
    peer: IpAddr,
    stop: CancellationToken,
) where
    I: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let activity = Arc::new(Activity::default());
    let counted = activity.clone();
    let service = service_fn(move |mut request: Request<Incoming>| {
        if early.is_so() {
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
            let response = site.answer(request, peer).await;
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
    let mut connection = pin!(connection);
    let grace = tokio::select! {
        biased;
        _ = &mut connection => return true,
        () = activity.falls_silent() => SILENT_GRACE,
        () = stop.cancelled() => IDLE,
    };
    wind_down(connection.as_mut());
    // One that has never carried a request has nothing to finish.
    let _ = timeout(if activity.has_had_a_request() { grace } else { UNUSED_GRACE }, connection).await;
    false
}
