use serde_json::json;

use crate::support::{App, URL};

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
            assert!(asset.bytes.len() <= 500 << 10);
        }
    }
}
