//! TLS 1.3 early data, with OpenSSL as the client.

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    process::{Command, Stdio},
    time::Duration,
};

use serde_json::json;

use crate::support::{App, BROWSER, URL, switch_to_tls};

/// What it prints. `request` goes early if there is a session.
fn ask(app: &App, port: u16, name: &str, request: &str, is_early: bool) -> String {
    std::fs::write(app.path("request"), request).unwrap();
    let mut command = Command::new("timeout");
    command.args([
        "20",
        "openssl",
        "s_client",
        "-ign_eof",
        "-servername",
        name,
        "-connect",
        &format!("127.0.0.1:{port}"),
    ]);
    match is_early {
        true => command.args(["-sess_in", "session", "-early_data", "request"]).stdin(Stdio::null()),
        false => command.args(["-sess_out", "session"]).stdin(std::fs::File::open(app.path("request")).unwrap()),
    };
    String::from_utf8_lossy(&command.current_dir(app.path("")).output().unwrap().stdout).into_owned()
}

/// A new session's first flight, which never reached the server.
fn recorded(app: &App, name: &str, request: &str) -> Vec<u8> {
    ask(app, app.port, name, &get("short.test", "robots.txt"), false);
    let tap = TcpListener::bind("127.0.0.1:0").unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| ask(app, tap.local_addr().unwrap().port(), name, request, true));
        until_silence(&mut tap.accept().unwrap().0)
    })
}

fn until_silence(socket: &mut TcpStream) -> Vec<u8> {
    let mut bytes = Vec::new();
    socket.peek(&mut [0]).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(1))).unwrap();
    let _ = socket.read_to_end(&mut bytes);
    bytes
}

fn get(host: &str, path: &str) -> String {
    format!("GET /{path} HTTP/1.1\r\nHost: {host}\r\nUser-Agent: {BROWSER}\r\nConnection: close\r\n\r\n")
}

#[test]
fn a_redirect_is_answered_from_early_data_once_and_nothing_else_is() {
    let mut app = App::start();
    let owner = app.creator();
    let (plain, replayed) = (owner.shorten(URL), owner.shorten(URL));
    let limited = owner.create(json!({"long_url": URL, "max_clicks": 1}));
    switch_to_tls(&mut app, &[]);

    let first = ask(&app, app.port, "127.0.0.1", &get("short.test", "robots.txt"), false);
    assert!(first.contains("Max Early Data: 16384"), "{first}");
    let again = ask(&app, app.port, "127.0.0.1", &get("short.test", &plain), true);
    assert!(again.contains("Early data was accepted") && again.contains("HTTP/1.1 302"), "{again}");
    let dashboard = ask(&app, app.port, "localhost", &get("localhost", "login"), false);
    assert!(dashboard.contains("Max Early Data: 0"), "{dashboard}");

    // No handshake follows these, so whatever they do is done from early data.
    let post = format!("POST /{limited} HTTP/1.1\r\nHost: short.test\r\nContent-Length: 0\r\n\r\n");
    let create = format!(
        "POST /v1/links HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: 28\r\n\r\n{{\"url\":\"https://a.example/\"}}",
        owner.key
    );
    for (request, times) in
        [(get("short.test", &replayed), 3), (get("short.test", &limited), 1), (post, 1), (create, 1)]
    {
        let flight = recorded(&app, "127.0.0.1", &request);
        for _ in 0..times {
            let mut socket = TcpStream::connect(("127.0.0.1", app.port)).unwrap();
            socket.write_all(&flight).unwrap();
            assert!(!until_silence(&mut socket).is_empty());
        }
    }
    app.stop();
    let links: Vec<serde_json::Value> = serde_json::from_str(&app.cli(&["export", "--format", "json"])).unwrap();
    assert_eq!(Vec::from_iter(links.iter().map(|link| &link["clicks"])), [1, 1, 0]);
    assert_eq!(links[2]["clicks_used"], 0);
}
