//! Every endpoint here is on loopback.

use std::sync::{Arc, Mutex};

use axum::response::Redirect;
use serde_json::{Value, json};

use crate::support::{App, Mock, URL, User, eventually};

const ALL: [&str; 5] = ["link.created", "link.updated", "link.deleted", "link.moderated", "link.broken"];

fn start() -> (App, User, Mock) {
    let app = App::with(&[("outbound_allow", "127.0.0.1"), ("short_url", "http://short.test")]);
    let creator = app.creator();
    (app, creator, Mock::start())
}

/// Returns its path in the API.
fn add(user: &User, url: &str, events: &[&str]) -> String {
    user.call("POST", "/v1/webhooks", json!({"url": url, "events": events})).expect(201).location().to_owned()
}

fn bodies(endpoint: &Mock) -> Vec<Value> {
    endpoint.received().iter().map(|request| serde_json::from_slice(&request.body).unwrap()).collect()
}

#[track_caller]
fn types_at(endpoint: &Mock, count: usize) -> Vec<String> {
    eventually("they are delivered", || endpoint.received().len() >= count);
    bodies(endpoint).iter().map(|body| body["type"].as_str().unwrap().to_owned()).collect()
}

fn latest(user: &User, webhook: &str) -> Value {
    user.get(&format!("{webhook}/deliveries"))["items"][0].clone()
}

#[test]
fn a_link_s_life_is_told_in_order_to_its_own_workspace() {
    let (app, creator, endpoint) = start();
    add(&creator, &endpoint.url("/"), &ALL);
    let moderator = app.user("moderator", "moderator");
    moderator.shorten(URL);
    let code = creator.shorten("https://gone.invalid/");
    types_at(&endpoint, 1);
    assert_eq!(bodies(&endpoint)[0]["data"], creator.link(&code));
    for _ in 0..2 {
        creator.patch(&code, json!({"title": "Spring"})).expect(200);
        creator.call("POST", &format!("/v1/links/{code}/check"), Value::Null).expect(200);
    }
    moderator.decide(&code, "takedown").expect(200);
    creator.delete(&code).expect(204);
    assert_eq!(
        types_at(&endpoint, 5),
        ["link.created", "link.updated", "link.broken", "link.moderated", "link.deleted"]
    );
    assert_eq!(app.number("SELECT COUNT(*) FROM deliveries WHERE data LIKE '%gone.invalid%'"), 0);
}

#[test]
fn imports_batches_and_moves_are_told_too() {
    let (app, creator, endpoint) = start();
    app.team("team", &[(&creator, "owner")]);
    add(&creator, &endpoint.url("/"), &ALL);
    add(&app.key(&creator, &["--workspace", "team"]), &endpoint.url("/team"), &ALL);
    app.import(&creator, "url,alias", [format!("{URL},imported-link")].into_iter());
    creator.call("POST", "/v1/batch/links", json!({"links": [{"long_url": URL}]})).expect(200);
    creator.patch("imported-link", json!({"workspace": "team"})).expect(200);
    assert_eq!(types_at(&endpoint, 4).iter().filter(|kind| *kind == "link.created").count(), 2);
    assert_eq!(bodies(&endpoint).iter().filter(|body| body["data"]["workspace"] == "team").count(), 2);
    let colleague = app.key(&creator, &["--workspace", "team"]);
    colleague.patch("imported-link", json!({"title": "for the team alone"})).expect(200);
    colleague.delete("imported-link").expect(204);
    assert_eq!(app.number("SELECT COUNT(DISTINCT webhook_id) FROM deliveries WHERE data LIKE '%imported-link%'"), 1);
}

#[test]
fn a_delivery_survives_a_kill_and_keeps_its_id() {
    let (mut app, creator, endpoint) = start();
    endpoint.answer(503, "later\0");
    let webhook = add(&creator, &endpoint.url("/"), &ALL);
    creator.shorten(URL);
    eventually("it is tried", || latest(&creator, &webhook)["reply"] == "later");
    app.kill();
    endpoint.answer(204, "");
    app.serve();
    eventually("it is delivered", || latest(&creator, &webhook)["state"] == "delivered");
    let id = latest(&creator, &webhook)["message_id"].as_str().unwrap().to_owned();
    assert!(endpoint.received().iter().all(|request| request.headers["webhook-id"] == id));
    assert_eq!(creator.get(&webhook)["failing_since"], Value::Null);
}

#[test]
fn an_endpoint_that_hangs_delays_no_other() {
    let ((_app, creator, slow), quick, gate) = (start(), Mock::start(), Arc::new(Mutex::new(())));
    let (shut, waiting) = (gate.lock().unwrap(), gate.clone());
    slow.handle(move |_| drop(waiting.lock()));
    let webhook = add(&creator, &slow.url("/"), &ALL);
    add(&creator, &quick.url("/"), &ALL);
    (0..20).for_each(|_| drop(creator.shorten(URL)));
    types_at(&quick, 20);
    assert_eq!(latest(&creator, &webhook)["attempts"], 0);
    drop(shut);
}

#[test]
fn a_day_of_failures_or_a_410_switches_it_off_with_a_notice() {
    let (app, creator, endpoint) = start();
    endpoint.answer(500, "");
    let webhook = add(&creator, &endpoint.url("/"), &ALL);
    creator.shorten(URL);
    eventually("it fails", || creator.get(&webhook)["failing_since"].is_string());
    app.sql("UPDATE webhooks SET failing_since = 1; UPDATE deliveries SET attempts = 11, due_at = 1");
    eventually("it is off", || creator.get(&webhook)["enabled"] == false);
    assert!(creator.browser().page("/").contains(" switched off"));
    assert_eq!(creator.get("/v1/audit?topic=webhook")["items"][0]["action"], "switched off the webhook to");
    creator.shorten(URL);
    assert_eq!(app.number("SELECT COUNT(*) FROM deliveries"), 1);

    endpoint.answer(410, "");
    creator.call("PATCH", &webhook, json!({"enabled": true})).expect(200);
    eventually("what waited is tried at once", || creator.get(&webhook)["disabled_reason"] == "It answered 410 Gone.");
    assert_eq!(latest(&creator, &webhook)["state"], "failed");
}

#[test]
fn addresses_are_guarded_when_saved_and_when_sent_and_no_redirect_is_followed() {
    let (mut app, creator, endpoint) = start();
    endpoint.handle(|_| Redirect::temporary("/elsewhere"));
    let webhook = add(&creator, &endpoint.url("/"), &ALL);
    let test = || creator.call("POST", &format!("{webhook}/test"), Value::Null).expect(200).json();
    assert_eq!(test()["status"], 307);
    app.stop();
    app.set("outbound_allow", "");
    app.serve();
    assert_eq!(test()["reply"], "its address is not public");
    assert_eq!(endpoint.received().len(), 1);
    for url in [endpoint.url("/"), format!("http://localhost:{}/", endpoint.port), "ftp://a.invalid/".to_owned()] {
        creator.call("POST", "/v1/webhooks", json!({"url": url, "events": ALL})).expect(422);
        creator.call("PATCH", &webhook, json!({"url": url})).expect(422);
    }
}

#[test]
fn clicks_come_in_batches_without_the_visitor_and_are_counted_when_dropped() {
    let (app, creator, endpoint) = start();
    let webhook = add(&creator, &endpoint.url("/"), &["link.clicked"]);
    let (code, other) = (creator.shorten(URL), app.user("other", "creator").shorten(URL));
    for code in [&other, &code, &code] {
        app.visit_with(code, &[("x-forwarded-for", "198.51.100.7"), ("referer", "https://news.example/private")]);
    }
    let clicks = || Vec::from_iter(bodies(&endpoint).iter().flat_map(|body| body["data"].as_array().unwrap().clone()));
    eventually("they arrive", || clicks().len() >= 2);
    let click = clicks().pop().unwrap();
    let expected = json!({"id": click["id"], "code": code, "domain": "short.test", "time": click["time"], "bot": null,
        "country": "unknown", "referrer": "news.example", "device": "desktop", "browser": "Chrome", "system": "Windows",
        "source": "link", "route": "default"});
    assert_eq!((clicks().len(), click), (2, expected));

    let id = webhook.rsplit('/').next().unwrap();
    app.sql(&format!(
        "INSERT INTO deliveries (webhook_id, message_id, event_type, bytes, created_at, due_at, data)
        VALUES ({id}, 'x', 'x', 100000000, 9000000000000, 9000000000000, '')"
    ));
    eventually("the backlog is measured", || app.number("SELECT waiting_bytes FROM webhooks") > 0);
    (0..3).for_each(|_| drop(app.visit(&code)));
    eventually("they are counted as dropped", || creator.get(&webhook)["dropped"] == 3);
}

#[test]
fn a_workspace_has_ten_and_they_go_with_it() {
    let (app, creator, endpoint) = start();
    app.team("team", &[(&creator, "owner")]);
    let owner = app.key(&creator, &["--workspace", "team"]);
    (0..10).for_each(|_| drop(add(&owner, &endpoint.url("/"), &ALL)));
    owner.call("POST", "/v1/webhooks", json!({"url": endpoint.url("/"), "events": ALL})).expect(409);
    owner.call("DELETE", "/v1/workspaces/team", Value::Null).expect(204);
    assert_eq!(app.number("SELECT COUNT(*) FROM webhooks"), 0);
}
