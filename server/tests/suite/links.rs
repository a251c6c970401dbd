use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::{App, URL, at_once, eventually};

#[test]
fn a_link_comes_back_as_it_was_given() {
    let app = App::start();
    let creator = app.creator();
    let body = json!({"url": URL, "name": "Spring-Sale", "alias": null, "title": " Spring ", "tags": ["a", "A", "b"],
                      "expires_at": "2100-01-01T02:00:00.123456+02:00"});
    let made = creator.post_link(body).expect(201).json();
    assert_eq!(made["short_url"], format!("http://127.0.0.1:{}/Spring-Sale", app.port));
    assert_eq!(
        [&made["long_url"], &made["title"], &made["status"], &made["expires_at"]],
        [URL, "Spring", "live", "2100-01-01T00:00:00.123Z"]
    );
    assert_eq!(made["tags"], json!(["a", "b"]));
    assert_eq!(creator.link("spring-sale"), made);
}

#[test]
fn a_bad_value_is_refused_by_name_and_makes_nothing() {
    let app = App::with(&[("short_url", "https://s.example")]);
    let creator = app.creator();
    for (field, value) in [
        ("long_url", json!("example.com")),
        ("long_url", json!("http://S.example.:81/abc")),
        ("long_url", json!(7)),
        ("alias", json!("abc1234")),
        ("expires_at", json!("2020-01-01T00:00:00Z")),
        ("expires_at", json!("2100-01-01T00:00:00")),
        ("title", json!("a\u{0}b")),
        ("tags", json!(["a|b"])),
        ("tags", json!("a")),
        ("expire_at", json!("2100-01-01T00:00:00Z")),
    ] {
        let mut body = json!({"long_url": URL});
        body[field] = value;
        assert_eq!(creator.post_link(body).expect(422).json()["field"], field);
    }
    assert!(creator.codes("/v1/links").is_empty());
}

#[test]
fn an_alias_has_one_owner_for_good() {
    let app = App::start();
    let creator = app.creator();
    let race = at_once(16, |n| {
        creator.post_link(json!({"long_url": format!("{URL}{n}"), "alias": (["my-alias", "MY-alias"][n % 2])}))
    });
    let (won, lost): (Vec<_>, Vec<_>) = race.iter().partition(|reply| reply.status == 201);
    assert_eq!(won.len(), 1);
    assert!(lost.iter().all(|reply| reply.status == 409));
    assert_eq!(app.visit("My-Alias").location(), won[0].json()["long_url"]);

    creator.delete("my-alias").expect(204);
    creator.post_link(json!({"long_url": URL, "alias": "my-alias"})).expect(409);
}

#[test]
fn an_idempotency_key_makes_one_link_for_a_day() {
    let app = App::with(&[("create_per_minute", "20")]);
    let (creator, other) = (app.creator(), app.user("other", "creator"));
    let post = |user: &crate::support::User, key: &str, url: &str| {
        user.send("POST", "/v1/links", &[("idempotency-key", key)], Some(json!({"long_url": url}).to_string().into()))
    };
    let codes = at_once(12, |n| post(&creator, ["k", "\"k\""][n % 2], URL).expect(201).json()["code"].clone());
    assert!(codes.iter().all(|code| *code == codes[0]));
    // More often than the rate limit allows: a repeat is not charged.
    (0..25).for_each(|_| assert_eq!(post(&creator, "k", URL).json()["code"], codes[0]));
    post(&creator, "k", "https://example.com/").expect(422);
    post(&creator, &"k".repeat(256), URL).expect(400);
    assert_ne!(post(&other, "k", URL).json()["code"], codes[0]);

    app.sql("UPDATE idempotency_keys SET expires_at = expires_at - 86300000");
    assert_eq!(post(&creator, "k", URL).json()["code"], codes[0]);
    app.sql("UPDATE idempotency_keys SET expires_at = expires_at - 100000");
    assert_ne!(post(&creator, "k", URL).expect(201).json()["code"], codes[0]);
}

#[test]
fn the_creation_limit_is_shared_by_the_api_and_the_dashboard() {
    let app = App::with(&[("create_per_minute", "2")]);
    let creator = app.creator();
    let browser = creator.browser();
    creator.post_link(json!({"long_url": "not a url"})).expect(422);
    creator.shorten(URL);
    browser.submit("/", "create_link", &[("draft[long_url]", URL)]).expect(303);
    assert!(creator.post_link(json!({"long_url": URL})).expect(429).header("retry-after").parse::<u64>().unwrap() > 0);
    assert!(
        browser.submit("/", "create_link", &[("draft[long_url]", URL)]).expect(429).text().contains("2 links a minute")
    );
    app.user("other", "creator").shorten(URL);
}

#[test]
fn each_edit_holds_from_the_next_click() {
    let app = App::start();
    let creator = app.creator();
    let code = creator.shorten(URL);
    for (patch, answer) in [
        (json!({}), URL),
        (json!({"disabled": true}), ""),
        (json!({"long_url": "https://example.com/new"}), ""),
        (json!({"disabled": false}), "https://example.com/new"),
        (json!({"long_url": URL}), URL),
    ] {
        creator.patch(&code, patch).expect(200);
        assert_eq!([app.visit(&code).location(), app.visit(&format!("{code}.")).location()], [answer; 2]);
    }
    assert_eq!(app.number(&format!("SELECT COUNT(*) FROM whole_links WHERE destination = '{URL}'")), 1);
}

#[test]
fn an_expired_link_can_be_given_more_time() {
    let app = App::start();
    let creator = app.creator();
    let code = creator.create(json!({"long_url": URL, "expires_at": Timestamp::now() + SignedDuration::from_secs(3)}));
    eventually("it expires", || app.visit(&code).text().contains("has expired"));
    let link = creator.link(&code);
    assert_eq!(link["status"], "expired");
    creator.patch(&code, json!({"title": "Over", "expires_at": link["expires_at"]})).expect(200);
    creator.patch(&code, json!({"expires_at": null})).expect(200);
    assert_eq!(app.visit(&code).location(), URL);
}

#[test]
fn deletion_erases_every_destination_that_the_link_had() {
    let mut app = App::start();
    let creator = app.creator();
    let code = creator.shorten("https://erase-me.example/1");
    creator.patch(&code, json!({"long_url": "https://erase-me.example/2"})).expect(200);
    creator.delete(&code).expect(204);
    creator.delete(&code).expect(204);
    creator.patch(&code, json!({"disabled": false})).expect(409);
    assert!(app.visit(&code).expect(410).text().contains("deleted"));
    assert_eq!((&creator.link(&code)["status"], &creator.link(&code)["long_url"]), (&json!("deleted"), &json!(null)));
    for (table, column) in
        [("links", "destination"), ("link_state", "replacement"), ("listings", "search"), ("link_history", "old_value")]
    {
        assert_eq!(app.number(&format!("SELECT COUNT(*) FROM {table} WHERE {column} LIKE '%erase-me%'")), 0, "{table}");
    }
    app.stop();
    let file = std::fs::read(app.path("data/linkwren.db")).unwrap_or_default();
    assert!(!file.windows(8).any(|bytes| bytes == b"erase-me"));
}

#[test]
fn a_takedown_holds_on_every_node_and_the_owner_cannot_lift_it() {
    let app = App::start();
    let edge = app.peer(&[("roles", "redirect")]);
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    for by_command in [false, true] {
        let code = creator.shorten(URL);
        assert_eq!([app.visit(&code).status, edge.visit(&code).status], [302; 2]);
        if by_command {
            app.cli(&["takedown", &code, "--reason", "phishing"]);
        } else {
            moderator.decide(&code, "takedown").expect(200);
        }
        let page = edge.visit(&code).expect(410).text();
        assert!(page.contains("taken down"));
        assert!(!page.contains("shop.example.com"));
        creator.patch(&code, json!({"disabled": false, "long_url": "https://example.com/"})).expect(200);
        assert_eq!(app.visit(&code).status, 410);
        moderator.decide(&code, "reinstate").expect(200);
        assert_eq!(edge.visit(&code).location(), "https://example.com/");
    }
}
