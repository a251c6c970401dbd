//! Searching a workspace that is large enough for the text index.

use serde_json::json;

use crate::support::{App, User, eventually};

const LINKS: usize = 7100;

fn found(owner: &User, words: &str) -> Vec<String> {
    let mut codes = owner.codes(&format!("/v1/links?limit=100&q={}", words.replace(' ', "+")));
    codes.sort();
    codes
}

fn caught_up(app: &App) {
    let behind = "SELECT (SELECT COUNT(*) FROM search_queue)
        + (SELECT COUNT(*) / 5001 FROM listings WHERE link_id > (SELECT COALESCE(MAX(link_id), -1) FROM search_mark))";
    eventually("the index has caught up", || app.number(behind) == 0);
}

/// Whether the index itself knows of these three letters.
fn is_indexed(app: &App, letters: &str) -> bool {
    let test = if app.database().starts_with("sqlite") {
        format!("search_index MATCH '\"{letters}\"'")
    } else {
        format!("search LIKE '%{letters}%'")
    };
    app.number(&format!("SELECT COUNT(*) FROM search_index WHERE {test}")) > 0
}

#[test]
fn the_index_finds_what_reading_finds_and_forgets_what_is_erased() {
    let mut app = App::start();
    let (owner, other) = (app.creator(), app.user("other", "creator"));
    owner.create(json!({"long_url": "https://example.com/ǯǯǯ", "alias": "old-one", "title": "Größe \"50%\" a_b"}));
    owner.create(json!({"long_url": "https://bücher.example/", "alias": "old-two", "tags": ["Quarterly"]}));
    // Its last tag ends the text that is indexed.
    owner.create(json!({"long_url": "https://example.com/~x", "alias": "old-three", "tags": ["春季促销"]}));
    other.create(json!({"long_url": "https://bücher.example/", "alias": "not-theirs"}));
    app.stop();
    app.import(&owner, "alias,url", (0..LINKS).map(|n| format!("item-{n},https://example.com/shop/{n}/")));
    let check = |owner: &User| {
        for (words, codes) in [
            ("GR%C3%96%C3%9FE", &["old-one"][..]),
            ("%2250%25%22 a_b", &["old-one"]),
            ("axb", &[]),
            ("%E6%98%A5%E5%AD%A3", &["old-three"]),
            ("%E4%BF%83%E9%94%80", &["old-three"]),
            ("example %E9%94%80", &["old-three"]),
            ("%E5%AD%A3%E4%BF%83%E9%94%80", &["old-three"]),
            ("%E9%94%80%E4%BF%83", &[]),
            ("~", &["old-three"]),
            ("_b %C3%96", &["old-one"]),
            ("rl", &["old-two"]),
            ("b%C3%BCcher.example", &["old-two"]),
            ("quarter", &["old-two"]),
            ("shop /17/", &["item-17"]),
            ("shop/7099/", &["item-7099"]),
            ("quarter shop", &[]),
            ("OR NEAR(* ^:", &[]),
        ] {
            assert_eq!(found(owner, words), codes, "{words}");
        }
        let first = owner.get("/v1/links?limit=100&q=shop/12");
        let rest = found(owner, &format!("shop/12&cursor={}", first["next_cursor"].as_str().unwrap()));
        assert_eq!([first["items"].as_array().unwrap().len(), rest.len()], [100, 11]);
        let counted = owner.send("GET", "/rest/v3/short-urls?searchTerm=shop/12", &[("x-api-key", &owner.key)], None);
        assert_eq!(counted.json()["shortUrls"]["pagination"]["totalItems"], 111);
    };
    app.serve();
    check(&owner);
    caught_up(&app);
    assert!(is_indexed(&app, "ǯǯǯ"));
    check(&owner);

    owner.patch("item-3", json!({"long_url": "https://example.com/zebra"})).expect(200);
    assert!(is_indexed(&app, "/9/"));
    ["old-one", "item-9"].iter().for_each(|code| drop(owner.delete(code).expect(204)));
    for _ in 0..2 {
        assert_eq!([found(&owner, "zebra").len(), found(&owner, "shop/3/").len()], [1, 0]);
        caught_up(&app);
    }
    assert!(is_indexed(&app, "zeb") && !is_indexed(&app, "ǯǯǯ") && !is_indexed(&app, "/9/"));
    if app.database().starts_with("sqlite") {
        app.cli(&["backup", "copy.db"]);
        let copy = std::fs::read(app.path("copy.db")).unwrap();
        assert!(!copy.windows(4).any(|bytes| bytes == "ǯǯ".as_bytes()));
    }
}

#[test]
fn a_link_that_comes_late_with_an_early_id_is_found() {
    let app = App::start();
    let owner = app.creator();
    // The server has its block of ids before the import takes later ones.
    owner.shorten("https://example.com/first");
    app.import(&owner, "url,created", (0..LINKS).map(|n| format!("https://example.com/shop/{n},2026-01-01")));
    caught_up(&app);
    let late = owner.shorten("https://example.com/quagga");
    assert_eq!(found(&owner, "quagga"), [late.as_str()]);
    caught_up(&app);
    assert!(is_indexed(&app, "qua"));
    assert_eq!(found(&owner, "quagga"), [late]);
}

#[test]
fn a_workspace_beside_a_larger_one_finds_its_own_links_whether_the_word_is_common_there_or_not() {
    let mut app = App::start();
    let (owner, other) = (app.creator(), app.user("other", "creator"));
    owner.create(json!({"long_url": "https://example.com/autumn~sale", "alias": "old-one", "title": "Quagga"}));
    app.stop();
    app.import(&owner, "url", (0..5100).map(|n| format!("https://example.com/{n}")));
    app.import(&other, "url", (0..15_100).map(|n| format!("https://example.com/autumn~{n}")));
    app.serve();
    for _ in 0..2 {
        for word in ["autumn", "n~", "quagga"] {
            assert_eq!(found(&owner, word), ["old-one"], "{word}");
        }
        caught_up(&app);
    }
}
