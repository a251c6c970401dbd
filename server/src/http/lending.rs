//! Busy connections without TLS, such as a proxy's, are lent to one [`EventLoop`] for each core.

use std::{
    io,
    net::IpAddr,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use mio::Waker;
use tokio::{net::TcpStream, runtime::Handle, sync::mpsc};
use tokio_util::sync::CancellationToken;

use super::{
    event_loop::{EventLoop, Loan},
    fast_path::Unfinished,
    handler::Handler,
};

/// Where to send it loans, and how to wake it.
type Thread = (mpsc::Sender<Loan>, Waker);

/// The loops of one listener. Each runs on a thread that starts when it is first needed.
pub(super) struct EventLoops<H> {
    site: Arc<H>,
    stop: CancellationToken,
    threads: Vec<OnceLock<Option<Thread>>>,
    turn: AtomicUsize,
}

impl<H: Handler> EventLoops<H> {
    pub fn new(site: Arc<H>, stop: CancellationToken) -> Self {
        let threads = (0..Handle::current().metrics().num_workers()).map(|_| OnceLock::new()).collect();
        Self { site, stop, threads, turn: AtomicUsize::new(0) }
    }

    /// Returns when the connection comes back, which is at once if no thread can take it.
    pub async fn lend(&self, stream: TcpStream, peer: IpAddr) -> io::Result<(TcpStream, Unfinished)> {
        let thread = &self.threads[self.turn.fetch_add(1, Relaxed) % self.threads.len()];
        let warn = |error: &io::Error| tracing::warn!(%error, "cannot start a thread for busy connections");
        let thread = thread.get_or_init(|| self.start().inspect_err(warn).ok()).as_ref();
        let Some((Ok(place), waker)) = thread.map(|(arrivals, waker)| (arrivals.try_reserve(), waker)) else {
            return Ok((stream, Unfinished::default()));
        };
        let (loan, returned) = Loan::of(stream.into_std()?, peer);
        place.send(loan);
        waker.wake()?;
        let (stream, unfinished) = returned.await.map_err(io::Error::other)?;
        Ok((TcpStream::from_std(stream)?, unfinished))
    }

    /// Has the threads notice that they are to stop. They give every connection back.
    pub fn wake(&self) {
        self.threads.iter().filter_map(OnceLock::get).flatten().for_each(|(_, waker)| _ = waker.wake());
    }

    fn start(&self) -> io::Result<Thread> {
        let (event_loop, sender, waker) = EventLoop::new(self.site.clone())?;
        let (runtime, stop) = (Handle::current(), self.stop.clone());
        std::thread::Builder::new().name("redirects".into()).spawn(move || {
            // A link that is due to be read again is read there.
            let _runtime = runtime.enter();
            event_loop.run(&stop);
        })?;
        Ok((sender, waker))
    }
}
