use std::io::{Cursor, Read, Write};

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
    assert_eq!((&past["clicks"], &past["days"][1]), (&json!(0), &json!({"day": "2024-02-29", "clicks": 0, "bots": 0})));
    for range in ["from=soon", "from=2024-03-01&to=2024-02-01", "from=0001-01-01", "to=9999-12-31"] {
        creator.call("GET", &format!("/v1/links/{code}/stats?{range}"), json!(null)).expect(422);
    }
}

fn scan(width: usize, dark: impl Fn(usize, usize) -> bool) -> String {
    let mut image = rqrr::PreparedImage::prepare_from_bitmap(width, width, dark);
    image.detect_grids()[0].decode().unwrap().1
}

#[test]
fn both_qr_codes_decode_to_the_short_link() {
    let app = App::start();
    let creator = app.creator();
    let code = creator.shorten(URL);
    let fetch = |file: &str| creator.call("GET", &format!("/v1/links/{code}/{file}"), json!(null));
    let short_url = creator.link(&code)["short_url"].clone();

    let mut decoder = png::Decoder::new(Cursor::new(fetch("qr.png?size=200").expect(200).bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut pixels).unwrap().width as usize;
    assert_eq!(scan(width, |x, y| pixels[y * width + x] == 0), short_url);
    fetch("qr.png?size=100000").expect(422);

    // The path is one square for each dark module: "M{x} {y}h{side}v{side}...".
    let svg = fetch("qr.svg").expect(200).text();
    let path = svg.split(" d=\"").last().unwrap().split('"').next().unwrap();
    let numbers = |square: &str| {
        square.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok()).collect::<Vec<usize>>()
    };
    let squares: Vec<Vec<usize>> = path.split('M').skip(1).map(numbers).collect();
    let side = squares[0][2];
    let corners: std::collections::HashSet<_> =
        squares.iter().map(|square| (square[0] / side, square[1] / side)).collect();
    assert_eq!(scan(400, |x, y| corners.contains(&(x / side, y / side))), short_url);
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
