use std::time::Duration;

use axum::http::StatusCode;
use base64::{Engine, prelude::BASE64_STANDARD};
use linkwren_services::digest;
use serde_json::json;

use crate::support::{App, Mock, PASSWORD, URL, User, eventually, moderation::QUEUE};

/// An installation whose one feed is a file, and a function that rewrites the file.
fn with_feed(content: &str) -> (App, impl Fn(&str)) {
    let mut app = App::stopped(&[("threat_feeds", "feed.txt"), ("feed_refresh_secs", "1")]);
    let (draft, path) = (app.path("draft"), app.path("feed.txt"));
    let publish =
        move |content: &str| std::fs::write(&draft, content).and_then(|()| std::fs::rename(&draft, &path)).unwrap();
    publish(content);
    app.serve();
    (app, publish)
}

fn refusal(user: &User, url: &str) -> String {
    user.post_link(json!({"long_url": url})).expect(422).json()["detail"].as_str().unwrap().to_owned()
}

#[test]
fn a_listed_destination_is_refused_with_the_reason_at_creation_and_on_a_change() {
    let (app, _) = with_feed("https://files.example/u/7/login.html\n*.wild.example");
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    assert!(
        refusal(&creator, "http://FILES.example./u/7/%6Cogin.html?x")
            .contains("A threat feed has listed files.example/u/7/login.html")
    );
    let code = creator.shorten("https://files.example/u/8/cv.pdf");
    creator.patch(&code, json!({"long_url": "https://a.wild.example/"})).expect(422);
    assert!(moderator.browser().page("/moderation/audit?q=refused+wild").contains("https://a.wild.example/"));
    assert!(!app.log().contains("No threat feed"));
    assert!(App::stopped(&[("threat_feeds", "missing.txt")]).refusal(&["serve"]).contains("`threat_feeds`"));
}

#[test]
fn with_nothing_configured_the_operator_and_moderators_are_told() {
    let app = App::start();
    assert!(
        [app.log(), app.user("moderator", "moderator").browser().page("/moderation")]
            .iter()
            .all(|text| text.contains("threat_feeds = "))
    );
}

#[test]
fn links_wait_for_a_slow_feed_but_redirects_do_not() {
    let (feed, gate) = (Mock::start(), std::sync::Arc::new(std::sync::Barrier::new(2)));
    let mut app = App::start();
    let creator = app.creator();
    let code = creator.shorten(URL);
    app.stop();
    let opened = gate.clone();
    feed.handle(move |_| (opened.wait(), "bad.example").1);
    app.set("threat_feeds", &feed.url("/"));
    app.serve();
    std::thread::scope(|scope| {
        let attempt = scope.spawn(|| refusal(&creator, "https://bad.example/"));
        app.visit(&code).expect(302);
        gate.wait();
        assert!(attempt.join().unwrap().contains("has listed bad.example"));
    });
}

#[test]
fn a_new_entry_stops_old_links_unless_that_finding_was_cleared() {
    let (mut app, publish) = with_feed("first.example");
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let [cleared, edited, innocent] = ["later.example/a", "later.example/b", "notlater.example"]
        .map(|url| creator.shorten(&format!("https://{url}")));
    app.visit(&cleared).expect(302);
    publish("later.example");
    eventually("both are queued", || moderator.codes(QUEUE).len() == 2 && app.visit(&cleared).status == 410);
    creator.patch(&edited, json!({"long_url": URL})).expect(200);
    assert_eq!([app.visit(&edited).status, app.visit(&innocent).status], [410, 302]);

    moderator.decide(&cleared, "dismiss").expect(200);
    // Listed again while the server is down, along with another.
    app.stop();
    publish("later.example\nnotlater.example");
    app.serve();
    eventually("the whole feed is swept", || app.visit(&innocent).status == 410);
    app.visit(&cleared).expect(302);
    publish("later.example\n*.later.example");
    eventually("another entry is another finding", || app.visit(&cleared).status == 410);
}

#[test]
fn an_entry_that_matches_many_links_is_one_case_undone_in_one_step() {
    let (app, publish) = with_feed("first.example");
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let codes: Vec<String> =
        crate::support::at_once(130, |n| creator.shorten(&format!("https://n{}.popular.example/{n}", n % 3)));
    moderator.decide(&codes[0], "warn").expect(200);
    publish("*.popular.example");
    eventually("all are stopped", || codes.iter().all(|code| app.visit(code).status == 410));
    let queue = moderator.get(QUEUE)["items"].clone();
    assert_eq!((queue.as_array().unwrap().len(), &queue[0]["title"]), (1, &json!("*.popular.example")));

    let (browser, case) = (moderator.browser(), format!("0 {}", queue[0]["subject"].as_str().unwrap()));
    let form = [("cases[0]", case.as_str()), ("decision", "dismiss"), ("confirmed", "true")];
    assert!(browser.secret("decide", &form[..2]).contains("releases 130 links"));
    browser.call("decide", &form).expect(200);
    assert!(codes[1..].iter().all(|code| app.visit(code).status == 302));
    assert!(moderator.codes(QUEUE).is_empty());
    assert_eq!(creator.link(&codes[0])["status"], "warned");
}

#[test]
fn a_rule_stops_pages_of_links_and_tells_of_each_once() {
    let app = App::start();
    let (owner, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let host = |n: usize| if n.is_multiple_of(10) { "good" } else { "bad" };
    app.import(&owner, "alias,url", (0..250).map(|n| format!("item-{n},https://{}.example/{}", host(n), n % 3)));
    moderator.decide("item-1", "takedown").expect(200);
    moderator.call("POST", "/v1/moderation/rules", json!({"pattern": "bad.example", "reason": "Spam"})).expect(201);
    for n in 0..250 {
        app.visit(&format!("item-{n}")).expect(if host(n) == "good" { 302 } else { 410 });
    }
    assert_eq!(app.number("SELECT COUNT(*) FROM findings"), 225);
    assert_eq!(app.number("SELECT COUNT(*) FROM link_history WHERE what = 'taken_down'"), 225);
}

#[test]
fn the_most_specific_rule_wins_and_removing_one_releases_its_links() {
    let (app, _) = with_feed("listed.example");
    let (creator, browser) = (app.creator(), app.user("moderator", "moderator").browser());
    let [stopped, spared] =
        ["a.host.example/bad/1", "a.host.example/good/1"].map(|url| creator.shorten(&format!("https://{url}")));
    let rule = |pattern: &str, allows: &str| {
        browser.call(
            "add_rule",
            &[("pattern", pattern), ("allows", allows), ("reason", "spam run"), ("confirmed", "true")],
        )
    };
    assert!(
        browser
            .secret("add_rule", &[("pattern", "HOST.example"), ("allows", "false"), ("reason", "x")])
            .contains("2 links")
    );
    for (pattern, allows) in
        [("https://a.host.example/good/", "true"), ("host.example", "false"), ("listed.example", "true")]
    {
        rule(pattern, allows).expect(200);
    }
    rule("host.example", "true").expect(409);
    rule("not a domain", "true").expect(422);
    assert_eq!([app.visit(&stopped).status, app.visit(&spared).status], [410, 302]);
    assert!(refusal(&creator, "https://host.example/").contains("spam run"));
    let allowed = creator.shorten("https://listed.example/");

    for pattern in ["host.example", "listed.example"] {
        browser.call("remove_rule", &[("pattern", pattern), ("confirmed", "true")]).expect(200);
    }
    assert_eq!([app.visit(&stopped).status, app.visit(&allowed).status], [302, 410]);
}

#[test]
fn a_suspicious_link_is_queued_and_warned_about_only_for_a_new_self_made_account() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    admin.browser().call("set_sign_up", &[("open", "true")]).expect(200);
    app.browser().call("sign_up", &[("email", "new@example.com"), ("password", PASSWORD)]).expect(200);
    let newcomer = User { key: app.cli(&["key", "add", "new@example.com"]).trim().to_owned(), ..admin.clone() };
    let status = |user: &User, url: &str| app.visit(&user.shorten(url)).status;
    assert_eq!(
        [status(&admin, "http://192.0.2.1/"), status(&newcomer, "https://bit.ly/x"), status(&newcomer, URL)],
        [302, 200, 302]
    );
    app.sql("UPDATE accounts SET created_at = created_at - 604800000");
    assert_eq!(status(&newcomer, "https://paypa1.example/"), 302);
    assert_eq!(admin.codes(QUEUE).len(), 3);
}

#[test]
fn admins_edit_the_alias_words_and_grant_them() {
    let app = App::start();
    let (owner, other, admin) = (app.user("owner", "creator"), app.creator(), app.user("admin", "admin").browser());
    let claim = |user: &User, alias: &str| user.post_link(json!({"long_url": URL, "alias": alias})).status;
    assert_eq!(
        ["paypa1-secure", "dashboard", "scunthorpe-fair", "acme-login"].map(|alias| claim(&other, alias)),
        [422, 422, 201, 201]
    );
    admin.call("list_word", &[("word", "Acme"), ("kind", "brand")]).expect(200);
    admin.call("grant_name", &[("name", "acme"), ("email", &owner.email), ("granted", "true")]).expect(200);
    admin.call("unlist_word", &[("word", "dashboard")]).expect(200);
    assert_eq!(
        [claim(&other, "acme-support"), claim(&owner, "acme-support"), claim(&other, "dashboard")],
        [422, 201, 201]
    );
}

#[test]
fn an_account_that_links_to_very_many_hosts_is_queued() {
    let app = App::with(&[("create_per_minute", "1000")]);
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    (0..49).for_each(|n| drop(creator.shorten(&format!("https://host{n}.example/"))));
    assert!(moderator.codes(QUEUE).is_empty());
    creator.shorten(URL);
    assert_eq!(moderator.get(QUEUE)["items"][0]["title"], creator.email);
}

/// A `hashes:search` reply in protobuf: each expression with the bytes of its detail, and a cache time.
fn hashes_reply(request: &str, listed: &[(&str, &[u8])], seconds: u8) -> Vec<u8> {
    let asked: Vec<String> = url::form_urlencoded::parse(request.split_once('?').unwrap().1.as_bytes())
        .map(|pair| pair.1.into_owned())
        .collect();
    let hits =
        listed.iter().filter(|(expression, _)| asked.contains(&BASE64_STANDARD.encode(&digest(expression)[..4])));
    let hit = |(expression, detail): &(&str, &[u8])| {
        [&[0x0a, 36 + detail.len() as u8, 0x0a, 32], &digest(expression)[..], &[0x12, detail.len() as u8], detail]
            .concat()
    };
    hits.flat_map(hit).chain([0x12, 2, 0x08, seconds]).collect()
}

const PHISHING: &[u8] = &[0x08, 2];
const CANARY: &[u8] = &[0x08, 1, 0x12, 1, 1];

#[test]
fn safe_browsing_is_asked_by_prefix_cached_and_credited() {
    let google = Mock::start();
    google
        .handle(|request| hashes_reply(&request.uri, &[("bad.example/", PHISHING), ("canary.example/", CANARY)], 120));
    let app =
        App::with(&[("safe_browsing_key", "k3y"), ("safe_browsing_url", &google.url("")), ("rescans_per_day", "0")]);
    let creator = app.creator();
    // An answer that comes too late for one creation is cached for the next.
    eventually("it is refused", || creator.post_link(json!({"long_url": "https://www.bad.example/a"})).status == 422);
    let (asked, detail) = (google.received().len(), refusal(&creator, "https://bad.example/other"));
    assert!(detail.contains("suspected"));
    assert!(detail.contains("Advisory provided by Google"));
    assert_eq!(google.received().len(), asked);
    (0..3).for_each(|_| drop(creator.shorten("https://canary.example/")));
    let requests = google.received();
    for request in &requests {
        assert!(request.uri.starts_with("/v5/hashes:search?"));
        assert!(request.uri.contains("key=k3y"));
        assert!(!request.uri.contains("example"));
    }
    assert!(requests[0].headers["user-agent"].to_str().unwrap().starts_with("linkwren/"));
}

#[test]
fn a_link_made_while_google_is_slow_is_checked_later_and_its_warning_lasts_only_while_google_says_so() {
    let google = Mock::start();
    google.handle(|_| (std::thread::sleep(Duration::from_secs(1)), StatusCode::SERVICE_UNAVAILABLE).1);
    let app = App::with(&[("safe_browsing_key", "k3y"), ("safe_browsing_url", &google.url(""))]);
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let code = creator.shorten("https://bad.example/");
    eventually("the failure is logged", || app.log().contains("503"));
    google.handle(|request| hashes_reply(&request.uri, &[("bad.example/", PHISHING)], 0));
    eventually("it is warned about", || app.visit(&code).text().contains("Advisory provided by Google"));
    assert_eq!(moderator.codes(QUEUE), [code.as_str()]);
    assert!(!app.log().contains("k3y"));

    app.sql("UPDATE link_state SET advisory_until = 1");
    eventually("a warning that was not renewed runs out", || app.visit(&code).status == 302);
    google.handle(|request| hashes_reply(&request.uri, &[], 0));
    app.sql("UPDATE link_checks SET due_at = 1");
    eventually("its case closes", || moderator.codes(QUEUE).is_empty());
    moderator.decide(&code, "warn").expect(200);
    assert!(!app.visit(&code).expect(200).text().contains("Google"));
}

#[test]
fn web_risk_is_asked_again_about_clicked_links_first_and_within_the_quota() {
    let google = Mock::start();
    google.answer(200, "{}");
    let mut app = App::start();
    let creator = app.creator();
    let codes: Vec<String> = (0..5).map(|n| creator.shorten(&format!("https://site{n}.example/"))).collect();
    app.visit(&codes[3]);
    creator.stats_at(&codes[3], 1);
    app.stop();
    google.handle(|request| match request.uri.contains("site3") {
        true => {
            json!({"threat": {"threatTypes": ["MALWARE"], "expireTime": "2100-01-01T00:00:00.123456789Z"}}).to_string()
        }
        false => "{}".to_owned(),
    });
    [("web_risk_key", "k3y"), ("web_risk_url", &google.url(""))].iter().for_each(|(name, value)| app.set(name, value));
    app.serve();
    eventually("it is warned about", || app.visit(&codes[3]).text().contains("may contain malware"));
    assert!(google.received()[0].uri.starts_with("/v1/uris:search?threatTypes=MALWARE"));
    assert!(google.received()[0].uri.contains("site3"));
    eventually("the others follow", || app.number("SELECT COUNT(*) FROM link_checks") == 5);

    app.stop();
    app.sql("UPDATE link_checks SET due_at = 1");
    // Two more than were spent, and the renewal of the warning, which is free.
    app.set("rescans_per_day", "7");
    app.serve();
    eventually("the quota is used up", || app.number("SELECT COUNT(*) FROM link_checks WHERE due_at = 1") == 2);
}

#[test]
fn following_redirects_never_reaches_a_private_address() {
    let local = Mock::start();
    let app = App::with(&[("follow_redirects", "true")]);
    app.creator().shorten(&local.url("/"));
    eventually("the link is examined", || app.number("SELECT COUNT(*) FROM link_checks WHERE due_at IS NULL") == 1);
    assert!(local.received().is_empty());
}

#[test]
fn a_link_that_was_screened_by_an_older_feed_is_screened_again() {
    let (app, publish) = with_feed("first.example");
    let behind = app.peer(&[("threat_feeds", app.path("feed.txt").to_str().unwrap()), ("roles", "web")]);
    let creator = app.creator();
    let (early, edited) = (creator.shorten("https://later.example/"), creator.shorten(URL));
    publish("later.example");
    eventually("the feed is swept", || app.visit(&early).status == 410);

    let late = creator.on(&behind).shorten("https://later.example/late");
    creator.on(&behind).patch(&edited, json!({"long_url": "https://later.example/edited"})).expect(200);
    eventually("both are stopped", || [&late, &edited].iter().all(|code| app.visit(code).status == 410));
}

#[test]
fn a_url_that_web_risk_will_not_take_pauses_nothing() {
    let google = Mock::start();
    google.handle(|request| match &request.uri {
        uri if uri.contains("odd.example") => (StatusCode::BAD_REQUEST, json!({"error": {"code": 400}}).to_string()),
        uri if uri.contains("bad.example") => {
            (StatusCode::OK, json!({"threat": {"threatTypes": ["MALWARE"]}}).to_string())
        }
        _ => (StatusCode::OK, "{}".to_owned()),
    });
    let app = App::with(&[("web_risk_key", "k3y"), ("web_risk_url", &google.url(""))]);
    let creator = app.creator();
    creator.shorten("https://odd.example/a|b");
    eventually("it is given up", || app.log().contains("does not take one link's URL"));
    assert!(google.received()[0].uri.contains("a%257Cb"));
    eventually("others are screened", || creator.post_link(json!({"long_url": "https://bad.example/"})).status == 422);
    assert_eq!(app.ailment(), "");

    // As it answers to a bad key.
    google.answer(400, "{}");
    creator.shorten(URL);
    eventually("that is a failure", || app.ailment() == "the google screening is failing");
}
