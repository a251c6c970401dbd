//! Figures link by link, a campaign's share link, and single clicks.

use serde_json::{Value, json};

use crate::support::{
    App, URL,
    figures::{IPHONE, click_on, days_ago},
};

#[test]
fn the_table_has_every_link_and_sorts_and_pages() {
    let app = App::start();
    let creator = app.creator();
    let mut codes: Vec<String> = (0..25)
        .map(|n| creator.create(json!({"long_url": URL, "tags": ["spring"], "title": format!("=Poster {n}")})))
        .collect();
    let clicks = codes.iter().enumerate().flat_map(|(n, code)| {
        (0..n).map(move |at| (code.clone(), json!({"country": if n == 2 || at == 0 { "SE" } else { "GB" }})))
    });
    click_on(&app, &days_ago(3), clicks.chain([(creator.shorten(URL), json!({}))]));

    let (mut listed, mut cursor) = (Vec::new(), json!(""));
    while let Some(after) = cursor.as_str() {
        let page = creator.get(&format!("/v1/stats/links?tag=spring&order=asc&limit=10&cursor={after}"));
        listed.extend(
            page["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| json!([row["code"], row["clicks"], row["unique_visitors"]])),
        );
        cursor = page["next_cursor"].clone();
    }
    assert_eq!(listed, codes.iter().enumerate().map(|(n, code)| json!([code, n, n])).collect::<Vec<_>>());
    assert_eq!(creator.codes("/v1/stats/links?country=SE&limit=1"), [codes[2].clone()]);
    creator.call("GET", "/v1/stats/links?cursor=x", Value::Null).expect(422);

    let day = days_ago(3);
    let sheet = creator.download(&format!("/v1/stats/links.csv?tag=spring&country=se&from={day}&to={day}")).text();
    assert_eq!(sheet.lines().count(), 26);
    assert!(
        sheet
            .lines()
            .nth(1)
            .unwrap()
            .ends_with(&format!(",'=Poster 2,{URL},2,,,0,{day},{day},UTC,\"tag=spring; country=SE\"")),
        "{sheet}"
    );

    let top = |query: &str| {
        let page = creator.browser().page(&format!("/overview{query}"));
        let mut shown: Vec<&String> = codes.iter().filter(|code| page.contains(*code)).collect();
        shown.sort_by_key(|code| page.find(*code));
        shown.into_iter().cloned().collect::<Vec<String>>()
    };
    assert_eq!(top("?country=SE")[0], codes[2]);
    let (ten, all) = (top(""), top("?tag=spring"));
    codes.reverse();
    assert_eq!([&ten[..], &all[..]], [&codes[..10], &codes[..]]);
}

#[test]
fn a_campaign_s_share_link_shows_no_destination_and_ends_with_its_maker_s_rights() {
    let app = App::start();
    let (owner, editor, guest) = (app.user("owner", "creator"), app.user("editor", "creator"), app.browser());
    app.team("team", &[(&owner, "owner"), (&editor, "editor")]);
    let key = app.key(&editor, &["--workspace", "team"]);
    let (shared, private) =
        (key.create(json!({"long_url": URL, "tags": ["Spring"], "title": "Poster"})), key.shorten(URL));
    let token = key.share_campaign("SPRING");
    assert_eq!(key.share_campaign("spring"), token);
    for file in ["", "/links.csv"] {
        let text = guest.page(&format!("/shared/{token}{file}?tag=&links=all"));
        assert!(text.contains(&shared) && text.contains("Poster"));
        assert!(![&*private, "shop.example.com", &editor.email].iter().any(|secret| text.contains(secret)), "{text}");
    }
    guest.get(&format!("/shared/{token}/clicks.csv")).expect(404);
    key.call("DELETE", "/v1/stats/share?tag=spring", Value::Null).expect(204);
    guest.get(&format!("/shared/{token}")).expect(404);

    let second = key.share_campaign("spring");
    guest.get(&format!("/shared/{second}")).expect(200);
    owner.browser().within("team").call("set_member", &[("email", &editor.email), ("role", "viewer")]).expect(200);
    guest.get(&format!("/shared/{second}")).expect(404);
    assert!(owner.browser().within("team").page("/overview?tag=spring").contains("Make a share link"));
    owner.browser().within("team").call("set_member", &[("email", &editor.email), ("role", "editor")]).expect(200);
    guest.get(&format!("/shared/{second}")).expect(404);
    assert_ne!(app.key(&owner, &["--workspace", "team"]).share_campaign("spring"), second);
}

#[test]
fn single_clicks_are_exported_once_each_and_without_the_visitor() {
    let app = App::start();
    let (creator, stranger, day) = (app.creator(), app.user("other", "creator"), days_ago(3));
    let (poster, other, foreign) = (creator.shorten(URL), creator.shorten(URL), stranger.shorten(URL));
    let scan = json!({"id": "a-1", "visitor": 987654321, "country": "SE", "source": "qr", "route": "side-2", "user_agent": IPHONE});
    let clicks = [
        (&poster, scan.clone()),
        (&poster, scan),
        (&poster, json!({"user_agent": "curl/8"})),
        (&other, json!({"referrer": "-a.example"})),
        (&foreign, json!({})),
    ];
    click_on(&app, &day, clicks.map(|(code, click)| (code.clone(), click)));

    let rows = |path: &str| {
        creator
            .download(path)
            .text()
            .lines()
            .skip(1)
            .map(|line| line.replace(&format!("{day}T12:00:00Z,"), ""))
            .collect::<Vec<_>>()
    };
    let expected = [
        format!("{poster},127.0.0.1,,SE,direct,mobile,Safari,iOS,qr,side-2"),
        format!("{poster},127.0.0.1,tool,unknown,direct,unknown,unknown,unknown,link,default"),
        format!("{other},127.0.0.1,,unknown,'-a.example,desktop,Chrome,Windows,link,default"),
    ];
    assert_eq!(rows("/v1/clicks.csv"), expected);
    assert_eq!(rows(&format!("/v1/links/{poster}/clicks.csv")), expected[..2]);
    assert_eq!(rows("/v1/clicks.csv?source=qr"), expected[..1]);
    assert_eq!(rows(&format!("/v1/clicks.csv?from={}", days_ago(2))), expected[..0]);
    click_on(&app, &days_ago(5), [(poster.clone(), json!({}))]);
    std::fs::remove_dir_all(app.path(&format!("data/clicks/day={}", days_ago(5)))).unwrap();
    assert_eq!(creator.download("/v1/clicks.csv").header("linkwren-from"), day);
    creator.call("GET", &format!("/v1/clicks.csv?to={}", days_ago(4)), Value::Null).expect(422);
}
