//! The listeners, from binding them to the shutdown.

use std::sync::Arc;

use anyhow::Result;
use linkwren_services::domains::Domains;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio_util::sync::CancellationToken;

use super::shutdown::Shutdown;
use crate::{
    http::{Dispatcher, Listener, MetricsPort, PlainPort, Tls},
    jobs::Jobs,
    monitor::CertificateWatch,
    settings::Settings,
};

/// Descriptors kept from the main listener: for the database, files, the side ports and turning visitors away.
const OTHER_FILES: u64 = 512;

pub struct Ports {
    main: Listener,
    plain: Option<Listener>,
    metrics: Option<Listener>,
    stop: CancellationToken,
}

/// As many connections as were asked for, or as the system allows. Running out of descriptors would hit the database too.
fn connections_allowed(wanted: usize) -> usize {
    let (limit, needed) = (getrlimit(Resource::Nofile), wanted as u64 * 11 / 10 + OTHER_FILES);
    let raised = limit.maximum.unwrap_or(needed).min(needed).max(limit.current.unwrap_or(needed));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit });
    let available = getrlimit(Resource::Nofile).current.unwrap_or(needed);
    if available >= needed {
        return wanted;
    }
    let allowed = (available.saturating_sub(OTHER_FILES) * 10 / 11).max(64) as usize;
    tracing::warn!(allowed, "the limit on open files is too low for `max_connections`");
    allowed
}

impl Ports {
    pub async fn open(
        settings: &Settings,
        domains: &Arc<Domains>,
        certificates: &Arc<CertificateWatch>,
        jobs: &Jobs,
        shutdown: Shutdown,
    ) -> Result<Self> {
        let (operations, tls) = (&settings.operations, Tls::start(settings, domains, certificates, jobs).await?);
        let stop = shutdown.listen()?;
        let connections = connections_allowed(operations.max_connections);
        let mut main = Listener::bind("listen", settings.listen, connections)?;
        main.tls = tls.map(Arc::new);
        let plain = operations
            .http_listen
            .map(|address| Listener::bind("http_listen", address, connections / 10 + 16))
            .transpose()?;
        let metrics =
            operations.metrics_listen.map(|address| Listener::bind("metrics_listen", address, 16)).transpose()?;
        Ok(Self { main, plain, metrics, stop })
    }

    /// Returns after the shutdown, once the requests under way have been answered.
    pub async fn serve(self, dispatcher: Dispatcher) {
        let stop = self.stop;
        if let Some(listener) = self.plain {
            tokio::spawn(listener.serve(Arc::new(PlainPort(dispatcher.monitor.services.clone())), stop.clone()));
        }
        if let Some(listener) = self.metrics {
            tokio::spawn(listener.serve(Arc::new(MetricsPort(dispatcher.monitor.clone())), stop.clone()));
        }
        let main = tokio::spawn(self.main.serve(Arc::new(dispatcher), stop.clone()));
        stop.cancelled().await;
        tracing::info!("stopping");
        let _ = main.await;
    }
}
