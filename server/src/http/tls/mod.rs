//! TLS with rustls: 1.3 and 1.2, HTTP/2, and session resumption.

mod acme;
mod files;

use std::{io, sync::Arc};

use anyhow::Result;
use rustls::{ServerConfig, crypto::aws_lc_rs, server::ResolvesServerCert};
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tokio_rustls::{LazyConfigAcceptor, server::TlsStream};

use crate::{
    jobs::Jobs,
    settings::{Certificates, Settings},
};

pub struct Tls {
    config: Arc<ServerConfig>,
    /// For an ACME authority that comes to check that these hostnames are ours.
    challenge: Option<Arc<ServerConfig>>,
}

impl Tls {
    /// `None` if `listen` is to speak plain HTTP.
    pub fn start(settings: &Settings, jobs: &Jobs) -> Result<Option<Self>> {
        let (resolver, challenge): (Arc<dyn ResolvesServerCert>, _) = match &settings.operations.certificates {
            None => return Ok(None),
            Some(Certificates::Files { chain, key }) => (files::start(chain, key, jobs)?, None),
            Some(Certificates::Acme(acme)) => {
                acme::start(acme, settings, jobs).map(|(resolver, challenge)| (resolver, Some(challenge)))?
            }
        };
        // Processors have instructions for SHA-256 and none for SHA-384, and a handshake is full of hashing.
        let mut provider = aws_lc_rs::default_provider();
        provider.cipher_suites.sort_by_key(|suite| suite.suite() != rustls::CipherSuite::TLS13_AES_128_GCM_SHA256);
        let builder = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
        let mut config = builder.with_no_client_auth().with_cert_resolver(resolver);
        config.ignore_client_order = true;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        // Stateless, so resumption costs no memory. One is enough for a visitor who makes one request.
        config.ticketer = aws_lc_rs::Ticketer::new()?;
        config.send_tls13_tickets = 1;
        Ok(Some(Self { config: Arc::new(config), challenge }))
    }

    /// `None` for a connection that was only an ACME challenge.
    pub async fn accept(&self, stream: TcpStream) -> io::Result<Option<TlsStream<TcpStream>>> {
        let start = LazyConfigAcceptor::new(Default::default(), stream).await?;
        match self.challenge.as_ref().filter(|_| rustls_acme::is_tls_alpn_challenge(&start.client_hello())) {
            Some(challenge) => start.into_stream(challenge.clone()).await?.shutdown().await.map(|()| None),
            None => start.into_stream(self.config.clone()).await.map(Some),
        }
    }
}
