//! A file that comes again: recognised, mended, as an update, or undone.

use serde_json::json;

use crate::support::{App, URL, User, eventually};

fn import(app: &App, owner: &User, content: &str, flags: &[&str]) -> (bool, String) {
    app.import_file(content, &[&["--owner", &owner.email], flags].concat())
}

#[test]
fn a_file_that_was_imported_is_recognised_however_it_is_saved() {
    let app = App::start();
    let owner = app.creator();
    assert!(import(&app, &owner, "url,title\na.example,Tea\nb.example,\n", &[]).0);
    let resaved = "\u{feff}url;title;\r\n\"a.example\";Tea;\r\nb.example;;\r\n";
    let (all_in, said) = import(&app, &owner, resaved, &[]);
    assert!(
        all_in && said.contains("This file was imported on") && said.contains("0 links added, 2 here already"),
        "{said}"
    );
    assert!(import(&app, &owner, resaved, &["--again", "--dry-run"]).1.contains("2 links would be added"));
    assert!(import(&app, &owner, resaved, &[]).1.contains("2 here already"));
    assert!(import(&app, &owner, resaved, &["--again"]).1.contains("2 links added"));
    assert_eq!(owner.codes("/v1/links").len(), 4);
}

#[test]
fn a_malformed_row_comes_back_as_it_was_and_gets_in_only_once_it_is_mended() {
    let app = App::start();
    let owner = app.creator();
    let file = "alias,url,title\nfine-one,a.example,Fine\ncomma-one,b.example,Tea, cake\nquote-one,c.example,\"Open\n";
    assert!(!import(&app, &owner, file, &["--result", "result.csv"]).0);
    let sheet = std::fs::read_to_string(app.path("result.csv")).unwrap();
    assert!(sheet.contains("comma-one,b.example,\"Tea, cake\",,\"Refused: The row has more cells"), "{sheet}");
    assert!(sheet.contains("quote-one,c.example,\"\"\"Open\",,\"Refused: A cell opens a quote"), "{sheet}");

    let said = import(&app, &owner, &sheet, &[]).1;
    assert!(
        said.contains("still as it was") && said.contains("0 links added, 1 here already, 2 rows refused"),
        "{said}"
    );
    let mended = sheet.replace("\"Tea, cake\"", "Tea and cake").replace("\"\"\"Open\",", "Open,");
    assert!(import(&app, &owner, &mended, &[]).0);
    assert_eq!([&owner.link("comma-one")["title"], &owner.link("quote-one")["title"]], ["Tea and cake", "Open"]);
}

#[test]
fn an_update_shows_each_change_and_makes_only_those_that_it_may() {
    let mut app = App::stopped(&[("threat_feeds", "feed")]);
    std::fs::write(app.path("feed"), "bad.example\n").unwrap();
    app.serve();
    let (owner, other, moderator) = (app.creator(), app.user("other", "creator"), app.user("mod", "moderator"));
    let file = |rows: &str| format!("keyword,url,title,clicks\n{rows}");
    let before =
        ["moved", "same", "locked", "stopped", "listed"].map(|code| format!("{code},a.example,Old,5\n")).concat();
    assert!(import(&app, &owner, &file(&before), &[]).0);
    other.create(json!({"long_url": URL, "alias": "their-own"}));
    owner.patch("moved", json!({"tags": ["mine"]})).expect(200);
    owner.patch("locked", json!({"locked": true})).expect(200);
    moderator.decide("stopped", "takedown").expect(200);
    app.visit("moved");
    owner.stats_at("moved", 1);

    let after = file(
        "moved,b.example,,9\nsame,a.example,Old,3\nlocked,b.example,Old,5\nstopped,b.example,Old,5\n\
        listed,bad.example,Old,5\ntheir-own,b.example,,0\nmoved,c.example,,9\nfresh,b.example,,0",
    );
    assert!(import(&app, &owner, &after, &["--dry-run"]).1.contains("1 here already, 6 rows refused"));
    for (flags, destination) in
        [(&["--update", "--dry-run"][..], "https://a.example/"), (&["--update"], "https://b.example/")]
    {
        let said = import(&app, &owner, &after, flags).1;
        for line in [
            "/moved: destination: https://a.example/ → https://b.example/",
            "/moved: title: Old → none",
            "/moved: old clicks: 5 → 9",
            "line 4: This link is locked",
            "line 6: This destination cannot be used",
            "line 7: The code “their-own” belongs to another link",
            "line 8: The code “moved” belongs to another link",
            "updated, 1 here already, 4 rows refused",
        ] {
            assert!(said.contains(line), "{line}: {said}");
        }
        assert_eq!(owner.link("moved")["long_url"], destination);
    }
    let moved = owner.link("moved");
    assert_eq!(
        [&moved["clicks"], &moved["imported_clicks"], &moved["tags"]],
        [&json!(10), &json!(9), &json!(["mine"])]
    );
    assert_eq!(owner.link("same")["clicks"], 5);
    assert_eq!(
        ["moved", "locked", "their-own"].map(|code| app.visit(code).location().to_owned()),
        ["https://b.example/", "https://a.example/", URL]
    );
    assert_eq!(app.visit("stopped").status, 410);

    // Our own export holds the clicks that were counted here.
    let said = import(&app, &owner, &app.cli(&["export", "--owner", &owner.email]), &["--update"]).1;
    assert!(said.contains("0 links added, 6 here already, 0 rows refused"), "{said}");
}

#[test]
fn what_has_been_closed_at_the_source_since_is_closed_by_an_update() {
    let app = App::start();
    let owner = app.creator();
    let kutt =
        |banned: bool, ends: &str| {
            let links = [("ban", banned, ""), ("end", false, ends)];
            json!(links.map(
                |(code, banned, ends)| json!({"address": code, "target": URL, "banned": banned, "expire_in": ends})
            ))
            .to_string()
        };
    let shlink = |visits: i64| {
        json!([{"shortCode": "few", "longUrl": URL, "meta": {"maxVisits": 3}, "visitsCount": visits}]).to_string()
    };
    assert!(import(&app, &owner, &kutt(false, ""), &[]).0 && import(&app, &owner, &shlink(1), &[]).0);
    assert!(
        import(&app, &owner, &kutt(true, "2020-01-01"), &["--update"]).1.contains("disabled, as it is banned there")
    );
    assert!(import(&app, &owner, &shlink(3), &["--update"]).1.contains("limit: 1 used → 3 used"));
    assert_eq!(["ban", "end", "few"].map(|code| app.visit(code).status), [410; 3]);
}

#[test]
fn an_undo_disables_what_the_import_made_and_a_redo_enables_only_that() {
    let app = App::start();
    let owner = app.creator();
    let own = owner.shorten(URL);
    let rows: String = (0..600).map(|n| format!("k{n},a.example/{n}\n")).collect();
    let file = format!("keyword,url\n{own},{URL}\n{rows}");
    assert!(import(&app, &owner, &file, &[]).1.contains("`linkwren import undo 1`"));
    owner.patch("k1", json!({"locked": true})).expect(200);
    owner.patch("k2", json!({"disabled": true})).expect(200);
    let statuses = || ["k0", "k1", "k2", "k599", &own].map(|code| app.visit(code).status);
    assert_eq!(statuses(), [302, 302, 410, 302, 302]);

    app.user("other", "creator").browser().call("undo_import", &[("id", "1"), ("undone", "true")]).expect(404);
    for _ in 0..2 {
        assert!(app.cli(&["import", "undo", "1"]).contains("Undone: 598 of 600 links disabled"));
        assert_eq!(statuses(), [410, 302, 410, 410, 302]);
    }
    assert!(import(&app, &owner, &file, &[]).1.contains("and that was undone"));
    let banned = json!([{"address": "k599", "target": "a.example/599", "banned": true}, {"address": "k3", "target": "a.example/3"}]);
    assert!(
        import(&app, &owner, &banned.to_string(), &["--update"])
            .1
            .contains("For 1 row the link that is here already is disabled")
    );
    assert!(app.cli(&["import", "list"]).contains("links\tcommand line\tUndone"));

    // As a kill leaves it.
    app.sql("UPDATE imports SET stage = 'redoing', after_link = 0");
    eventually("a worker finishes it", || owner.browser().page("/import").contains("600 links added"));
    eventually("it is in force", || statuses() == [302, 302, 410, 410, 302]);
    assert!(app.refusal(&["import", "undo", "9"]).contains("no such import"));
}

#[test]
fn an_update_takes_no_rival_s_place_and_counts_no_bot_twice() {
    let app = App::start();
    let owner = app.creator();
    owner.create(json!({"long_url": URL, "alias": "made-here"}));
    assert!(import(&app, &owner, &format!("shortCode,longUrl,visits\nold,{URL},100"), &[]).0);
    let link = |code: &str, url: &str| json!({"shortCode": code, "longUrl": url, "dateCreated": "2020-01-01", "visitsSummary": {"total": 105, "nonBots": 85, "bots": 20}});
    let said =
        import(&app, &owner, &json!([link("old", URL), link("made-here", "b.example")]).to_string(), &["--update"]).1;
    assert!(said.contains("“made-here” belongs to another link") && said.contains("old clicks: 100 → 85"), "{said}");
    assert!(
        import(&app, &owner, &format!("shortCode,longUrl,visits\nold,{URL},105"), &["--update"])
            .1
            .contains("1 here already")
    );
    assert_eq!([&owner.link("old")["clicks"], &owner.link("old")["imported_bots"]], [85, 20]);

    owner.create(json!({"long_url": URL, "alias": "in-print", "max_clicks": 5, "locked": true}));
    let used_up =
        json!([{"code": "in-print", "long_url": URL, "ignores_case": true, "max_clicks": 5, "clicks_used": 5}]);
    assert!(import(&app, &owner, &used_up.to_string(), &["--update"]).1.contains("This link is locked"));
}

#[test]
fn what_an_import_leaves_as_it_is_it_names() {
    let app = App::start();
    let (owner, admin) = (app.creator(), app.user("admin", "admin"));
    let file = |title: &str| format!("alias,url,title\nmoved-one,a.example,{title}\n");
    assert!(import(&app, &admin, &file("Old"), &[]).0);
    let (all_in, said) = import(&app, &owner, &file("New"), &["--update"]);
    assert!(!all_in && said.contains("another workspace, so it was not updated"), "{said}");
    assert_eq!(admin.link("moved-one")["title"], "Old");

    admin.call("POST", "/v1/domains", json!({"host": "a.test", "fallback_to_main": true})).expect(201);
    let said = import(&app, &owner, "alias,url,domain\nmoved-one,tel:123,a.test\n", &[]).1;
    assert!(said.contains("For 1 row refused, the domain falls back"), "{said}");
    owner.call("PATCH", &format!("/v1/workspaces/{}", owner.email), json!({"default_domain": "a.test"})).expect(200);
    let said = import(&app, &owner, "alias,url\nmoved-one,tel:123\nhealth,b.example\n", &[]).1;
    assert!(said.contains("For 2 rows refused, the domain falls back"), "{said}");

    let set_root = |url: &str| admin.call("PATCH", "/v1/domains/a.test", json!({"root_redirect": url})).expect(200);
    set_root("https://example.com/old");
    let everything = app.cli(&["export", "--everything"]);
    assert!(!app.import_file(&everything, &["--keep-owners"]).1.contains("other redirects"));
    set_root("https://example.com/new");
    let said = app.import_file(&everything, &["--keep-owners"]).1;
    assert!(said.contains("The source has other redirects for a.test"), "{said}");
}
