//! TLS with rustls: 1.3 and 1.2, HTTP/2, session resumption, and early data on the short hosts.

mod acme;
mod by_host;
mod certificate;
mod files;
mod sessions;
mod stream;

use std::{io, sync::Arc};

use anyhow::Result;
use linkwren_domain::urls::hostname;
use linkwren_services::domains::Domains;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    server::{ClientHello, ResolvesServerCert},
};
use tokio::{io::AsyncWriteExt, net::TcpStream};

pub use self::files::load;
use self::{sessions::Sessions, stream::TlsStream};
use crate::{
    jobs::Jobs,
    monitor::CertificateWatch,
    settings::{Certificates, Settings},
};

const MAX_EARLY_BYTES: u32 = 16 << 10;
const PROTOCOLS: &[&[u8]] = &[b"h2", b"http/1.1"];

pub struct Tls {
    short: Arc<ServerConfig>,
    /// For the dashboard and the API, which have these names.
    web: (Arc<ServerConfig>, [String; 2]),
    /// For an ACME authority that comes to check that these hostnames are ours.
    challenge: Option<Arc<ServerConfig>>,
}

fn configure(resolver: Arc<dyn ResolvesServerCert>, protocols: &[&[u8]]) -> Result<ServerConfig> {
    // Processors have instructions for SHA-256 and none for SHA-384, and a handshake is full of hashing.
    let mut provider = aws_lc_rs::default_provider();
    provider.cipher_suites.sort_by_key(|suite| suite.suite() != rustls::CipherSuite::TLS13_AES_128_GCM_SHA256);
    let builder = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
    let mut config = builder.with_no_client_auth().with_cert_resolver(resolver);
    config.ignore_client_order = true;
    config.alpn_protocols = protocols.iter().map(|name| name.to_vec()).collect();
    // One is enough for a visitor who makes one request.
    config.send_tls13_tickets = 1;
    Ok(config)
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
                (served, Some(configure(challenges, &[acme::CHALLENGE_PROTOCOL])?.into()))
            }
        };
        let (mut short, mut web) = (configure(resolver.clone(), PROTOCOLS)?, configure(resolver, PROTOCOLS)?);
        short.session_storage = Arc::new(Sessions::default());
        (short.max_early_data_size, short.send_half_rtt_data) = (MAX_EARLY_BYTES, true);
        // Stateless, so that a flood of visitors cannot push its sessions out.
        web.ticketer = aws_lc_rs::Ticketer::new()?;
        let names = [&settings.urls.dashboard, &settings.urls.api].map(|url| hostname(url).to_owned());
        Ok(Some(Self { short: short.into(), web: (web.into(), names), challenge }))
    }

    fn config_for(&self, hello: &ClientHello<'_>) -> Arc<ServerConfig> {
        let is_challenge = hello.alpn().is_some_and(|offered| offered.eq([acme::CHALLENGE_PROTOCOL]));
        let is_web = hello.server_name().is_some_and(|name| self.web.1.iter().any(|web| web == name));
        self.challenge
            .as_ref()
            .filter(|_| is_challenge)
            .unwrap_or(if is_web { &self.web.0 } else { &self.short })
            .clone()
    }

    /// `None` for a connection that was only an ACME challenge.
    pub async fn accept(&self, socket: TcpStream) -> io::Result<Option<Box<TlsStream>>> {
        let mut stream = TlsStream::accept(socket, |hello| self.config_for(&hello)).await?;
        match stream.protocol() == Some(acme::CHALLENGE_PROTOCOL) {
            true => stream.shutdown().await.map(|()| None),
            false => Ok(Some(stream)),
        }
    }
}
