//! The limits of docs/security.md: each is reached, and then passed by one.

use std::{io::Write, net::TcpStream};

use serde_json::json;

use crate::support::{App, Reply, URL, eventually};

#[track_caller]
fn holds(limit: usize, (status, cause): (u16, &str), send: impl Fn(usize) -> Reply) {
    let at_limit = send(limit);
    assert!(at_limit.status < 400, "{cause}: {}", at_limit.text());
    let past = send(limit + 1).expect(status).text();
    assert!(past.contains(cause), "{past}");
}

#[test]
fn the_sizes_of_a_link() {
    let app = App::start();
    let creator = app.creator();
    let x = |length: usize| "x".repeat(length);
    holds(8192, (422, "limit is 8192"), |n| {
        creator.post_link(json!({"long_url": format!("https://a.example/{}", x(n - 18))}))
    });
    holds(64, (422, "64"), |n| creator.post_link(json!({"long_url": URL, "alias": x(n)})));
    holds(500, (422, "500"), |n| creator.post_link(json!({"long_url": URL, "title": "é".repeat(n)})));
    holds(200, (422, "200"), |n| creator.post_link(json!({"long_url": URL, "tags": [x(n)]})));
    holds(20, (422, "20"), |n| creator.post_link(json!({"long_url": URL, "tags": (1..=n).map(x).collect::<Vec<_>>()})));
    holds(1 << 20, (413, "1 MiB"), |n| {
        let body = json!({"long_url": URL}).to_string();
        creator.send("POST", "/v1/links", &[], Some([body.clone(), " ".repeat(n - body.len())].concat().into()))
    });
}

#[test]
fn the_sizes_of_lists_selections_and_reasons() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    let (code, browser) = (admin.shorten(URL), admin.browser());
    let list = |query: String| admin.send("GET", &format!("/v1/links?{query}"), &[], None);
    holds(10, (422, "10 words"), |n| list(format!("q={}", (0..n).map(|n| format!("w{n}+")).collect::<String>())));
    holds(1000, (422, "000"), |n| list(format!("limit={n}")));
    holds(200, (422, "200 links"), |n| {
        let names: Vec<String> = (0..n).map(|n| format!("codes[{n}]")).collect();
        let codes = names.iter().map(|name| (name.as_str(), code.as_str()));
        browser.call("update_links", &codes.chain([("what", "enable")]).collect::<Vec<_>>())
    });
    holds(2000, (422, "2000 characters"), |n| {
        app.anonymous().call("POST", "/v1/reports", json!({"link": code, "category": "spam", "details": "x".repeat(n)}))
    });
    holds(1000, (422, "1000 characters"), |n| {
        admin.call("POST", &format!("/v1/links/{code}/takedown"), json!({"reason": "x".repeat(n)}))
    });
}

#[test]
fn what_an_account_may_do_only_so_often() {
    let app = App::start();
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let browser = creator.browser();
    let runs_out = |allowed: usize, (status, cause): (u16, &str), send: &dyn Fn() -> Reply| {
        (0..allowed).for_each(|n| assert!(send().status < 400, "{cause}, after {n}"));
        assert!(send().expect(status).text().contains(cause));
    };
    // It has one already.
    runs_out(99, (422, "100 keys"), &|| {
        browser.call("create_key", &[("current", crate::support::PASSWORD), ("name", "A script")])
    });
    runs_out(20, (429, "appeals"), &|| {
        let code = creator.shorten(URL);
        moderator.decide(&code, "takedown").expect(200);
        browser.call("appeal", &[("code", &code), ("details", "It is a menu")])
    });

    // One more is allowed each minute, so a slow run gets a few over 60.
    let mut uploads = (0..70).map(|_| browser.upload("a.example"));
    assert!(uploads.by_ref().take(60).all(|reply| reply.status == 303));
    let refusal = uploads.find(|reply| reply.status == 429).unwrap();
    assert!(refusal.text().contains("Too many uploads"));
}

#[test]
fn uploads_that_arrive_at_once_or_are_kept() {
    let app = App::start();
    let (creator, admin) = (app.creator().browser(), app.user("admin", "admin").browser());
    app.sql(
        "WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
         INSERT INTO uploads (id, account_id, name, bytes, stage, report, created_at, updated_at)
         SELECT CAST(i AS TEXT), (SELECT MAX(id) FROM accounts), 'a.csv', 0, 'previewed', '{}', 4000000000000, 0 FROM n",
    );
    assert!(creator.upload("a.example").expect(503).text().contains("too many uploads"));
    assert_eq!(app.number("SELECT COUNT(*) FROM uploads"), 1000);
    admin.upload("a.example").expect(303);

    let head = format!(
        "POST /import HTTP/1.1\r\nHost: localhost\r\nCookie: {}\r\nContent-Length: 1000\r\n\
         Content-Type: multipart/form-data; boundary=x\r\n\r\n",
        admin.cookie.lock().unwrap()
    );
    let mut stalled = Vec::new();
    eventually("one too many is refused", || {
        stalled.push(TcpStream::connect(("127.0.0.1", app.port)).unwrap());
        stalled.last().unwrap().write_all(head.as_bytes()).unwrap();
        admin.upload("a.example").text().contains("16 uploads")
    });
    assert!(stalled.len() >= 16);
    drop(stalled);
    eventually("there is room again", || admin.upload("a.example").status == 303);
}
