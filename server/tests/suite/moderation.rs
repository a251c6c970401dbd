use serde_json::{Value, json};

use crate::support::{
    App, Mock, PASSWORD, URL, User, eventually,
    moderation::{QUEUE, decide, report, seen},
};

fn cast() -> (App, User, User) {
    let app = App::start();
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    (app, creator, moderator)
}

#[test]
fn the_preview_and_the_warning_show_the_destination_and_are_not_clicks() {
    let (app, creator, moderator) = cast();
    let code = creator.shorten("https://example.com/a?x=1&y='2'");
    for path in [format!("{code}+"), format!("{code}%2B).")] {
        let page = app.visit(&path).expect(200).text();
        assert!(page.contains("<strong>example.com</strong>"));
        assert!(page.contains("x=1&amp;y"));
        assert!(page.contains(&format!("/report?link={code}")));
    }
    moderator.decide(&code, "warn").expect(200);
    let warning = app.visit(&format!("{code}?continue=1")).expect(200);
    assert!(warning.text().contains("Go back"));
    assert_eq!(warning.header("cache-control"), "no-store");
    assert!(app.visit(&format!("{code}+")).text().contains("under warning"));
    moderator.decide(&code, "takedown").expect(200);
    assert!(!app.visit(&format!("{code}+")).expect(410).text().contains("example.com"));
    moderator.decide(&code, "reinstate").expect(200);
    app.visit(&code).expect(302);
    assert_eq!(creator.stats_at(&code, 1)["clicks"], 1);
}

#[test]
fn the_queue_goes_by_severity_then_reporters_then_traffic_and_reports_stop_nothing() {
    let (app, creator, moderator) = cast();
    let [quiet, busy, popular, grave] = [(); 4].map(|()| creator.shorten(URL));
    for (code, category, from) in [
        (&quiet, "spam", 1),
        (&quiet, "other", 1),
        (&busy, "spam", 1),
        (&popular, "spam", 1),
        (&popular, "spam", 2),
        (&grave, "phishing", 1),
    ] {
        report(&app, &format!("http://127.0.0.1:{}/{code}", app.port), category, &format!("192.0.2.{from}"))
            .expect(202);
    }
    app.visit(&busy).expect(302);
    creator.stats_at(&busy, 1);
    let first = moderator.get(&format!("{QUEUE}?limit=3"));
    assert_eq!(moderator.codes(&format!("{QUEUE}?limit=3")), [grave, popular, busy.clone()]);
    assert_eq!(
        moderator.codes(&format!("{QUEUE}?cursor={}", first["next_cursor"].as_str().unwrap())),
        [quiet.as_str()]
    );
    assert!(moderator.browser().page("/moderation/links").contains(&busy));

    report(&app, "no-such-link", "spam", "192.0.2.3").expect(404);
    report(&app, &quiet, "rude", "192.0.2.3").expect(422);
    assert!((0..25).any(|_| report(&app, &quiet, "spam", "192.0.2.3").status == 429));
}

#[test]
fn a_decision_made_on_a_stale_page_changes_nothing() {
    let (app, creator, moderator) = cast();
    let (one, two) = (moderator.browser(), app.user("second", "moderator").browser());
    let codes = [(); 2].map(|()| creator.shorten(URL));
    let cases = codes.each_ref().map(|code| seen(&app, code));
    decide(&one, &cases[1..], "take_down").expect(200);
    assert!(decide(&two, &cases, "warn").expect(409).text().contains("moderator@example.com took down"));
    assert_eq!(codes.each_ref().map(|code| app.visit(code).status), [302, 410]);
    decide(&two, &codes.each_ref().map(|code| seen(&app, code)), "warn").expect(200);
    assert_eq!(codes.each_ref().map(|code| app.visit(code).status), [200, 200]);
}

#[test]
fn an_owner_reads_the_reason_and_appeals_but_cannot_escape_or_erase_the_case() {
    let (app, creator, moderator) = cast();
    let (owner, desk, code) = (creator.browser(), moderator.browser(), creator.shorten("https://evidence.example/"));
    let appeal = || owner.call("appeal", &[("code", &code), ("details", "It is my own shop")]).status;
    assert_eq!(appeal(), 409);
    decide(&desk, &[seen(&app, &code)], "take_down").expect(200);
    assert!(owner.page("/").contains("Moderation has acted"));
    let page = owner.page(&format!("/links/{code}/settings"));
    assert!(page.contains("against the rules"));
    assert!(!page.contains(&moderator.email));
    assert_eq!([appeal(), appeal()], [200, 409]);
    moderator.decide(&code, "dismiss").expect(200);
    assert!(owner.page(&format!("/links/{code}")).contains("turned down"));
    assert_eq!(app.visit(&code).status, 410);

    moderator.decide(&code, "reinstate").expect(200);
    let before_the_edit = seen(&app, &code);
    creator.patch(&code, json!({"long_url": "https://evidence.example/harmless"})).expect(200);
    decide(&desk, &[before_the_edit], "dismiss").expect(409);
    report(&app, &code, "phishing", "192.0.2.1").expect(202);
    creator.delete(&code).expect(204);
    let case = moderator.get(QUEUE)["items"][0]["subject"].clone();
    let page = desk.page(&format!("/moderation/case?subject={}", case.as_str().unwrap()));
    assert!(page.contains("once led to https://evidence.example/"));
    assert!(page.contains("x-evil"));
    assert!(!page.contains("<x-evil"));
    decide(&desk, &[seen(&app, &code)], "block_domain").expect(200);
    creator.post_link(json!({"long_url": "https://www.evidence.example/"})).expect(422);
}

#[test]
fn suspension_stops_sessions_keys_and_links_and_can_be_undone() {
    let (app, creator, moderator) = cast();
    let (session, desk) = (creator.browser(), moderator.browser());
    let [live, disabled] = [(); 2].map(|()| creator.shorten(URL));
    creator.patch(&disabled, json!({"disabled": true})).expect(200);
    app.visit(&live).expect(302);
    assert!(
        desk.secret("decide", &[("cases[0]", &seen(&app, &live)), ("decision", "suspend")])
            .contains("2 links: creator@example.com")
    );
    report(&app, &disabled, "spam", "192.0.2.1").expect(202);
    decide(&desk, &[seen(&app, &live)], "suspend").expect(200);
    assert!(moderator.codes(QUEUE).is_empty());
    assert_eq!(app.visit(&live).status, 410);
    assert!(!session.is_signed_in());
    creator.call("GET", "/v1/links", Value::Null).expect(401);
    session.sign_in(&creator.email, PASSWORD).expect(403);
    moderator.decide(&live, "reinstate").expect(409);

    let account = app.number("SELECT id FROM accounts WHERE suspended");
    decide(&desk, &[format!("1 account:{account}")], "reinstate").expect(200);
    assert_eq!([&creator.link(&live)["status"], &creator.link(&disabled)["status"]], ["live", "disabled"]);
    app.visit(&live).expect(302);
    assert_eq!(moderator.codes(QUEUE), [disabled]);
    assert!(
        decide(&desk, &[format!("2 account:{account}")], "reinstate").expect(409).text().contains("is not suspended")
    );
    decide(&desk, &[seen(&app, &moderator.shorten(URL))], "suspend").expect(409);
}

#[test]
fn any_link_is_found_by_code_short_url_or_domain() {
    let (app, creator, moderator) = cast();
    let (desk, code, other) = (
        moderator.browser(),
        creator.shorten("https://a.found.example/x"),
        creator.shorten("https://notfound.example/"),
    );
    for typed in [&code, &format!("http://127.0.0.1:{}/{code}", app.port), "FOUND.example", "https://a.found.example/x"]
    {
        let page = desk.page(&format!("/moderation/links?q={typed}"));
        assert!(page.contains(&format!(">{code}<")), "{typed}");
        assert!(!page.contains(&other), "{typed}");
    }
}

#[test]
fn the_audit_log_is_searchable_and_append_only() {
    let (app, creator, moderator) = cast();
    let code = creator.shorten(URL);
    app.cli(&["takedown", &code, "--reason", "Court order"]);
    let desk = moderator.browser();
    assert!(desk.page("/moderation/audit?q=COURT+command").contains(&code));
    assert!(!desk.page("/moderation/audit?q=other").contains(&code));
    for statement in ["DELETE FROM audit", "UPDATE audit SET reason = ''"] {
        assert!(app.try_sql(statement).unwrap_err().contains("append-only"));
    }
}

#[test]
fn the_webhook_announces_each_case_once_it_can() {
    let hook = Mock::start();
    hook.answer(500, "");
    let app = App::with(&[
        ("moderation_webhook", &hook.url("/secret")),
        ("moderation_webhook_secret", &format!("whsec_{}", "A".repeat(32))),
    ]);
    let code = app.creator().shorten(URL);
    report(&app, &code, "malware", "192.0.2.1").expect(202);
    eventually("it is tried", || app.log().contains("webhook failed"));
    hook.answer(302, "");
    eventually("a redirect is no success", || app.log().contains("it answered 302"));
    hook.answer(204, "");
    eventually("it is taken", || app.number("SELECT COUNT(*) FROM deliveries") == 0);
    let tries = hook.received();
    assert!(tries.iter().all(|it| it.headers["webhook-id"] == tries[0].headers["webhook-id"]));
    assert!(tries[0].headers.contains_key("webhook-signature"));
    let body: Value = serde_json::from_slice(&hook.received().pop().unwrap().body).unwrap();
    assert_eq!(body["case"]["code"], code.as_str());
    assert!(body["text"].as_str().unwrap().contains("/moderation/case?"));
    assert!(!app.log().contains("/secret"));
}

#[test]
fn a_hold_is_shown_searched_and_not_released_unasked_and_its_reason_goes_with_it() {
    let mut app = App::stopped(&[("threat_feeds", "feed.txt"), ("feed_refresh_secs", "1")]);
    std::fs::write(app.path("feed.txt"), "first.example").unwrap();
    app.serve();
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let [held, other] = ["https://shop.example/a", "https://other.example/100%25"].map(|url| creator.shorten(url));
    report(&app, &held, "spam", "192.0.2.1").expect(202);
    report(&app, &other, "phishing", "192.0.2.1").expect(202);
    std::fs::write(app.path("feed.txt"), "shop.example").unwrap();
    eventually("it is stopped", || app.visit(&held).status == 410);
    let (desk, page) = (moderator.browser(), creator.browser().page(&format!("/links/{held}/settings")));
    assert!(page.contains("A threat feed has listed shop.example"));
    assert!(!page.contains("feed.txt"));
    creator.browser().call("appeal", &[("code", &held), ("details", "It is my shop")]).expect(200);

    let found = |words: &str| {
        let page = desk.page(&format!("/moderation?q={words}"));
        [&held, &other].map(|code| page.contains(code))
    };
    assert_eq!(["SHOP.example", "appeal", "listed+shop"].map(found), [[true, false]; 3]);
    assert_eq!(["live", "phishing", "%25"].map(found), [[false, true]; 3]);
    assert_eq!(found(&format!("http://127.0.0.1:{}/{held}.", app.port)), [true, false]);
    assert_eq!(found("shop+live"), [false, false]);
    assert!(desk.page(&format!("/moderation?q={}", "a+".repeat(11))).contains("at most 10 words"));
    assert!(desk.page("/moderation").contains("The owner appeals"));

    let says_held = |code: &str| {
        let subject = seen(&app, code).split_once(' ').unwrap().1.to_owned();
        desk.page(&format!("/moderation/case?subject={subject}")).contains("Dismiss releases it")
    };
    assert_eq!([says_held(&held), says_held(&other)], [true, false]);
    let asked = desk.call("decide", &[("cases[0]", &seen(&app, &held)), ("decision", "dismiss")]).text();
    assert!(asked.contains(&format!("This releases 1 link: {held}.")), "{asked}");
    assert_eq!(app.visit(&held).status, 410);

    let rule = [
        ("pattern", "shop.example"),
        ("allows", "true"),
        ("reason", "Ours"),
        ("confirmed", "true"),
        ("release", "true"),
    ];
    desk.call("add_rule", &rule).expect(200);
    let queue = moderator.get(QUEUE);
    let case = queue["items"].as_array().unwrap().iter().find(|case| case["code"] == held).unwrap();
    assert_eq!((&case["summary"], &case["severity"]), (&json!("The owner appeals"), &json!("medium")));
}

#[test]
fn a_rule_for_a_redirector_can_be_added_and_removed() {
    let (app, creator, moderator) = cast();
    let (desk, url) = (moderator.browser(), "https://go.example/url?q=https://evil.example");
    let code = creator.shorten(url);
    desk.call("add_rule", &[("pattern", url), ("allows", "false"), ("reason", "Abuse"), ("confirmed", "true")])
        .expect(200);
    app.visit(&code).expect(410);
    desk.call("remove_rule", &[("pattern", url.trim_start_matches("https://")), ("confirmed", "true")]).expect(200);
    app.visit(&code).expect(302);
}

#[test]
fn a_flood_of_small_edits_is_trimmed_and_buries_no_evidence() {
    let app = App::with(&[("create_per_minute", "0")]);
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let code = creator.shorten("https://hidden.example/");
    for n in 0..60 {
        creator.patch(&code, json!({"long_url": format!("https://a.example/{n}")})).expect(200);
    }
    for n in 0..105 {
        creator.patch(&code, json!({"title": n.to_string(), "tags": [n.to_string()]})).expect(200);
    }
    assert_eq!(app.number("SELECT COUNT(*) FROM link_history"), 60 + 200);
    report(&app, &code, "phishing", "192.0.2.1").expect(202);
    creator.delete(&code).expect(204);
    assert!(moderator.browser().page("/moderation/audit").contains("once led to https://hidden.example/"));
}

#[test]
fn an_imported_link_is_found_by_its_encoded_address_and_shows_its_listing_before_it_is_reinstated() {
    let (app, creator, moderator) = cast();
    let desk = moderator.browser();
    let rule = [("pattern", "bad.example"), ("allows", "false"), ("reason", "Abuse"), ("confirmed", "true")];
    desk.call("add_rule", &rule).expect(200);
    let rows = "code,long_url,status\ncafé,https://good.example/,live\nold-one,https://bad.example/,taken_down\n";
    std::fs::write(app.path("links.csv"), rows).unwrap();
    app.cli(&["import", "links.csv", "--owner", &creator.email]);

    let subject = seen(&app, "old-one").split_once(' ').unwrap().1.to_owned();
    assert!(desk.page(&format!("/moderation/case?subject={subject}")).contains("have blocked bad.example"));

    let address = format!("http://127.0.0.1:{}/caf%C3%A9", app.port);
    let query = address.replace('%', "%25");
    assert!(desk.page(&format!("/moderation/links?q={query}")).contains("good.example"));
    assert_eq!(creator.codes(&format!("/v1/links?q={query}")), ["café"]);
    app.cli(&["takedown", &address, "--reason", "Abuse"]);
    app.visit("caf%C3%A9").expect(410);
}

#[test]
fn a_link_whose_creation_outlasts_its_owner_s_suspension_is_stopped_too() {
    let (app, creator, moderator) = cast();
    let (desk, first) = (moderator.browser(), creator.shorten(URL));
    // SQLite's one writer leaves no gap to widen.
    if app.database().starts_with("postgres") {
        app.sql(
            "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2); RETURN NULL; END';
             CREATE TRIGGER slow AFTER INSERT ON listings FOR EACH ROW EXECUTE FUNCTION dawdle()",
        );
    }
    let is_under_way = || {
        !app.database().starts_with("postgres")
            || app.number(
                "SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()",
            ) > 0
    };
    let late = std::thread::scope(|scope| {
        let creating = scope.spawn(|| creator.try_shorten(URL));
        eventually("it is being written", || creating.is_finished() || is_under_way());
        decide(&desk, &[seen(&app, &first)], "suspend").expect(200);
        creating.join().unwrap()
    });
    for code in late.iter().chain([&first]) {
        app.visit(code).expect(410);
    }
}
