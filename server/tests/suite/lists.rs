use serde_json::json;

use crate::support::{App, URL};

#[test]
fn pages_neither_skip_nor_repeat_while_links_are_added() {
    let app = App::start();
    let creator = app.creator();
    let mut made: Vec<String> = (0..7).map(|_| creator.shorten(URL)).collect();
    let (mut seen, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page = creator.get(&format!("/v1/links?limit=3&cursor={after}"));
        seen.extend(page["items"].as_array().unwrap().iter().map(|link| link["code"].as_str().unwrap().to_owned()));
        cursor = page["next_cursor"].as_str().map(str::to_owned);
        creator.shorten(URL);
    }
    made.reverse();
    assert_eq!(seen, made);
    for query in
        ["cursor=nonsense", "limit=0", "limit=x", "status=happy", "q=%00", "tag=%00", "sort=clicks&cursor=newest.1.1"]
    {
        creator.call("GET", &format!("/v1/links?{query}"), json!(null)).expect(422);
    }
}

#[test]
fn search_filters_and_order_agree_on_both_databases() {
    let app = App::start();
    let creator = app.creator();
    app.user("other", "creator").create(json!({"long_url": URL, "title": "Größe", "tags": ["print"]}));
    creator.create(
        json!({"long_url": "https://a.example/Straße", "alias": "link-a", "title": "GRÖßE 100%", "tags": ["Print"]}),
    );
    creator.create(json!({"long_url": "https://b.example/x_y", "alias": "link-b", "tags": ["print", "web"]}));
    creator.create(json!({"long_url": "https://c.example/xay", "alias": "link-c"}));
    creator.create(json!({"long_url": URL, "alias": "link-d"}));
    creator.patch("link-b", json!({"disabled": true, "tags": ["web"]})).expect(200);
    creator.delete("link-d").expect(204);
    app.visit("link-a");
    creator.stats_at("link-a", 1);

    for (query, expected) in [
        ("", "c b a"),
        ("q=gr%C3%B6%C3%9Fe", "a"),
        ("q=stra%C3%9Fe", "a"),
        ("q=100%25", "a"),
        ("q=x_y", "b"),
        ("q=example+LINK-C", "c"),
        (&format!("q=http://127.0.0.1:{}/link-b", app.port), "b"),
        ("q=%5C'", ""),
        ("tag=PRINT", "a"),
        ("tag=web&status=disabled", "b"),
        ("status=live", "c a"),
        ("status=expired", ""),
        ("status=deleted", "d"),
        ("sort=clicks", "a c b"),
    ] {
        assert_eq!(creator.codes(&format!("/v1/links?{query}")).join(" ").replace("link-", ""), expected, "{query}");
    }
}

#[test]
fn a_bulk_change_is_all_or_nothing() {
    let app = App::start();
    let creator = app.creator();
    let (browser, foreign) = (creator.browser(), app.user("other", "creator").shorten(URL));
    let (one, two) = (creator.shorten(URL), creator.shorten(URL));
    let bulk = |what: &str, second: &str| {
        browser.submit(
            "/",
            "update_links",
            &[("what", what), ("tags", "ads"), ("codes[0]", &one), ("codes[12]", second)],
        )
    };
    bulk("disable", &foreign).expect(404);
    assert_eq!(app.visit(&one).status, 302);
    bulk("tag", &two).expect(303);
    assert_eq!(creator.codes("/v1/links?tag=ads").len(), 2);
    bulk("delete", &two).expect(303);
    assert_eq!([app.visit(&one).status, app.visit(&two).status], [410; 2]);
}
