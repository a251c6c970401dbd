//! Passwords and click limits.

use serde_json::json;

use crate::support::{App, Reply, at_once};

const SECRET: &str = "https://example.com/secret";
const SLACK: [(&str, &str); 1] = [("user-agent", "Slackbot-LinkExpanding 1.0")];

#[track_caller]
fn hides(reply: Reply, status: u16) {
    let reply = reply.expect(status);
    assert!(!reply.text().contains("/secret") && reply.location().is_empty());
    assert_eq!([reply.header("cache-control"), reply.header("set-cookie")], ["no-store", ""]);
}

#[test]
fn a_limit_is_exact_across_nodes_and_a_kill_and_machines_use_none() {
    let mut app = App::start();
    let (owner, peer) = (app.creator(), app.peer(&[("roles", "redirect")]));
    let code = owner.create(json!({"long_url": SECRET, "max_clicks": 25}));
    hides(app.visit_with(&code, &SLACK), 200);
    hides(app.visit_with(&code, &[("sec-purpose", "prefetch")]), 200);
    hides(app.request("HEAD", "127.0.0.1", &format!("/{code}"), &[]), 200);
    hides(app.visit(&format!("{code}+")), 200);
    (0..5).for_each(|_| drop(app.visit(&code).expect(302)));
    app.kill();
    app.serve();
    assert_eq!(owner.link(&code)["clicks_left"], 20);

    let statuses = at_once(12, |n| [(); 5].map(|()| [&app, &peer][n % 2].visit(&code).status)).concat();
    assert_eq!([302, 410].map(|status| statuses.iter().filter(|own| **own == status).count()), [20, 40]);
    [&app, &peer].into_iter().for_each(|node| hides(node.visit_with(&code, &SLACK), 410));
    assert_eq!([owner.codes("/v1/links?status=used_up").len(), owner.codes("/v1/links?status=live").len()], [1, 0]);

    owner.patch(&code, json!({"max_clicks": 26, "fallback_url": "https://example.com/over"})).expect(200);
    assert_eq!(peer.submit(&code, "", &SLACK).expect(303).location(), SECRET);
    assert_eq!(app.visit(&code).expect(302).location(), "https://example.com/over");
    owner.patch(&code, json!({"max_clicks": null})).expect(200);
    assert_eq!(owner.patch(&code, json!({"max_clicks": 3})).json()["clicks_left"], 3);
}

#[test]
fn a_click_that_cannot_be_written_is_not_given() {
    let app = App::start();
    let owner = app.creator();
    let code = owner.create(json!({"long_url": SECRET, "max_clicks": 5}));
    app.visit(&code).expect(302);
    app.sql("ALTER TABLE link_state RENAME COLUMN max_clicks TO gone");
    hides(app.visit(&code), 503);
    app.sql("ALTER TABLE link_state RENAME COLUMN gone TO max_clicks");
    assert_eq!(owner.link(&code)["clicks_left"], 4);
}

#[test]
fn a_password_is_asked_for_and_guessing_stops_only_the_guesser() {
    let app = App::start();
    let owner = app.creator();
    let link = json!({"long_url": SECRET, "password": "tülip &+", "max_clicks": 50, "forward_query": true});
    let (code, other) = (owner.create(link.clone()), owner.create(link));
    let (right, guesser) = ("password=t%C3%BClip+%26%2B", [("x-forwarded-for", "192.0.2.1")]);
    hides(app.visit(&code), 200);
    hides(app.visit(&format!("{code}+")), 200);
    hides(app.submit(&code, "", &[]), 403);
    hides(app.submit(&code, &"a".repeat(5000), &[]), 413);
    assert_eq!(app.submit(&format!("{code}?a=1"), right, &[]).expect(303).location(), format!("{SECRET}?a=1"));
    assert_eq!(owner.link(&code)["clicks_left"], 49);
    assert!(!owner.link(&code).to_string().contains("argon") && owner.link(&code)["has_password"] == true);

    let guesses: Vec<u16> = (0..20).map(|_| app.submit(&code, "password=no", &guesser).status).collect();
    assert!(guesses.starts_with(&[403; 10]) && guesses.contains(&429));
    app.submit(&code, right, &[("x-forwarded-for", "192.0.2.2")]).expect(303);
    app.submit(&other, right, &guesser).expect(303);

    owner.patch(&code, json!({"password": null, "max_clicks": null})).expect(200);
    app.visit(&code).expect(302);
    app.submit(&code, right, &[]).expect(405);
    assert_eq!(
        app.submit(&format!("{code}?a=1"), right, &[("sec-fetch-site", "same-origin")]).expect(303).location(),
        "?a=1"
    );
}

#[test]
fn a_warning_is_met_on_the_way_and_shows_nothing_before_the_gate() {
    let app = App::start();
    let (owner, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let code = owner.create(json!({"long_url": SECRET, "max_clicks": 2}));
    moderator.decide(&code, "warn").expect(200);
    hides(app.visit(&code), 200);
    assert_eq!(owner.link(&code)["clicks_left"], 2);
    let warning = app.submit(&code, "", &[]).expect(200).text();
    assert!(warning.contains("may be unsafe") && warning.contains(SECRET));
    moderator.decide(&code, "takedown").expect(200);
    hides(app.submit(&code, "", &[]), 410);
}

#[test]
fn a_repeated_request_is_the_same_only_with_the_same_password() {
    let app = App::start();
    let owner = app.creator();
    let post = |password: &str| {
        let body = json!({"long_url": SECRET, "password": password}).to_string();
        owner.send("POST", "/v1/links", &[("idempotency-key", "k")], Some(body.into()))
    };
    assert_eq!(post("one").expect(201).json()["code"], post("one").expect(201).json()["code"]);
    post("two").expect(422);
}
