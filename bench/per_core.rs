//! What a redirect, a TLS connection and a new link cost the server in CPU time. Run it with
//! `cargo bench --bench per_core`, and under `scripts/with-postgres` for Postgres.

#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../server/tests/support/mod.rs"]
mod support;

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    sync::Arc,
    time::{Duration, Instant},
};

use rustls::pki_types::{CertificateDer, pem::PemObject};
use support::{App, BROWSER, URL, at_once, self_signed};

const CLIENTS: usize = 32;
const LINKS: usize = 16_000;
const REDIRECTS: usize = 640_000;
const HANDSHAKES: usize = 16_000;

/// The kernel counts in hundredths of a second.
fn cpu(app: &App) -> Duration {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", app.pid())).unwrap();
    let ticks: u64 =
        stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2).map(|field| field.parse::<u64>().unwrap()).sum();
    Duration::from_millis(ticks * 10)
}

fn measure<T: Send>(app: &App, what: &str, total: usize, client: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (before, began) = (cpu(app), Instant::now());
    let results = at_once(CLIENTS, client);
    let rate = total as f64 / began.elapsed().as_secs_f64();
    // So that counting and archiving the clicks is paid for.
    std::thread::sleep(Duration::from_secs(16));
    println!("{what:<36} {:>7.1?} of CPU each, at {rate:.0} a second", (cpu(app) - before) / total as u32);
    results
}

fn follow(stream: &mut BufReader<impl Read + Write>, code: &str, visitor: usize) {
    let from = format!("100.64.{}.{}", visitor / 256 % 256, visitor % 256);
    let request =
        format!("GET /{code} HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: {BROWSER}\r\nX-Forwarded-For: {from}\r\n\r\n");
    stream.get_mut().write_all(request.as_bytes()).unwrap();
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert!(stream.read_line(&mut head).unwrap() > 0);
    }
    assert!(head.starts_with("HTTP/1.1 302"));
}

fn main() {
    let mut app = App::with(&[("backup_every_secs", "0")]);
    let creator = app.creator();
    let make = |_: usize| -> Vec<String> { (0..LINKS / CLIENTS).map(|_| creator.try_shorten(URL).unwrap()).collect() };
    let codes: Vec<String> = measure(&app, "A new link", LINKS, make).concat();
    // Zipf's law: the chance of a rank falls with the rank.
    let pick = || -> &str { &codes[(LINKS as f64).powf(rand::random()) as usize - 1] };
    let port = app.port;
    let connect = || -> TcpStream {
        TcpStream::connect(("127.0.0.1", port)).and_then(|socket| socket.set_nodelay(true).map(|()| socket)).unwrap()
    };
    measure(&app, "A redirect, kept alive", REDIRECTS, |client: usize| {
        let mut stream = BufReader::new(connect());
        (client..REDIRECTS).step_by(CLIENTS).for_each(|visitor| follow(&mut stream, pick(), visitor));
    });

    app.stop();
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(&self_signed(&app.path(""), "site")).unwrap()).unwrap();
    let provider = rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let mut config =
        provider.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots).with_no_client_auth();
    config.resumption = rustls::client::Resumption::disabled();
    let config = Arc::new(config);
    app.set("tls_cert", "site.crt");
    app.set("tls_key", "site.key");
    app.serve();
    measure(&app, "A redirect on a new TLS connection", HANDSHAKES, |client: usize| {
        for visitor in (client..HANDSHAKES).step_by(CLIENTS) {
            let connection = rustls::ClientConnection::new(config.clone(), "127.0.0.1".try_into().unwrap()).unwrap();
            follow(&mut BufReader::new(rustls::StreamOwned::new(connection, connect())), pick(), visitor);
        }
    });
}
