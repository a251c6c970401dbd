//! Just enough HTTP/1.1 for the load to cost less than the server does.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use rustls::{
    ClientConfig, RootCertStore,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;

pub const BROWSER: &str =
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

fn request(code: &str, more_headers: std::fmt::Arguments<'_>) -> String {
    format!(
        "GET /{code} HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: {BROWSER}\r\nAccept: text/html,*/*\r\nAccept-Language: en\r\n\
        Referer: https://news.example/\r\n{more_headers}\r\n"
    )
}

/// A browser's request, which a proxy passes on from one of four million addresses.
pub fn visit(code: &str) -> String {
    let [a, b, c]: [u8; 3] = rand::random();
    request(code, format_args!("X-Forwarded-For: {}.{b}.{c}.7\r\n", 24 + a % 64))
}

/// With no proxy between.
pub fn direct_visit(code: &str) -> String {
    request(code, format_args!(""))
}

/// Every handshake is a full one.
pub fn tls(certificate: &Path, post_quantum: bool) -> Result<TlsConnector> {
    let (mut roots, mut provider) = (RootCertStore::empty(), aws_lc_rs::default_provider());
    roots.add(CertificateDer::from_pem_file(certificate)?)?;
    provider.kx_groups =
        vec![if post_quantum { aws_lc_rs::kx_group::X25519MLKEM768 } else { aws_lc_rs::kx_group::X25519 }];
    let builder =
        ClientConfig::builder_with_provider(provider.into()).with_protocol_versions(&[&rustls::version::TLS13])?;
    let mut config = builder.with_root_certificates(roots).with_no_client_auth();
    config.resumption = rustls::client::Resumption::disabled();
    Ok(Arc::new(config).into())
}

#[derive(Clone)]
pub struct Target {
    pub port: u16,
    pub tls: Option<TlsConnector>,
}

trait Stream: AsyncRead + AsyncWrite + Unpin {}
impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

pub struct Connection {
    stream: Box<dyn Stream>,
    /// The last answer, head and all.
    pub answer: Vec<u8>,
}

impl Target {
    pub async fn connect(&self) -> Result<Connection> {
        let socket = TcpStream::connect(("127.0.0.1", self.port)).await?;
        socket.set_nodelay(true)?;
        let stream: Box<dyn Stream> = match &self.tls {
            Some(tls) => Box::new(tls.connect("127.0.0.1".try_into()?, socket).await?),
            None => Box::new(socket),
        };
        Ok(Connection { stream, answer: Vec::with_capacity(2048) })
    }

    /// On a connection of its own. Returns the whole answer, which must have this status.
    pub async fn ask(&self, request: &str, status: u16) -> Result<String> {
        let mut connection = self.connect().await?;
        let (got, answer) = (connection.send(request).await?, String::from_utf8_lossy(&connection.answer));
        ensure!(got == status, "expected {status}, and got {answer:.300}");
        Ok(answer.into_owned())
    }
}

fn is_whole(answer: &[u8]) -> bool {
    let Some(end) = answer.windows(4).position(|window| window == b"\r\n\r\n") else { return false };
    let head = String::from_utf8_lossy(&answer[..end]);
    let length = head.split_once("ength: ").and_then(|(_, rest)| rest.lines().next()?.parse::<usize>().ok());
    length.map_or(answer.ends_with(b"\r\n0\r\n\r\n"), |length| answer.len() >= end + 4 + length)
}

impl Connection {
    /// Returns the status.
    pub async fn send(&mut self, request: &str) -> Result<u16> {
        self.stream.write_all(request.as_bytes()).await?;
        self.answer.clear();
        while !is_whole(&self.answer) {
            ensure!(self.stream.read_buf(&mut self.answer).await? > 0, "the server hung up");
        }
        Ok(str::from_utf8(self.answer.get(9..12).context("no status")?)?.parse()?)
    }
}
