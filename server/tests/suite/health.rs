//! Dead destinations. Every site here is on loopback, and `.invalid` is never looked up.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Redirect},
};
use serde_json::{Value, json};

use crate::support::{App, Mock, User, eventually, self_signed};

const SETTINGS: [(&str, &str); 2] = [("short_url", "http://short.test"), ("outbound_allow", "127.0.0.1")];

/// `/404` answers 404, and `/to/URL` redirects.
fn site() -> Mock {
    let site = Mock::start();
    site.handle(|request| match request.uri.split('?').next().unwrap().split_at(4) {
        ("/to/", url) => Redirect::temporary(url).into_response(),
        ("/429", "/wait") => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3600")]).into_response(),
        ("/200", _) => Html("<html><TITLE lang=en>\n Tea &amp; cake </TITLE>").into_response(),
        (status, _) => status[1..].parse::<StatusCode>().unwrap().into_response(),
    });
    site
}

fn check(user: &User, code: &str) -> Value {
    user.call("POST", &format!("/v1/links/{code}/check"), Value::Null).expect(200).json()
}

#[test]
fn a_check_tells_dead_from_shy_and_the_link_goes_on_redirecting() {
    let (app, site) = (App::with(&SETTINGS), site());
    let mut untrusted = App::stopped(&[("tls_cert", "site.crt"), ("tls_key", "site.key")]);
    self_signed(&untrusted.path(""), "site");
    untrusted.serve();
    let (creator, colleague) = (app.creator(), app.user("other", "creator"));
    let mut broken = Vec::new();
    for (url, state, words) in [
        (site.url("/200"), "ok", "200"),
        (site.url("/to//410"), "broken", "410"),
        (site.url("/403"), "unknown", "403"),
        (site.url("/500"), "unknown", "500"),
        (site.url("/to/http://gone.invalid/"), "broken", "no such host"),
        (format!("https://127.0.0.1:{}/", untrusted.port), "broken", "certificate"),
        (site.url("/to/mailto:a@example.com"), "unknown", "not a web page"),
        (site.url("/429/wait"), "unknown", "429"),
        (site.url("/404"), "unknown", "asked not to be fetched"),
    ] {
        let code = creator.shorten(&url);
        let found = check(&creator, &code);
        assert!(found["state"] == state && found["detail"].as_str().unwrap().contains(words), "{url}: {found}");
        broken.extend((state == "broken").then_some(code));
    }
    assert!(site.received().iter().all(|request| request.uri != "/404"));
    broken.reverse();
    assert_eq!(creator.codes("/v1/links?health=broken"), broken);
    assert_eq!(creator.link(&creator.codes("/v1/links?health=ok")[0])["title"], Value::Null);
    assert!(creator.browser().page("/overview").contains("3 links lead nowhere"));
    assert!(!colleague.browser().page("/overview").contains("nowhere"));
    app.visit_on("short.test", &broken[0]).expect(302);

    let mended = creator.patch(&broken[0], json!({"long_url": site.url("/200")})).expect(200).json();
    assert_eq!([&mended["health"], &creator.link(&broken[0])["health"]], [&Value::Null; 2]);
    creator.delete(&broken[1]).expect(204);
    assert_eq!(creator.link(&broken[1])["health"], Value::Null);
    let again = || creator.call("POST", &format!("/v1/links/{}/check", broken[0]), Value::Null).status;
    assert!((0..10).any(|_| again() == 429));
}

#[test]
fn nothing_private_or_single_use_is_fetched() {
    let (site, inner) = (site(), Mock::start());
    let guarded = App::with(&SETTINGS[..1]);
    let creator = guarded.creator();
    assert_eq!(check(&creator, &creator.shorten(&site.url("/404")))["state"], "unknown");

    let app = App::with(&[SETTINGS[0], SETTINGS[1], ("check_destinations", "true")]);
    let creator = app.creator();
    for gate in [json!({"max_clicks": 1}), json!({"password": "open sesame"})] {
        let mut link = json!({"long_url": site.url("/404")});
        link.as_object_mut().unwrap().extend(gate.as_object().unwrap().clone());
        assert_eq!(check(&creator, &creator.create(link))["state"], "unknown");
    }
    let hop = format!("/to/http://[::1]:{}/", inner.port);
    let code = creator.shorten(&site.url(&hop));
    eventually("the schedule has come to the last link", || creator.link(&code)["health"]["state"] == "unknown");
    assert!(creator.link(&code)["health"]["detail"].as_str().unwrap().contains("not public"));
    assert_eq!(site.received().iter().map(|request| &request.uri).collect::<Vec<_>>(), [&hop]);
}

#[test]
fn the_schedule_goes_by_priority_fills_titles_and_needs_two_days() {
    let (mut app, site) = (App::with(&SETTINGS), site());
    let creator = app.creator();
    let [plain, titled, dead, clicked, locked] = [
        json!({"long_url": site.url("/200?plain")}),
        json!({"long_url": site.url("/200?titled"), "title": "Mine"}),
        json!({"long_url": site.url("/200?dead"), "rules": [{"when": {"country": ["SE"]}, "long_url": site.url("/404")}]}),
        json!({"long_url": site.url("/200?clicked")}),
        json!({"long_url": site.url("/200?locked"), "locked": true}),
    ]
    .map(|link| creator.create(link));
    app.visit_on("short.test", &clicked);
    app.stop();
    assert!(site.received().is_empty());
    app.set("check_destinations", "true");
    app.serve();
    eventually("all are checked", || creator.link(&dead)["health"]["state"] == "unknown");
    let asked: Vec<String> = site.received().into_iter().map(|request| request.uri).collect();
    assert_eq!(asked, ["/200?locked", "/200?clicked", "/200?plain", "/200?titled", "/200?dead", "/404"]);
    assert_eq!(
        [&plain, &titled, &locked].map(|code| creator.link(code)["title"].clone()),
        ["Tea & cake", "Mine", "Tea & cake"]
    );

    app.sql("UPDATE link_health SET health_checked_at = health_checked_at - 86400000, failing_since = 20200101 WHERE failing_since IS NOT NULL");
    eventually("the second day's check", || creator.link(&dead)["health"]["state"] == "broken");
    assert_eq!(site.received().len(), 8);
}

#[test]
fn a_host_gets_one_request_at_a_time() {
    let (app, site, open) = (App::with(&SETTINGS), Mock::start(), Arc::new(AtomicUsize::new(0)));
    site.handle(move |_| {
        let is_alone = open.fetch_add(1, SeqCst) == 0;
        std::thread::sleep(std::time::Duration::from_millis(100));
        open.fetch_sub(1, SeqCst);
        if is_alone { StatusCode::OK } else { StatusCode::GONE }
    });
    let creator = app.creator();
    let states = crate::support::at_once(4, |_| check(&creator, &creator.shorten(&site.url("/")))["state"].clone());
    assert_eq!(states, ["ok"; 4]);
}
