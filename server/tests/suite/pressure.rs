use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use serde_json::json;

use crate::support::{App, URL, at_once, eventually, self_signed};

fn sending(app: &App, bytes: &[u8]) -> TcpStream {
    let mut socket = TcpStream::connect(("127.0.0.1", app.port)).unwrap();
    // Only there to end a test that has failed.
    socket.set_read_timeout(Some(Duration::from_secs(100))).unwrap();
    socket.write_all(bytes).unwrap();
    socket
}

/// All that the server says before it closes the connection.
fn until_closed(mut socket: TcpStream) -> String {
    let mut said = Vec::new();
    let ended = socket.read_to_end(&mut said);
    assert!(ended.is_ok() || ended.is_err_and(|error| error.kind() == std::io::ErrorKind::ConnectionReset));
    String::from_utf8_lossy(&said).into_owned()
}

#[test]
fn slow_and_idle_clients_are_let_go() {
    let (app, mut secure) = (App::start(), App::stopped(&[("tls_cert", "site.crt"), ("tls_key", "site.key")]));
    self_signed(&secure.path(""), "site");
    secure.serve();
    let [handshake, head, body, idle, once_busy] = [
        sending(&secure, b"\x16\x03"),
        sending(&app, b"GET / HTTP/1.1\r\nHo"),
        sending(&app, b"POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\na"),
        sending(&app, b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"),
        sending(&app, &b"GET /robots.txt HTTP/1.1\r\nHost: a\r\n\r\n".repeat(20)),
    ]
    .map(until_closed);
    assert!(handshake.is_empty());
    assert!(head.is_empty());
    assert!(body.starts_with("HTTP/1.1 400"));
    assert!(idle.starts_with("HTTP/1.1 200"));
    assert_eq!(once_busy.matches("HTTP/1.1 200").count(), 20);
}

#[test]
fn past_a_cap_the_answer_is_a_refusal_and_then_it_recovers() {
    let app = App::with(&[("max_connections", "8")]);
    let padding = format!("GET / HTTP/1.1\r\nX-Padding: {}", "a".repeat(64 << 10));
    assert!(until_closed(sending(&app, &padding.as_bytes()[..64 << 10])).starts_with("HTTP/1.1 431"));
    app.browser().send("POST", "/login", &[], Some("a&".repeat(600).into())).expect(413);

    let mut held = Vec::new();
    eventually("it sheds", || {
        held.push(sending(&app, b"GET"));
        app.visit("").header("retry-after") == "1"
    });
    assert!(held.len() > 4);
    drop(held);
    eventually("it recovers", || app.visit("").status == 200);
}

#[test]
fn redirects_go_on_through_floods_of_everything_else() {
    let app = App::start();
    let creator = app.creator();
    let (cold, done): (Vec<String>, _) = ((0..40).map(|_| creator.shorten(URL)).collect(), AtomicBool::new(false));
    let statuses = at_once(25, |thread| {
        if thread == 0 {
            let statuses: Vec<u16> = cold.iter().map(|code| app.visit(code).status).collect();
            done.store(true, Ordering::Relaxed);
            return statuses;
        }
        for n in (0..300).take_while(|_| !done.load(Ordering::Relaxed)) {
            let _ = match thread % 3 {
                0 => app.browser().sign_in(&format!("{thread}-{n}@example.com"), "wrong"),
                1 => creator.post_link(json!({"long_url": URL})),
                _ => app.visit(&format!("unknown-{thread}-{n}")),
            };
        }
        Vec::new()
    });
    assert_eq!(statuses[0], [302; 40]);
}

#[test]
fn a_request_under_way_is_answered_after_sigterm() {
    let mut app = App::start();
    let (key, body) = (app.creator().key, json!({"long_url": URL}).to_string());
    let head = format!(
        "POST /v1/links HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let mut socket = sending(&app, head.as_bytes());
    socket.read_exact(&mut [0; 25]).unwrap();
    app.signal("TERM");
    eventually("it stops accepting", || TcpStream::connect(("127.0.0.1", app.port)).is_err());
    socket.write_all(body.as_bytes()).unwrap();
    assert!(until_closed(socket).starts_with("HTTP/1.1 201"));
    app.stop();
}
