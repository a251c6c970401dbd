//! HTTP/1.1, byte by byte.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use rand::prelude::*;
use serde_json::json;

use crate::support::{App, URL};

/// The answers to requests that are all sent at once, the last of which closes the connection.
fn exchange(app: &App, requests: &str) -> Vec<String> {
    let (mut stream, mut answers) = (TcpStream::connect(("127.0.0.1", app.port)).unwrap(), String::new());
    let (start, rest) = requests.split_at(20);
    stream.write_all(start.as_bytes()).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(20));
    stream.write_all(rest.as_bytes()).unwrap();
    stream.read_to_string(&mut answers).unwrap();
    answers.split("HTTP/1.1 ").skip(1).map(str::to_owned).collect()
}

#[test]
fn one_connection_can_carry_plain_requests_and_then_any_others() {
    let app = App::start();
    let code = app.creator().shorten(URL);
    let visit =
        |method: &str, path: &str, more: &str| format!("{method} /{path} HTTP/1.1\r\nHOST: 127.0.0.1\r\n{more}\r\n");
    let (plain, last) = (visit("GET", &code, ""), visit("GET", &code, "Connection: close\r\n"));
    let statuses =
        |answers: &[String]| answers.iter().map(|answer| answer[..3].to_owned()).collect::<Vec<_>>().join(" ");

    let answers =
        exchange(&app, &[&*plain, &visit("HEAD", "no-such", ""), &visit("GET", "no-such", ""), &last].concat());
    assert_eq!(statuses(&answers), "302 404 404 302");
    assert!(answers[1].ends_with("\r\n\r\n"));
    assert!(answers[2].ends_with("</html>"));

    // A body that looks like a request is a body.
    let with_body = visit("GET", &code, &format!("Content-Length: {}\r\n", plain.len())) + &plain;
    let mixed = exchange(&app, &[&*plain, &with_body, &visit("GET", "health", ""), &plain, &last].concat());
    assert_eq!(statuses(&mixed), "302 302 200 302 302");
    let chunked =
        visit("GET", &code, "Transfer-Encoding: chunked\r\n") + &format!("{:x}\r\n{plain}\r\n0\r\n\r\n", plain.len());
    assert_eq!(statuses(&exchange(&app, &[&*chunked, &last].concat())), "302 302");
    let without_date = |answer: &str| {
        answer
            .lines()
            .filter(|line| !line.starts_with("date: "))
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(without_date(&mixed[0]), without_date(&mixed[3]));
    assert!(mixed[0].contains(" GMT\r\n"));
}

/// All that the server says to these bytes, the last of which must end the connection.
fn transcript(app: &App, bytes: &[u8]) -> String {
    let (mut stream, mut said) = (TcpStream::connect(("127.0.0.1", app.port)).unwrap(), Vec::new());
    stream.write_all(bytes).unwrap();
    stream.read_to_end(&mut said).unwrap();
    String::from_utf8_lossy(&said).into_owned()
}

#[test]
fn a_request_needs_exactly_one_valid_host() {
    let app = App::start();
    let code = app.creator().shorten(URL);
    let status = |version: &str, hosts: &str| {
        let request = format!("GET /{code} HTTP/{version}\r\n{hosts}Connection: close\r\n\r\n");
        transcript(&app, request.as_bytes())[9..12].to_owned()
    };
    for hosts in [
        "",
        "Host:\r\n",
        "Host: a\r\nHost: a\r\n",
        "Host: a b\r\n",
        "Host: a/b\r\n",
        "Host: u@a\r\n",
        "Host: a:b\r\n",
        "Host: [::\r\n",
    ] {
        assert_eq!(status("1.1", hosts), "400", "{hosts}");
    }
    for hosts in ["Host: go.example.\r\n", "Host: [::1]:80\r\n", "host: 192.0.2.1:8080\r\n"] {
        assert_eq!(status("1.1", hosts), "302", "{hosts}");
    }
    assert_eq!(status("1.0", ""), "302");
}

#[test]
fn a_client_that_sends_everything_first_can_still_read_its_413() {
    let app = App::start();
    let (key, body) = (app.creator().key, vec![b' '; 20 << 20]);
    let head = format!(
        "POST /v1/links HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    assert!(transcript(&app, &[head.as_bytes(), &body].concat()).starts_with("HTTP/1.1 413"));
}

fn any_request(rng: &mut StdRng, codes: &[String]) -> Vec<u8> {
    // The first of each list is the plain one, and the likeliest.
    let mut pick = |choices: &[&str]| {
        choices[if rng.random_bool(0.75) { 0 } else { rng.random_range(0..choices.len()) }].to_owned()
    };
    let mut request = [
        pick(&["GET /", "HEAD /", "HEAD /", "POST /", "get /", "GET //", "GET ", "GET http://a.example/", "\r\nGET /"]),
        "CODE".to_owned(),
        pick(&["", "+", "/", ".", "?a=b", "?", "#x", "%2B", "%", "é", "\"", "<", "\\", "{|}", "`", "/../x", " x"]),
        pick(&[" HTTP/1.1\r\n", " HTTP/1.1\n", " HTTP/1.0\r\n", " HTTP/1.2\r\n", "  HTTP/1.1\r\n"]),
        pick(&[
            "Host: a.example\r\n",
            "hOsT:a.example:1 \r\n",
            "",
            "Host: \r\n",
            "Host: a b\r\n",
            "Host : a\r\n",
            "Host: [::1]\r\n",
        ]),
        pick(&[
            "",
            "Host: b.example\r\n",
            "Connection: close\r\n",
            "Connection: Keep-Alive\r\n",
            "Connection: te, close\r\n",
        ]),
        pick(&[
            "",
            "Content-Length: 0\r\n",
            "Upgrade: h2c\r\n",
            " folded\r\n",
            "X: é\r\n",
            "Connection: keep-alive\r\n",
            &"X: y\r\n".repeat(40),
        ]),
    ]
    .concat()
    .replace("CODE", codes.choose(rng).unwrap())
    .into_bytes();
    if rng.random_bool(0.2) {
        *request.choose_mut(rng).unwrap() = rng.random();
    }
    [&request[..], b"\r\n"].concat()
}

#[test]
fn the_fast_path_and_hyper_answer_alike() {
    const LAST: &[u8] = b"GET /robots.txt HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n";
    let app = App::start();
    let admin = app.user("admin", "admin");
    let [live, warned, gone] =
        ["live-link", "warned-link", "gone-link"].map(|alias| admin.create(json!({"long_url": URL, "alias": alias})));
    admin.decide(&warned, "warn").expect(200);
    admin.decide(&gone, "takedown").expect(200);
    // With a length, it hands the connection to hyper.
    let opener = format!("GET /{live} HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n");
    let codes = [live, warned, gone, "no-such".into(), String::new(), "robots.txt".into()];
    let lines = |said: &str| {
        let mut lines: Vec<String> =
            said.lines().filter(|line| !line.starts_with("date: ")).map(String::from).collect();
        lines.sort();
        lines
    };
    let (mut rng, mut statuses) = (StdRng::seed_from_u64(16), std::collections::BTreeSet::new());
    for _ in 0..1500 {
        let request = any_request(&mut rng, &codes);
        let direct = transcript(&app, &[&request[..], LAST].concat());
        let through_hyper = transcript(&app, &[opener.as_bytes(), &request, LAST].concat());
        assert_eq!(
            lines(&direct),
            lines(through_hyper.split_once("\r\n\r\n").unwrap().1),
            "{}",
            request.escape_ascii()
        );
        statuses.insert(direct[9..12].to_owned());
    }
    assert!(statuses.into_iter().eq(["200", "302", "400", "404", "405", "410"]));
}
