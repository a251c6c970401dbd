use std::io;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// What ends a server.
pub enum Shutdown {
    /// SIGTERM or SIGINT.
    OnSignal,
    /// For a server inside another program, such as a test.
    OnCancel(CancellationToken),
}

impl Shutdown {
    /// From now on, a signal cancels the token instead of ending the process.
    pub(crate) fn listen(self) -> io::Result<CancellationToken> {
        if let Self::OnCancel(stop) = self {
            return Ok(stop);
        }
        let stop = CancellationToken::new();
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (mut signals, stop) = (signal(kind)?, stop.clone());
            tokio::spawn(async move {
                signals.recv().await;
                stop.cancel();
            });
        }
        Ok(stop)
    }
}
