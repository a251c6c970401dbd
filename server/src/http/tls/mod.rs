//! TLS with rustls: 1.3 and 1.2, HTTP/2, and session resumption.

mod acme;
mod by_host;
mod certificate;
mod files;

use std::{io, sync::Arc};

use anyhow::Result;
use linkwren_services::domains::Domains;
use rustls::{ServerConfig, crypto::aws_lc_rs, server::ResolvesServerCert};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tokio_rustls::{LazyConfigAcceptor, server::TlsStream};

use crate::{
    jobs::Jobs,
    monitor::CertificateWatch,
    settings::{Certificates, Settings},
};

pub struct Tls {
    config: Arc<ServerConfig>,
    /// For an ACME authority that comes to check that these hostnames are ours.
    challenge: Option<Arc<ServerConfig>>,
}

fn configure(resolver: Arc<dyn ResolvesServerCert>, protocols: &[&[u8]]) -> Result<Arc<ServerConfig>> {
    // Processors have instructions for SHA-256 and none for SHA-384, and a handshake is full of hashing.
    let mut provider = aws_lc_rs::default_provider();
    provider.cipher_suites.sort_by_key(|suite| suite.suite() != rustls::CipherSuite::TLS13_AES_128_GCM_SHA256);
    let builder = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
    let mut config = builder.with_no_client_auth().with_cert_resolver(resolver);
    config.ignore_client_order = true;
    config.alpn_protocols = protocols.iter().map(|name| name.to_vec()).collect();
    // Stateless, so resumption costs no memory. One is enough for a visitor who makes one request.
    config.ticketer = aws_lc_rs::Ticketer::new()?;
    config.send_tls13_tickets = 1;
    Ok(Arc::new(config))
}

impl Tls {
    /// `None` if `listen` is to speak plain HTTP.
    pub async fn start(
        settings: &Settings,
        domains: &Arc<Domains>,
        watch: &Arc<CertificateWatch>,
        jobs: &Jobs,
    ) -> Result<Option<Self>> {
        let (resolver, challenge): (Arc<dyn ResolvesServerCert>, _) = match &settings.operations.certificates {
            None => return Ok(None),
            Some(Certificates::Files(pairs)) => (files::start(pairs, settings.urls.main_host(), watch, jobs)?, None),
            Some(Certificates::Acme(acme)) => {
                let [served, challenges] = acme::start(acme, settings, domains, watch, jobs).await?;
                (served, Some(configure(challenges, &[acme::CHALLENGE_PROTOCOL])?))
            }
        };
        Ok(Some(Self { config: configure(resolver, &[b"h2", b"http/1.1"])?, challenge }))
    }

    /// `None` for a connection that was only an ACME challenge.
    pub async fn accept(&self, stream: TcpStream) -> io::Result<Option<TlsStream<TcpStream>>> {
        let start = LazyConfigAcceptor::new(Default::default(), stream).await?;
        let is_challenge =
            |_: &_| start.client_hello().alpn().is_some_and(|offered| offered.eq([acme::CHALLENGE_PROTOCOL]));
        match self.challenge.as_ref().filter(is_challenge) {
            Some(challenge) => start.into_stream(challenge.clone()).await?.shutdown().await.map(|()| None),
            None => start.into_stream(self.config.clone()).await.map(Some),
        }
    }
}
