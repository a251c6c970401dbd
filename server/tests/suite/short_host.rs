use serde_json::json;

use crate::support::{App, URL, eventually};

#[test]
fn a_redirect_is_bare_and_forgives_the_sentence_around_it() {
    let app = App::start();
    let code = app.creator().shorten(URL);
    for rest in ["", "/", ").", "%29", "%3E,", "'", "?utm_source=dropped"] {
        let reply = app.visit(&format!("{code}{rest}")).expect(302);
        assert_eq!(
            [reply.location(), reply.header("cache-control"), reply.header("set-cookie"), &reply.text()],
            [URL, "no-store", "", ""]
        );
    }
    assert_eq!(app.request("HEAD", "any.example", &format!("/{code}"), &[]).location(), URL);
    let swapped: String =
        code.chars().map(|c| if c.is_uppercase() { c.to_ascii_lowercase() } else { c.to_ascii_uppercase() }).collect();
    assert!(swapped == code || app.visit(&swapped).status == 404);
    app.request("POST", "127.0.0.1", &format!("/{code}"), &[]).expect(405);
}

#[test]
fn each_host_serves_only_its_own() {
    let app = App::with(&[("api_url", "http://api.example")]);
    let creator = app.creator();
    let key = format!("Bearer {}", creator.key);
    for path in ["zzzzzzz", "login", "%00", "%FF", "a/b", &"a".repeat(500)] {
        assert_eq!(app.visit(path).expect(404).header("cache-control"), "no-store");
    }
    assert!(app.visit("v1/links").expect(404).text().contains("http://api.example/v1/"));
    assert!(app.visit("").expect(200).text().contains(&format!("http://localhost:{}", app.port)));
    let status = |host: &str, path: &str| app.request("GET", host, path, &[("authorization", &key)]).status;
    assert_eq!([status("API.example.", "/v1/links"), status("api.example", "/login")], [200, 404]);
    assert_eq!([status("localhost", "/v1/links"), status("localhost", "/login")], [404, 200]);
    assert_eq!(["localhost", "api.example", "127.0.0.1"].map(|host| status(host, "/health")), [200; 3]);
}

#[test]
fn settings_shape_the_redirect() {
    let app = App::with(&[("redirect_max_age", "90"), ("root_redirect", "https://example.com/")]);
    let creator = app.creator();
    assert_eq!(app.visit(&creator.shorten(URL)).header("cache-control"), "private, max-age=90");
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(80);
    assert_eq!(
        app.visit(&creator.create(json!({"long_url": URL, "expires_at": soon}))).header("cache-control"),
        "no-store"
    );
    assert_eq!(app.visit("").location(), "https://example.com/");
    assert!(app.log().contains("after its takedown"));
}

#[test]
fn a_miss_is_not_remembered() {
    let app = App::start();
    app.visit("coming-soon").expect(404);
    app.creator().create(json!({"long_url": URL, "alias": "coming-soon"}));
    app.visit("coming-soon").expect(302);
}

#[test]
fn without_the_store_known_links_keep_their_answer_and_others_wait() {
    let app = App::start();
    let creator = app.creator();
    let [cached, disabled, uncached] = [(); 3].map(|()| creator.shorten(URL));
    creator.patch(&disabled, json!({"disabled": true})).expect(200);
    let statuses = || [&cached, &disabled].map(|code| app.visit(code).status);
    assert_eq!(statuses(), [302, 410]);

    app.sql("ALTER TABLE links RENAME TO away");
    assert_eq!(statuses(), [302, 410]);
    assert_eq!(app.visit(&uncached).expect(503).header("retry-after"), "5");
    // Only the scanner filter can answer this without the store.
    eventually("a guess is turned away", || ["zzzzzzz", "0000000"].iter().any(|guess| app.visit(guess).status == 404));
    app.sql("ALTER TABLE away RENAME TO links");
    app.visit(&uncached).expect(302);
}

#[test]
fn a_feed_that_was_replaced_clears_the_caches() {
    let app = App::start();
    let code = app.creator().shorten(URL);
    app.visit(&code).expect(302);
    app.sql("UPDATE links SET destination = 'javascript:alert(1)'");
    assert_eq!(app.visit(&code).location(), URL);
    app.sql("UPDATE changes SET nonce = 1");
    eventually("the link is read again, and its scheme checked", || app.visit(&code).status == 410);
}

#[test]
fn redirects_go_on_while_nothing_can_be_written_and_count_once() {
    let mut app = App::start();
    let creator = app.creator();
    let code = creator.shorten(URL);
    app.while_locked(|| {
        (0..30).for_each(|_| drop(app.visit(&code).expect(302)));
        eventually("a write fails", || app.log().contains("clicks are waiting"));
    });
    assert_eq!(creator.stats_at(&code, 30)["clicks"], 30);

    (0..5).for_each(|_| drop(app.visit(&code)));
    app.stop();
    app.serve();
    assert_eq!([&creator.stats(&code)["clicks"], &creator.link(&code)["clicks"]], [35; 2]);
}
