//! Accepting connections, up to a cap, and letting them finish at shutdown.

use std::{net::SocketAddr, os::fd::AsRawFd, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpSocket, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    connection::{self, Secure},
    handler::Handler,
    lending::EventLoops,
    tls::Tls,
};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_DRAIN: Duration = Duration::from_secs(10);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(3);
const OVERLOADED: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nCache-Control: no-store\r\nConnection: close\r\n\
                            Content-Length: 37\r\n\r\nThe server is busy. Please try again.";

pub struct Listener {
    socket: TcpListener,
    max_connections: usize,
    pub tls: Option<Arc<Tls>>,
}

impl Listener {
    pub fn bind(setting: &str, address: SocketAddr, max_connections: usize) -> Result<Self> {
        let bind = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
            socket.set_reuseaddr(true)?;
            // Accepted connections inherit it.
            socket.set_nodelay(true)?;
            socket.bind(address)?;
            socket.listen(4096)
        };
        let socket = bind().with_context(|| format!("cannot listen on {address} (the `{setting}` setting)"))?;
        Ok(Self { socket, max_connections, tls: None })
    }

    /// Returns once `stop` is cancelled and the requests under way have been answered.
    pub async fn serve(self, site: Arc<impl Handler>, stop: CancellationToken) {
        let (open, slots) = (TaskTracker::new(), Arc::new(Semaphore::new(self.max_connections)));
        if self.tls.is_some() {
            defer_accept(&self.socket);
        }
        let turning_away = Arc::new(Semaphore::new(256));
        let loops = Arc::new(EventLoops::new(site.clone(), stop.clone()));
        while let Some(accepted) = stop.run_until_cancelled(self.socket.accept()).await {
            let (stream, peer) = match accepted {
                Ok((stream, peer)) => (stream, peer.ip().to_canonical()),
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(ACCEPT_RETRY).await;
                    continue;
                }
            };
            let Ok(slot) = slots.clone().try_acquire_owned() else {
                // Saying 503 over TLS would take the very handshake that there is no room for.
                if let Some(slot) = turning_away.clone().try_acquire_owned().ok().filter(|_| self.tls.is_none()) {
                    tokio::spawn(async move { (turn_away(stream).await, slot) });
                }
                continue;
            };

            let (tls, site, loops, stop) = (self.tls.clone(), site.clone(), loops.clone(), stop.clone());
            open.spawn(async move {
                let _slot = slot;
                let Some(tls) = tls else {
                    return connection::serve_plain(stream, (site, &loops), peer, stop).await;
                };
                if let Some(Ok(Ok(Some(stream)))) =
                    stop.run_until_cancelled(timeout(HANDSHAKE_TIMEOUT, Box::pin(tls.accept(stream)))).await
                {
                    let secure = Secure { is_http2: stream.protocol() == Some(b"h2"), early: stream.early.clone() };
                    Box::pin(connection::serve_secure(stream, secure, site, peer, stop)).await;
                }
            });
        }
        drop(self.socket);
        loops.wake();
        open.close();
        let _ = timeout(LONGEST_DRAIN, open.wait()).await;
    }
}

/// Takes the request first, or closing would reset the connection before the answer is read.
async fn turn_away(mut stream: TcpStream) {
    let exchange = async {
        let _ = stream.read(&mut vec![0; 16 << 10]).await?;
        stream.write_all(OVERLOADED).await
    };
    let _ = timeout(REFUSAL_TIMEOUT, exchange).await;
}

/// Has the kernel hold a connection back for up to a second, until its first bytes come. That saves a wake-up.
#[expect(unsafe_code, reason = "no crate of ours wraps this option")]
fn defer_accept(socket: &TcpListener) {
    let (seconds, length) = (1 as libc::c_int, size_of::<libc::c_int>() as libc::socklen_t);
    // SAFETY: the socket is open, and the pointer and length are those of the int that the option takes.
    unsafe {
        libc::setsockopt(
            socket.as_raw_fd(),
            libc::IPPROTO_TCP,
            libc::TCP_DEFER_ACCEPT,
            (&raw const seconds).cast(),
            length,
        )
    };
}
