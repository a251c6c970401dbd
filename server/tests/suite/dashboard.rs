use serde_json::json;

use crate::support::{App, Browser, URL, at_once};

#[test]
fn the_form_supplies_a_scheme_and_reads_times_in_the_installation_s_zone() {
    let app = App::with(&[("time_zone", "Asia/Kolkata")]);
    let creator = app.creator();
    let form = [
        ("draft[long_url]", " example.com/a?x=%2f#y "),
        ("draft[alias]", "from-form"),
        ("draft[tags]", "a, b,"),
        ("draft[utm_source]", "a b"),
        ("draft[expiry]", "date"),
        ("draft[expires_at]", "2100-01-01T05:30"),
    ];
    assert_eq!(creator.browser().submit("/", "create_link", &form).location(), "/?created=from-form");
    let link = creator.link("from-form");
    assert_eq!(
        [&link["long_url"], &link["expires_at"]],
        ["https://example.com/a?x=%2f&utm_source=a+b#y", "2100-01-01T00:00:00Z"]
    );
    assert_eq!(link["tags"], json!(["a", "b"]));
}

#[test]
fn a_form_sent_twice_makes_one_link() {
    let app = App::start();
    let creator = app.creator();
    let browser = creator.browser();
    let submit = |url: &str| {
        browser
            .submit("/", "create_link", &[("once", "1"), ("draft[long_url]", url), ("draft[expiry]", "24")])
            .expect(303)
    };
    assert_eq!(submit(URL).location(), submit(URL).location());
    submit("https://example.com/edited");
    assert_eq!(creator.codes("/v1/links").len(), 2);
}

#[test]
fn a_post_that_is_repeated_gets_the_first_answer_and_nobody_else_does() {
    let app = App::start();
    let (creator, other) = (app.creator(), app.user("other", "creator"));
    let (browser, keys_before) = (creator.browser(), app.number("SELECT COUNT(*) FROM api_keys"));
    let post = |browser: &Browser, token: &str| {
        let page = browser
            .submit(
                "/keys",
                "create_key",
                &[("current", crate::support::PASSWORD), ("_once", token), ("name", "Script")],
            )
            .expect(200)
            .text();
        page.split("<code").find_map(|code| Some(code.split_once(">lw_")?.1[..20].to_owned())).unwrap()
    };
    let shown = at_once(4, |_| post(&browser, "1"));
    assert!(shown.iter().all(|key| *key == shown[0]));
    assert_eq!(app.number("SELECT COUNT(*) FROM api_keys"), keys_before + 1);
    assert_ne!(post(&browser, "2"), shown[0]);
    assert_ne!(post(&other.browser(), "1"), shown[0]);
}

#[test]
fn search_finds_what_people_type() {
    let app = App::start();
    let creator = app.creator();
    let tagged = creator.create(json!({"long_url": URL, "tags": ["Frühling"]}));
    let foreign = creator.shorten("https://bücher.example/");
    let found = |words: &str| {
        creator.codes(&format!(
            "/v1/links?q={}",
            url::form_urlencoded::byte_serialize(words.as_bytes()).collect::<String>()
        ))
    };
    assert_eq!(found("FRÜH"), [tagged.as_str()]);
    assert_eq!(found("Bücher.example"), [foreign.as_str()]);
    assert_eq!(found(&format!("{}.", creator.link(&foreign)["short_url"].as_str().unwrap())), [foreign]);

    creator.patch(&tagged, json!({"tags": ["autumn"]})).expect(200);
    assert_eq!([found("früh").len(), found("autumn").len()], [0, 1]);
    let is_in_menu = || creator.browser().page("/").contains("<option value=\"autumn\"");
    assert!(is_in_menu());
    creator.delete(&tagged).expect(204);
    assert!(!is_in_menu());
}

#[test]
fn the_longest_code_has_a_qr_code() {
    let app = App::start();
    let (creator, code) = (app.creator(), "ü".repeat(512));
    app.import(&creator, "code,long_url", [format!("{code},{URL}")].into_iter());
    let path = format!("/v1/links/{}/qr.svg", "%C3%BC".repeat(512));
    assert!(creator.send("GET", &path, &[], None).expect(200).text().contains("<svg"));
}

#[test]
fn people_s_text_stays_text() {
    let app = App::start();
    let creator = app.creator();
    let browser = creator.browser();
    let markup = "\"></textarea></title><x-evil>";
    let code = creator.create(json!({"long_url": URL, "title": markup, "tags": [markup]}));
    creator.patch(&code, json!({"title": format!("{markup}2")})).expect(200);
    let query = url::form_urlencoded::byte_serialize(markup.as_bytes()).collect::<String>();
    let mut pages = [
        "/".to_owned(),
        format!("/?q={query}&url={query}"),
        format!("/overview?tag={query}"),
        format!("/links/{code}/settings"),
    ]
    .map(|path| browser.page(&path))
    .to_vec();
    pages.push(browser.submit("/", "create_link", &[("draft[long_url]", markup)]).expect(422).text());
    for page in pages {
        assert!(page.contains("x-evil"));
        assert!(!page.contains("<x-evil"));
    }
}

#[test]
fn pages_have_a_strict_policy_and_assets_are_small_and_cached() {
    let app = App::start();
    let page = app.browser().get("/login").expect(200);
    let policy = page.header("content-security-policy");
    assert!(policy.starts_with("default-src 'none'"));
    assert!(!policy.contains("unsafe-inline"));
    assert!(policy.contains("frame-ancestors 'none'"));
    assert_ne!(policy, app.browser().get("/login").header("content-security-policy"));

    let html = page.text();
    let assets: Vec<&str> = html.split('"').filter(|part| part.starts_with("/assets/")).collect();
    assert_eq!(assets.iter().any(|path| path.ends_with(".wasm")), !app.log().contains("server-rendered only"));
    assert!(assets.iter().any(|path| path.ends_with(".css")));
    for path in assets {
        for (offer, coding) in [("gzip, br", "br"), ("gzip, br;q=0", "gzip")] {
            let asset = app.request("GET", "localhost", path, &[("accept-encoding", offer)]).expect(200);
            assert_eq!(asset.header("content-encoding"), coding);
            assert!(asset.header("cache-control").contains("immutable"));
            assert!(asset.bytes.len() <= if cfg!(debug_assertions) { 800 } else { 400 } << 10);
        }
    }
}
