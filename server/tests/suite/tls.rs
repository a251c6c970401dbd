use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    os::unix::net::UnixStream,
    sync::Arc,
    time::Duration,
};

use reqwest::Version;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use serde_json::json;

use crate::support::{
    App, URL, eventually, free_port, https_client, self_signed, self_signed_for, send, switch_to_tls,
};

/// A server that speaks TLS, its certificate, and the code of a link.
fn secure(settings: &[(&str, &str)]) -> (App, Vec<u8>, String) {
    let mut app = App::start();
    let code = app.creator().shorten(URL);
    let certificate = switch_to_tls(&mut app, settings);
    (app, certificate, code)
}

/// The status of an answer without a body, and whether it ends the connection.
fn exchange(stream: &mut BufReader<impl Read + Write>, request: &str) -> (u16, bool) {
    stream.get_mut().write_all(request.as_bytes()).unwrap();
    let head = Vec::from_iter(stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty()));
    (head[0][9..12].parse().unwrap(), head.contains(&"connection: close".into()))
}

fn client_config(certificate: &[u8], version: &'static rustls::SupportedProtocolVersion) -> Arc<rustls::ClientConfig> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(certificate).unwrap()).unwrap();
    let builder = rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    Arc::new(builder.with_protocol_versions(&[version]).unwrap().with_root_certificates(roots).with_no_client_auth())
}

fn connect(app: &App, config: &Arc<rustls::ClientConfig>) -> rustls::StreamOwned<rustls::ClientConnection, TcpStream> {
    let connection = rustls::ClientConnection::new(config.clone(), "127.0.0.1".try_into().unwrap()).unwrap();
    rustls::StreamOwned::new(connection, TcpStream::connect(("127.0.0.1", app.port)).unwrap())
}

#[test]
fn both_hosts_speak_http2_with_hsts_and_the_plain_port_sends_visitors_on() {
    let plain = free_port();
    let (app, certificate, code) = secure(&[("http_listen", &format!("127.0.0.1:{plain}")), ("hsts_preload", "true")]);
    let (client, short_url) =
        (https_client(&certificate).build().unwrap(), format!("https://127.0.0.1:{}/{code}", app.port));
    let reply = client.get(&short_url).send().unwrap();
    assert_eq!((reply.version(), reply.headers()["location"].to_str().unwrap()), (Version::HTTP_2, URL));
    assert_eq!(reply.headers()["strict-transport-security"], "max-age=31536000; includeSubDomains; preload");

    let dashboard = format!("https://localhost:{}", app.port);
    let form = format!("_action=sign_in&email=creator@example.com&password={}", crate::support::PASSWORD);
    let signed_in = client.post(format!("{dashboard}/login")).header("origin", &dashboard).body(form).send().unwrap();
    assert!(
        signed_in
            .headers()
            .get_all("set-cookie")
            .iter()
            .any(|cookie| cookie.to_str().unwrap().starts_with("__Host-linkwren="))
    );

    assert_eq!(send(plain, "GET", "other.example", &format!("/{code}"), &[], None).expect(308).location(), short_url);
    assert_eq!(send(plain, "GET", "localhost", "/keys?a=b", &[], None).location(), format!("{dashboard}/keys?a=b"));
}

#[test]
fn each_domain_gets_the_file_that_covers_it_and_the_plain_port_keeps_to_the_domain() {
    let plain = free_port();
    let mut app = App::stopped(&[("tls_cert", "site.crt,brand.crt"), ("http_listen", &format!("127.0.0.1:{plain}"))]);
    let site = self_signed(&app.path(""), "site");
    let brand = self_signed_for(&app.path(""), "brand", &["brand.test", "*.brand.test"]);
    app.set("tls_key", "site.key");
    assert!(app.refusal(&["serve"]).contains("a key for each certificate"));
    app.set("tls_key", "site.key,brand.key");
    app.user("admin", "admin");
    app.serve();
    for host in ["go.brand.test", "new.test"] {
        app.cli(&["domain", "add", host]);
    }
    let is_trusted = |root: &[u8], host: &str| {
        https_client(root).build().unwrap().get(format!("https://{host}:{}/health", app.port)).send().is_ok()
    };
    for (host, is_brands) in [("go.brand.test", true), ("brand.test", true), ("localhost", false), ("127.0.0.1", false)]
    {
        assert_eq!([is_trusted(&brand, host), is_trusted(&site, host)], [is_brands, !is_brands], "{host}");
    }
    let sent_on = send(plain, "GET", "GO.brand.test", "/a?b", &[], None);
    assert_eq!(sent_on.location(), format!("https://go.brand.test:{}/a?b", app.port));

    let (client, dashboard) = (https_client(&site).build().unwrap(), format!("https://localhost:{}", app.port));
    let form = format!("_action=sign_in&email=admin@example.com&password={}", crate::support::PASSWORD);
    let signed_in = client.post(format!("{dashboard}/login")).header("origin", &dashboard).body(form).send().unwrap();
    let cookies = signed_in.headers().get_all("set-cookie").into_iter().map(|cookie| cookie.to_str().unwrap());
    let cookie = cookies.filter_map(|cookie| cookie.split(';').next()).collect::<Vec<_>>().join("; ");
    let page = |host: &str| {
        client.get(format!("{dashboard}/domains/{host}")).header("cookie", &cookie).send().unwrap().text().unwrap()
    };
    assert!(page("go.brand.test").contains("Valid until"));
    assert!(page("new.test").contains("No file in tls_cert covers this name"));
}

#[test]
fn sessions_resume_in_both_versions() {
    let (app, certificate, code) = secure(&[]);
    for version in [&rustls::version::TLS13, &rustls::version::TLS12] {
        let config = client_config(&certificate, version);
        let handshakes = [(); 2].map(|()| {
            let (mut stream, mut reply) = (connect(&app, &config), String::new());
            write!(stream, "GET /{code} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n").unwrap();
            stream.read_to_string(&mut reply).unwrap();
            assert!(reply.starts_with("HTTP/1.1 302"));
            stream.conn.handshake_kind().unwrap()
        });
        assert_eq!(handshakes, [rustls::HandshakeKind::Full, rustls::HandshakeKind::Resumed]);
    }
}

#[test]
fn browsers_that_would_hold_their_connections_do_not_use_them_up() {
    let (app, certificate, code) = secure(&[("max_connections", "8")]);
    for version in [Version::HTTP_2, Version::HTTP_11] {
        let visit = |_| {
            let builder = https_client(&certificate).pool_max_idle_per_host(1);
            let browser = if version == Version::HTTP_2 { builder } else { builder.http1_only() }.build().unwrap();
            for _ in 0..2 {
                let request = browser.get(format!("https://127.0.0.1:{}/{code}", app.port));
                let reply = request.header("accept", "text/html,*/*").send().unwrap();
                assert_eq!((reply.version(), reply.headers()["location"].to_str().unwrap()), (version, URL));
            }
            browser
        };
        drop(Vec::from_iter((0..20).map(visit)));
    }
}

#[test]
fn only_a_browser_that_is_sent_elsewhere_loses_its_connection() {
    let (app, certificate, code) = secure(&[]);
    let (config, page) = (client_config(&certificate, &rustls::version::TLS13), "Accept: text/html,*/*");
    // The bar takes a request off the fast path.
    for query in ["", "?a|b"] {
        for (host, path, headers, status, is_closed) in [
            ("127.0.0.1", code.as_str(), &[page][..], 302, true),
            ("127.0.0.1", &code, &[page, "Connection: keep-alive"], 302, true),
            ("127.0.0.1", &code, &["Accept: */*"], 302, false),
            ("127.0.0.1", &code, &[page, "X-Forwarded-For: 192.0.2.1"], 302, false),
            ("127.0.0.1", &code, &[page, "Forwarded: for=192.0.2.1"], 302, false),
            ("127.0.0.1", &code, &[page, "Via: 1.1 cache"], 302, false),
            ("127.0.0.1", &code, &[page, "Early-Data: 1"], 302, false),
            ("127.0.0.1", "no-such-link", &[page], 404, false),
            ("localhost", "keys", &[page], 303, false),
        ] {
            let request = format!("HEAD /{path}{query} HTTP/1.1\r\nHost: {host}\r\n{}\r\n\r\n", headers.join("\r\n"));
            let mut stream = BufReader::new(connect(&app, &config));
            for _ in 0..if is_closed { 1 } else { 2 } {
                assert_eq!(exchange(&mut stream, &request), (status, is_closed), "{request}");
            }
            // An end without the alert would be an error.
            assert!(!is_closed || stream.read(&mut [0]).unwrap() == 0);
        }
    }
}

#[test]
fn a_redirect_does_not_cut_off_another_stream_of_its_connection() {
    let mut app = App::start();
    let owner = app.creator();
    let (plain, gated) = (owner.shorten(URL), owner.create(json!({"long_url": URL, "password": "tulips"})));
    let certificate = switch_to_tls(&mut app, &[]);
    let browser = https_client(&certificate).pool_max_idle_per_host(1).build().unwrap();
    let url = |path: &str| format!("https://127.0.0.1:{}/{path}", app.port);
    assert_eq!(browser.get(url("robots.txt")).send().unwrap().version(), Version::HTTP_2);

    let (body, mut typing) = UnixStream::pair().unwrap();
    let post = browser.post(url(&gated)).body(reqwest::blocking::Body::new(body));
    let answer = std::thread::spawn(|| post.send().unwrap());
    typing.write_all(b"password=").unwrap();
    std::thread::sleep(Duration::from_millis(300));
    assert_eq!(browser.get(url(&plain)).header("accept", "text/html").send().unwrap().status(), 302);
    // Longer than a silent connection gets to wind down.
    std::thread::sleep(Duration::from_secs(2));
    typing.write_all(b"tulips").unwrap();
    drop(typing);
    assert_eq!(answer.join().unwrap().headers()["location"], URL);
}

#[test]
fn without_tls_a_browser_keeps_its_connection() {
    let app = App::start();
    let code = app.creator().shorten(URL);
    let visit = |query: &str| format!("GET /{code}{query} HTTP/1.1\r\nHost: 127.0.0.1\r\nAccept: text/html\r\n\r\n");
    let mut stream = BufReader::new(TcpStream::connect(("127.0.0.1", app.port)).unwrap());
    for query in ["", "?a|b", ""] {
        assert_eq!(exchange(&mut stream, &visit(query)), (302, false));
    }
}

#[test]
fn a_new_certificate_is_picked_up_and_a_broken_one_is_not() {
    let (mut app, old, _) = secure(&[]);
    let health = format!("https://127.0.0.1:{}/health", app.port);
    let trusted_by = |root: &[u8]| https_client(root).build().unwrap().get(&health).send().is_ok();
    let new = self_signed(&app.path(""), "next");
    std::fs::copy(app.path("next.crt"), app.path("site.crt")).unwrap();
    eventually("the mismatch is noticed", || app.log().contains("not a certificate and its key"));
    assert!(trusted_by(&old));
    std::fs::copy(app.path("next.key"), app.path("site.key")).unwrap();
    eventually("the new pair is served", || trusted_by(&new));

    app.set("tls_key", "missing.key");
    assert!(app.refusal(&["serve"]).contains("`tls_key`"));
}
