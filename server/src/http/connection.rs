//! One connection, in HTTP/1.1 or HTTP/2, and its time-outs.

use std::{
    convert::Infallible,
    io::Cursor,
    net::IpAddr,
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::body::{Body, HttpBody};
use http_body_util::BodyExt;
use hyper::{
    server::conn::{http1, http2},
    service::service_fn,
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Answer, visitors};

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_STREAMS: u32 = 32;
/// For the head of the first request.
const FIRST_REQUEST: Duration = Duration::from_secs(10);
/// A connection on which nothing has begun or ended for this long is closed, at the latest after twice as long. That
/// covers later heads that come slowly and answers that are not read, with no timer on each request.
const IDLE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Activity {
    begun: AtomicU64,
    ended: AtomicU64,
}

/// Counts a request as ended even if its client gave up on it.
struct UnderWay(Arc<Activity>);

impl Drop for UnderWay {
    fn drop(&mut self) {
        self.0.ended.fetch_add(1, Relaxed);
    }
}

impl UnderWay {
    /// Each piece of a streamed answer counts as a request of its own, so a download lasts for as long as it moves.
    fn follow(self, body: Body) -> Body {
        if body.size_hint().exact().is_some() {
            return body;
        }
        let activity = self.0.clone();
        Body::new(body.map_frame(move |frame| {
            activity.note_progress();
            frame
        }))
    }
}

impl Activity {
    pub fn note_progress(&self) {
        self.begun.fetch_add(1, Relaxed);
        self.ended.fetch_add(1, Relaxed);
    }

    pub async fn falls_silent(&self) {
        let (mut wait, mut seen) = (FIRST_REQUEST, 0);
        loop {
            sleep(wait).await;
            let ended = self.ended.load(Relaxed);
            if ended == seen && ended == self.begun.load(Relaxed) {
                return;
            }
            (wait, seen) = (IDLE, ended);
        }
    }
}

pub async fn serve<I>(mut io: I, is_http2: bool, site: Arc<impl Answer>, peer: IpAddr, stop: CancellationToken)
where
    I: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let activity = Activity::default();
    let unread =
        if is_http2 { Some(Vec::new()) } else { visitors::serve(&mut io, &*site, peer, &activity, &stop).await };
    if let Some(unread) = unread {
        let (reading, writing) = tokio::io::split(io);
        let io = tokio::io::join(Cursor::new(unread).chain(reading), writing);
        Box::pin(serve_with_hyper(io, is_http2, site, peer, stop)).await;
    }
}

async fn serve_with_hyper<I>(io: I, is_http2: bool, site: Arc<impl Answer>, peer: IpAddr, stop: CancellationToken)
where
    I: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let activity = Arc::new(Activity::default());
    let counted = activity.clone();
    let service = service_fn(move |request| {
        counted.begun.fetch_add(1, Relaxed);
        let (site, under_way) = (site.clone(), UnderWay(counted.clone()));
        async move {
            let response = site.answer(request, peer).await;
            Ok::<_, Infallible>(response.map(|body| under_way.follow(body)))
        }
    });
    if is_http2 {
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder
            .max_concurrent_streams(MAX_STREAMS)
            .max_header_list_size(MAX_HEAD_BYTES as u32)
            .initial_connection_window_size(256 << 10);
        let connection = builder.serve_connection(TokioIo::new(io), service);
        Box::pin(supervise(connection, http2::Connection::graceful_shutdown, &activity, stop)).await;
    } else {
        let connection = http1::Builder::new().max_buf_size(MAX_HEAD_BYTES).serve_connection(TokioIo::new(io), service);
        supervise(connection, http1::Connection::graceful_shutdown, &activity, stop).await;
    }
}

async fn supervise<C: Future>(connection: C, wind_down: fn(Pin<&mut C>), activity: &Activity, stop: CancellationToken) {
    let mut connection = pin!(connection);
    let grace = tokio::select! {
        biased;
        _ = &mut connection => return,
        () = activity.falls_silent() => Duration::from_secs(1),
        () = stop.cancelled() => IDLE,
    };
    wind_down(connection.as_mut());
    // One that has never carried a request has nothing to finish.
    let _ =
        timeout(if activity.begun.load(Relaxed) == 0 { Duration::from_millis(100) } else { grace }, connection).await;
}
