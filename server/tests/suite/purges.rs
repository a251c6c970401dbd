//! Telling a cache in front.

use axum::{http::StatusCode, response::IntoResponse};
use serde_json::{Value, json};

use crate::support::{App, Mock, URL, eventually};

fn wait_until_purged(app: &App) {
    let is_through = "SELECT COUNT(*) FROM options WHERE name = 'edge_purged:0' AND value LIKE (SELECT MAX(seq) FROM changes) || ' %'";
    eventually("the purges are through", || app.number(is_through) == 1);
}

#[test]
fn a_purge_that_is_redirected_is_not_done() {
    let cache = Mock::start();
    cache.handle(|request| match request.uri.as_str() {
        "/moved" => StatusCode::OK.into_response(),
        _ => (StatusCode::FOUND, [("location", "/moved")]).into_response(),
    });
    let mut app = App::stopped(&[("edge_purge_url", &cache.url("/"))]);
    // A machine with no certificate authorities.
    app.environment = vec![("SSL_CERT_FILE", "/dev/null".into()), ("SSL_CERT_DIR", "nowhere".into())];
    app.serve();
    eventually("it is a failure", || app.ailment() == "the edge purge is failing");
    assert!(cache.received().iter().all(|request| request.uri == "/"));
    cache.answer(200, "");
    wait_until_purged(&app);
}

#[test]
fn cloudflare_is_sent_each_changed_link_s_tag_and_believed_only_if_it_succeeds() {
    let cloudflare = Mock::start();
    cloudflare.answer(200, json!({"success": false, "errors": [{"code": 1134}]}).to_string());
    let app = App::with(&[
        ("edge_max_age", "3600"),
        ("edge_purge_format", "cloudflare"),
        ("edge_purge_url", &cloudflare.url("/client/v4/zones/z/purge_cache")),
        ("edge_purge_header", "Authorization: Bearer t0ken"),
    ]);
    eventually("it is a failure", || app.ailment() == "the edge purge is failing");
    cloudflare.answer(200, json!({"success": true, "errors": []}).to_string());
    let creator = app.creator();
    let codes = crate::support::at_once(200, |_| creator.shorten(URL));
    wait_until_purged(&app);
    let (tags, before) = (app.visit(&codes[0]).header("cache-tag").to_owned(), cloudflare.received().len());

    let names: Vec<String> = (0..200).map(|n| format!("codes[{n}]")).collect();
    let fields = names.iter().zip(&codes).map(|(name, code)| (name.as_str(), code.as_str()));
    creator.browser().call("update_links", &fields.chain([("what", "disable")]).collect::<Vec<_>>()).expect(200);
    wait_until_purged(&app);
    let mut purged = Vec::new();
    for request in &cloudflare.received()[before..] {
        assert_eq!(request.headers["authorization"], "Bearer t0ken");
        let sent = serde_json::from_slice::<Value>(&request.body).unwrap()["tags"].as_array().unwrap().clone();
        assert!(sent.len() <= 100);
        purged.extend(sent);
    }
    let (everything, own) = tags.split_once(',').unwrap();
    assert_eq!(purged.len(), 200);
    assert!(purged.contains(&json!(own)));
    assert!(!purged.contains(&json!(everything)));
    assert_eq!(app.number("SELECT COUNT(*) FROM changes WHERE is_urgent"), 0);
    app.cli(&["takedown", &codes[0], "--reason", "phishing"]);
    creator.patch(&codes[0], json!({"disabled": false})).expect(200);
    assert_eq!(app.number("SELECT COUNT(*) FROM changes WHERE is_urgent"), 1);
}

#[test]
fn a_cache_s_log_adds_its_hits_and_nothing_else() {
    let app = App::start();
    let creator = app.creator();
    let code = creator.shorten(URL);
    let hit = serde_json::json!({
        "time": jiff::Timestamp::now().as_millisecond(), "status": 302, "cache": "HIT", "method": "GET", "path": format!("/{code}."),
        "key": format!("linkwren,link-{}", app.number("SELECT MIN(link_id) FROM listings")), "address": "192.0.2.77",
        "user_agent": crate::support::BROWSER, "query": "?qr", "referer": null, "more": [],
    });
    let with = |field: &str, value: serde_json::Value| {
        let mut line = hit.clone();
        line[field] = value;
        line.to_string()
    };
    let lines = [
        hit.to_string() + "\r",
        String::new(),
        with("purpose", "prefetch".into()),
        with("cache", "miss".into()),
        with("status", 410.into()),
        with("key", "".into()),
        with("time", jiff::Timestamp::now().as_second().into()),
        with("status", "192.0.2.77".into()),
        with("referer", "a".repeat(70_000).into()),
        hit.to_string(),
    ];
    std::fs::write(app.path("edge.log"), lines.join("\n")).unwrap();
    let log = std::fs::File::open(app.path("edge.log")).unwrap();
    let output = app.command().args(["clicks", "collect"]).stdin(log).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        said.contains("Read 3 cached redirects, 1 that Linkwren answered, 1 of other kinds and 4 bad lines."),
        "{said}"
    );
    assert!(said.contains("line 7: its `time`") && !said.contains("192.0.2.77"), "{said}");
    let stats = creator.stats(&code);
    assert_eq!([&stats["clicks"], &stats["bots"], &stats["sources"][0]["clicks"]], [2, 1, 2]);
    assert!(creator.download("/v1/clicks.csv?source=qr").text().contains(&format!(",{code},")));
}
