use std::io::{Read, Write};

use serde_json::json;

use crate::support::{App, URL};

#[test]
fn every_refusal_is_a_problem_document() {
    let app = App::start();
    let creator = app.creator();
    let post = |body: Vec<u8>| creator.send("POST", "/v1/links", &[], Some(body));
    for (reply, status) in [
        (post(b"{".to_vec()), 400),
        (post(b"[]".to_vec()), 400),
        (post(vec![0xff, 0xfe]), 400),
        (post(b"{}".to_vec()), 422),
        (post(vec![b' '; 3 << 20]), 413),
        (app.anonymous().post_link(json!({})), 401),
        (creator.browser().get("/v1/links"), 401),
        (creator.call("GET", "/v1/nothing", json!(null)), 404),
        (creator.call("GET", "/v1/links/%00", json!(null)), 404),
        (creator.call("GET", "/v1/links/%FF", json!(null)), 404),
        (creator.call("PUT", "/v1/links", json!({})), 405),
    ] {
        let reply = reply.expect(status);
        assert_eq!(reply.header("content-type"), "application/problem+json");
        assert_eq!(reply.json()["status"], status);
        assert!(reply.json()["detail"].as_str().unwrap().len() > 10);
    }
}

#[test]
fn a_body_that_is_too_large_is_refused_before_it_is_sent() {
    let app = App::start();
    let mut socket = std::net::TcpStream::connect(("127.0.0.1", app.port)).unwrap();
    socket.write_all(b"POST /v1/links HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1048577\r\n\r\n").unwrap();
    let mut status = [0; 12];
    socket.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[test]
fn stats_cover_the_range_asked_for() {
    let app = App::start();
    let creator = app.creator();
    let code = creator.shorten(URL);
    app.visit(&code);
    assert_eq!(creator.stats_at(&code, 1)["days"].as_array().unwrap().last().unwrap()["clicks"], 1);
    let past = creator.get(&format!("/v1/links/{code}/stats?from=2024-02-28&to=2024-03-01"));
    assert_eq!(
        (&past["clicks"], &past["days"][1]),
        (&json!(0), &json!({"day": "2024-02-29", "clicks": 0, "unsorted": 0, "bots": 0}))
    );
    for range in ["from=soon", "from=2024-03-01&to=2024-02-01", "from=0001-01-01", "to=9999-12-31"] {
        creator.call("GET", &format!("/v1/links/{code}/stats?{range}"), json!(null)).expect(422);
    }
}

#[test]
fn the_openapi_document_needs_no_key_and_refers_only_to_what_it_defines() {
    let app = App::start();
    let document = app.anonymous().get("/v1/openapi.json");
    let text = document.to_string();
    let targets: Vec<&str> = text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(targets.len() > 10);
    targets.iter().for_each(|target| assert!(document.pointer(target).is_some(), "{target}"));
}
