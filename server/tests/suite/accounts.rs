use serde_json::json;

use crate::support::{App, PASSWORD, at_once, eventually};

#[test]
fn the_set_up_link_makes_one_admin() {
    let mut app = App::start();
    let log = app.log();
    let token = log.split("/setup?token=").nth(1).unwrap().split_whitespace().next().unwrap();
    let redeem = |token: &str, n: usize, password: &str| {
        app.browser()
            .call("redeem", &[("token", token), ("email", &format!("admin{n}@example.com")), ("password", password)])
            .status
    };
    assert_eq!([redeem("guess", 0, PASSWORD), redeem(token, 0, "short")], [404, 422]);
    let mut race = at_once(3, |n| redeem(token, n, PASSWORD));
    race.sort();
    assert_eq!(race, [200, 404, 404]);
    assert!(app.cli(&["user", "list"]).ends_with("\tadmin\tactive\n"));
    app.stop();
    app.serve();
    assert!(!app.log().contains("/setup"));
}

#[test]
fn signing_in_gives_a_new_guarded_cookie() {
    for (dashboard, secure) in [("http://localhost", false), ("https://localhost", true)] {
        let app = App::with(&[("dashboard_url", dashboard)]);
        let creator = app.creator();
        let browser = creator.browser();
        let first = browser.cookie.lock().unwrap().clone();
        let reply = browser.sign_in("CREATOR@example.com ", PASSWORD).expect(303);
        assert!(reply.headers.get_all("set-cookie").iter().count() > 1);
        let cookie = reply.header("set-cookie");
        assert!(cookie.starts_with(if secure { "__Host-linkwren=" } else { "linkwren=" }), "{cookie}");
        assert!(cookie.contains("HttpOnly"), "{cookie}");
        assert!(cookie.contains("SameSite=Lax"), "{cookie}");
        assert_eq!(cookie.contains("Secure"), secure, "{cookie}");
        assert!(browser.is_signed_in());
        assert_eq!(app.request("GET", "localhost", "/account", &[("cookie", &first)]).status, 303);

        let second = browser.cookie.lock().unwrap().clone();
        browser.submit("/", "sign_out", &[]).expect(303);
        assert_eq!(app.request("GET", "localhost", "/account", &[("cookie", &second)]).status, 303);
    }
}

#[test]
fn guessing_is_throttled_by_account_and_by_address_and_reveals_nothing() {
    let app = App::start();
    let creator = app.creator();
    let guess = |browser: &crate::support::Browser, email: &str| {
        browser.call("sign_in", &[("email", email), ("password", "wrong")])
    };
    assert_eq!(
        guess(&app.browser(), &creator.email).expect(401).text(),
        guess(&app.browser(), "nobody@example.com").text()
    );
    for email in [creator.email.as_str(), "nobody@example.com"] {
        assert!((0..15).any(|_| guess(&app.browser(), email).status == 429));
    }
    let one_address = app.browser();
    assert!((0..90).any(|n| guess(&one_address, &format!("{n}@example.com")).status == 429));
    assert!(app.user("other", "creator").browser().is_signed_in());
}

#[test]
fn an_expired_session_returns_to_its_page_and_is_swept() {
    let mut app = App::start();
    let creator = app.creator();
    let browser = creator.browser();
    app.sql("UPDATE sessions SET expires_at = 1");
    assert_eq!(browser.get("/overview?range=7").location(), "/login?next=%2Foverview%3Frange%3D7");
    assert_eq!(
        browser.submit("/keys", "create_key", &[("current", PASSWORD), ("name", "x")]).location(),
        "/login?next=%2Fkeys&ended=true"
    );
    let back =
        browser.submit("/login", "sign_in", &[("email", &creator.email), ("password", PASSWORD), ("next", "/keys")]);
    assert_eq!(back.location(), "/keys");
    app.stop();
    app.serve();
    eventually("only the live session is left", || app.number("SELECT COUNT(*) FROM sessions") == 1);
}

#[test]
fn a_new_password_ends_the_other_sessions() {
    let app = App::start();
    let creator = app.creator();
    let (here, there) = (creator.browser(), creator.browser());
    let change = |current: &str| {
        here.submit("/account", "change_password", &[("current", current), ("password", "a new password")])
    };
    assert!(!change("not my password").expect(422).text().contains("a new password"));
    change(PASSWORD).expect(303);
    assert_eq!([here.is_signed_in(), there.is_signed_in()], [true, false]);
    there.sign_in(&creator.email, PASSWORD).expect(401);
    there.sign_in(&creator.email, "a new password").expect(303);

    app.cli(&["user", "reset-password", &creator.email, "--password-stdin"]);
    assert!(!here.is_signed_in());
    assert!(creator.browser().is_signed_in());
}

#[test]
fn a_key_is_shown_once_and_stops_when_revoked() {
    let app = App::start();
    let mut creator = app.creator();
    let browser = creator.browser();
    creator.key = browser.secret("create_key", &[("current", PASSWORD), ("name", "Newsletter")]);
    assert!(!browser.page("/keys").contains(&creator.key));
    creator.get("/v1/links");
    eventually("its use is noted", || browser.page("/keys").contains("last used"));
    browser.call("revoke_key", &[("id", &app.number("SELECT MAX(id) FROM api_keys").to_string())]).expect(200);
    creator.call("GET", "/v1/links", json!(null)).expect(401);
}

#[test]
fn a_post_from_another_site_is_refused() {
    let app = App::start();
    let browser = app.creator().browser();
    let own = format!("http://localhost:{}", app.port);
    for (header, status) in [
        (("sec-fetch-site", "cross-site"), 403),
        (("sec-fetch-site", "same-site"), 403),
        (("origin", "https://other.example"), 403),
        (("origin", "http://localhost:1"), 403),
        (("origin", "null"), 403),
        (("origin", own.as_str()), 200),
    ] {
        for path in ["/keys", "/fn/create_key"] {
            browser
                .send("POST", path, &[header], Some(b"_action=create_key&name=x&current=plum-orbit-canoe-71".to_vec()))
                .expect(status);
        }
    }
}

#[test]
fn people_end_their_own_sessions_and_no_others() {
    let app = App::start();
    let (creator, other) = (app.creator(), app.user("other", "creator").browser());
    let [here, one, two] = [(); 3].map(|()| creator.browser());
    let page = here.page("/account");
    assert_eq!([page.matches(">Chrome on Windows<").count(), page.matches("::/48").count()], [3, 3]);
    let newest = &page.split("name=\"handle\" value=\"").nth(1).unwrap()[..43];
    assert!(other.call("end_sessions", &[("handle", newest)]).text().contains("had ended already"));
    here.call("end_sessions", &[("handle", newest)]).expect(200);
    assert_eq!([one.is_signed_in(), two.is_signed_in()], [true, false]);
    assert!(here.call("end_sessions", &[]).text().contains("Ended 1 session."));
    assert_eq!([&here, &one, &other].map(|browser| browser.is_signed_in()), [true, false, true]);
}

#[test]
fn without_passwords_only_a_link_from_the_command_line_gets_past_a_provider_that_is_down() {
    let mut app = App::start();
    let admin = app.user("admin", "admin");
    let (before, code) = (admin.browser(), admin.shorten(crate::support::URL));
    let links = [
        before.secret("issue_reset_link", &[("email", &admin.email)]),
        before.secret("invite", &[("email", "a@example.com"), ("role", "admin")]),
    ];
    app.stop();
    let provider = crate::support::Mock::start();
    provider.answer(503, "");
    for (name, value) in
        [("oidc_issuer", &*provider.url("")), ("oidc_client_id", "linkwren"), ("password_sign_in", "false")]
    {
        app.set(name, value);
    }
    app.serve();
    app.visit(&code).expect(302);
    assert!(provider.received().is_empty());
    let browser = app.browser();
    assert!(!before.is_signed_in() && !browser.page("/login").contains("type=\"password\""));
    browser.sign_in(&admin.email, PASSWORD).expect(403);
    links
        .iter()
        .for_each(|token| drop(browser.call("redeem", &[("token", token), ("password", PASSWORD)]).expect(403)));
    assert!(browser.get("/auth/oidc/start").expect(503).text().contains("cannot be reached"));
    assert!(app.log().contains("step=\"discovery\""));

    let link = app.cli(&["user", "sign-in-link", &admin.email]);
    browser.call("redeem", &[("token", link.trim().rsplit('=').next().unwrap())]).expect(200);
    assert!(browser.call("test_oidc", &[]).expect(409).text().contains("“discovery”"));
    browser.secret("create_key", &[("name", "x")]);
    let began = String::from_utf8(
        app.bytes(&format!("SELECT {} FROM sessions ORDER BY expires_at LIMIT 1", text_as_bytes(&app, "data"))),
    )
    .unwrap();
    let since =
        serde_json::from_str::<serde_json::Value>(&began).unwrap()["account"]["since"].as_str().unwrap().to_owned();
    let earlier = |hours: i64| (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours)).to_string();
    let (hour, day) = (earlier(1), earlier(24));
    app.sql(&format!("UPDATE sessions SET data = REPLACE(data, '{since}', '{hour}')"));
    browser.call("create_key", &[("name", "x")]).expect(403);
    app.sql(&format!("UPDATE sessions SET data = REPLACE(data, '{hour}', '{day}')"));
    assert!(!browser.is_signed_in());
}

fn text_as_bytes(app: &App, column: &str) -> String {
    format!("CAST({column} AS {})", if app.database().starts_with("sqlite") { "BLOB" } else { "BYTEA" })
}
