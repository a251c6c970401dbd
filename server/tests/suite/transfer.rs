//! Import and export, from the command line and the API.

use rand::prelude::*;
use serde_json::{Value, json};

use crate::support::{App, URL, User};

/// Whether every row is in, and what was said.
fn import(app: &App, owner: &User, content: &str, flags: &[&str]) -> (bool, String) {
    app.import_file(content, &[&["--owner", &owner.email], flags].concat())
}

fn exported(app: &App) -> Vec<Value> {
    serde_json::from_str(&app.cli(&["export", "--format", "json"])).unwrap()
}

#[test]
fn a_code_of_any_shape_redirects_on_every_node_as_soon_as_the_import_returns() {
    let app = App::start();
    let (owner, long) = (app.creator(), "x".repeat(255));
    let peer = app.peer(&[("roles", "redirect")]);
    let codes = ["3xY9zKq", "7", "aB", "Ab", "v1", "v1.2/notes", "caf%C3%A9%20menu", "end.", "C++", &long];
    // So that both scanner filters are on.
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!([app.visit(codes[0]).status, peer.visit(codes[0]).status], [404; 2]);
    let rows = codes.iter().enumerate().map(|(n, code)| format!("{code},https://example.com/{n},5\n"));
    let file = format!("keyword,url,clicks\n{}", rows.collect::<String>());

    assert!(import(&app, &owner, &file, &["--dry-run"]).1.contains("10 links would be added"));
    assert!(exported(&app).is_empty());
    assert!(import(&app, &owner, &file, &[]).1.contains("10 links added"));
    for (n, code) in codes.iter().enumerate() {
        for node in [&app, &peer] {
            assert_eq!(node.visit(code).location(), format!("https://example.com/{n}"), "{code}");
        }
    }
    assert_eq!([app.visit("ab").status, app.visit("3xY9zKq).").status, app.visit("aB+").status], [404, 302, 200]);
    assert_eq!(app.peer(&[]).visit("3xY9zKq").status, 302);

    owner.stats_at("7", 2);
    assert_eq!([&owner.link("7")["clicks"], &owner.link("7")["imported_clicks"]], [7, 5]);
    assert!(owner.link("caf%C3%A9%20menu")["short_url"].as_str().unwrap().ends_with("/caf%C3%A9%20menu"));
    owner.delete("aB").expect(204);
    owner.patch("Ab", json!({"long_url": URL})).expect(200);
    let (all_in, said) = import(&app, &owner, &file, &[]);
    assert!(!all_in, "{said}");
    assert!(said.contains("line 4: The link with the code “aB” was deleted"), "{said}");
    assert!(said.contains("0 links added, 9 here already, 1 row refused"), "{said}");
    assert_eq!(app.visit("aB").status, 410);
    assert!(import(&app, &owner, &app.cli(&["export"]), &[]).1.contains("10 here already, 0 rows refused"));

    let unnamed = "url\nhttps://example.com/unnamed\nftp://example.com/";
    import(&app, &owner, unnamed, &[]);
    owner.delete(&owner.codes("/v1/links?q=unnamed")[0]).expect(204);
    assert!(import(&app, &owner, unnamed, &[]).1.contains("0 here already, 2 rows refused"));
}

#[test]
fn a_link_answers_as_it_did_in_its_source_or_comes_in_disabled() {
    let app = App::start();
    let owner = app.creator();
    let shlink = |code: &str, meta: Value| {
        json!({"shortCode": code, "shortUrl": format!("https://s.example/go/{code}"), "longUrl": URL, "meta": meta,
            "visitsSummary": {"total": 3, "nonBots": 1, "bots": 2}, "hasRedirectRules": code == "ruled"})
    };
    let data = [
        shlink("early", json!({"validSince": "2090-01-01T00:00:00+00:00"})),
        shlink("last", json!({"maxVisits": 4})),
        shlink("ruled", json!({})),
        shlink("plain", json!({"maxVisits": null})),
    ];
    let page = json!({"shortUrls": {"data": data, "pagination": {"totalItems": 400}}}).to_string();
    let (all_in, said) = import(&app, &owner, &page, &["--result", "result.csv"]);
    assert!(!all_in && said.contains("has 4 of the 400 links") && said.contains("4 links added"), "{said}");
    assert!(std::fs::read_to_string(app.path("result.csv")).unwrap().contains("Added as disabled: its rules"));
    assert_eq!([&owner.link("go%2Fplain")["clicks"], &owner.link("go%2Fplain")["imported_bots"]], [1, 2]);
    assert_eq!(
        ["early", "last", "last", "ruled"].map(|code| app.visit(&format!("go/{code}")).status),
        [404, 302, 410, 410]
    );
    assert!(app.visit("go/plain?from=poster").location().contains("from=poster"));

    let dub = "Short link,Destination URL\nhttps://d.example/SpringSale,a.example\nhttps://d.example/aB3dE9x,a.example";
    assert!(import(&app, &owner, dub, &[]).0);
    assert_eq!(
        ["springsale", "aB3dE9x", "AB3DE9X", "SpringSale%E2%80%9D%20"].map(|code| app.visit(code).status),
        [302; 4]
    );
}

#[test]
fn a_refused_row_is_named_and_no_existing_spelling_changes_its_link() {
    let mut app = App::stopped(&[("threat_feeds", "feed")]);
    std::fs::write(app.path("feed"), "bad.example\n").unwrap();
    app.serve();
    let owner = app.creator();
    let generated = owner.shorten(URL);
    owner.create(json!({"long_url": URL, "alias": "Spring-Sale"}));
    let file = format!(
        "code,url\nSummer-Sale,a.example\nspring-sale,a.example\n{generated}.,a.example\nx,ftp://a.example\n\
        y,bad.example/page\nhealth,a.example\nSummer-Sale,b.example\nSummer-Sale,a.example\n,192.0.2.1"
    );
    for flags in [&["--dry-run"][..], &["--result", "result.csv"]] {
        let (all_in, said) = import(&app, &owner, &file, flags);
        let causes = [
            "belongs to another",
            "would take the visitors",
            "Only URLs",
            "threat feed",
            "itself answers",
            "belongs to another",
        ];
        for ((line, cause), said) in (3..).zip(causes).zip(said.lines()) {
            assert!(said.starts_with(&format!("line {line}: ")), "{said}");
            assert!(said.contains(cause), "{said}");
        }
        assert!(!all_in, "{said}");
        assert!(said.contains("2 links"), "{said}");
        assert!(said.contains("1 here already, 6 rows refused"), "{said}");
    }
    assert_eq!(app.visit("spring-sale").location(), URL);
    assert_eq!(app.visit(&format!("{generated}.")).location(), URL);
    owner.post_link(json!({"long_url": URL, "alias": "summer-sale"})).expect(409);
    assert_eq!(app.user("moderator", "moderator").codes("/v1/moderation/queue").len(), 1);

    let result = std::fs::read_to_string(app.path("result.csv")).unwrap();
    assert!(result.lines().nth(1).unwrap().ends_with("/Summer-Sale,Added"), "{result}");
    assert!(import(&app, &owner, &result, &[]).1.contains("0 links added"));
}

#[test]
fn the_generator_skips_a_code_that_an_import_holds() {
    let app = App::start();
    let owner = app.creator();
    let id = app.number(&format!("SELECT id FROM whole_links WHERE code = '{}'", owner.shorten(URL)));
    let key: [u8; 32] = app.bytes("SELECT value FROM secrets WHERE name = 'codes'").try_into().unwrap();
    let next = linkwren_domain::links::cipher::CodeCipher::new(&key).encode(id + 1).unwrap();
    assert!(import(&app, &owner, &format!("code,url\n{next},a.example"), &[]).0);
    assert_ne!(owner.shorten(URL), next);
    assert_eq!(app.visit(&next).location(), "https://a.example/");
}

#[test]
fn an_ambiguous_date_stops_the_import_until_it_is_settled() {
    let app = App::stopped(&[("time_zone", "America/New_York")]);
    let (owner, file) = (app.creator(), "url,expires\na.example,03/04/2031 10:00");
    assert!(import(&app, &owner, file, &[]).1.contains("--date-order"));
    assert!(import(&app, &owner, file, &["--date-order", "dmy"]).0);
    assert_eq!(exported(&app).iter().map(|link| &link["expires_at"]).collect::<Vec<_>>(), ["2031-04-03T14:00:00Z"]);
}

#[test]
fn any_links_come_back_whole_from_an_export() {
    let mut rng = StdRng::seed_from_u64(8);
    let app = App::start();
    let (owner, other) = (app.user("admin", "admin"), app.creator());
    let pieces = ["=1+1", "'", "\"", ";", " ", "-", "@x", "é", "\u{fffd}", "null", "# ", "007", "\\", "😀"];
    for n in 0..60 {
        let mut text = |extra: &str| format!("{}{extra}", pieces.sample(&mut rng, 3).copied().collect::<String>());
        let mut link = json!({"long_url": format!("{URL},{n};"), "title": text(", x"), "tags": [text(""), text("")]});
        link["alias"] = json!([None, Some(format!("My-Alias-{n}")), Some(format!("A{n}"))][n % 3]);
        link["expires_at"] = json!((n % 4 == 0).then_some("2040-01-02T03:04:05.678Z"));
        let code = owner.create(link);
        for _ in 0..rng.random_range(0..3) {
            match *["disable", "delete", "warn", "takedown", "repoint"].choose(&mut rng).unwrap() {
                "disable" => owner.patch(&code, json!({"disabled": true})),
                "delete" => owner.delete(&code),
                "repoint" => owner.patch(&code, json!({"long_url": "https://example.com/new"})),
                decision => owner.decide(&code, decision),
            };
        }
    }
    // More than one page, and more than one batch.
    let many: String = (0..2100).map(|n| format!("https://example.com/{n},{n},2020-01-01,2021-01-01\n")).collect();
    assert!(import(&app, &owner, &format!("url,clicks,created,expires\n{many}"), &[]).0);
    let original = exported(&app);
    assert_eq!((original.len(), owner.get("/v1/export?format=json").as_array().unwrap().len()), (2160, 2160));
    assert_eq!(other.get("/v1/export?format=json"), json!([]));
    let csv = app.cli(&["export"]);
    assert!(![",=", ",\"=", ",@", ",-"].iter().any(|formula| csv.contains(formula)));

    for format in ["csv", "json"] {
        let copy = App::with(&[("short_url", &format!("http://127.0.0.1:{}", app.port))]);
        let file = app.cli(&["export", "--format", format]);
        let (all_in, said) = import(&copy, &copy.user("admin", "admin"), &file, &[]);
        assert!(all_in, "{said}");
        assert!(said.contains("a Linkwren export"), "{said}");
        std::iter::zip(exported(&copy), &original).for_each(|(again, link)| assert_eq!(&again, link));
        assert_eq!(exported(&copy).len(), 2160);
        for link in &original[..60] {
            let code = link["code"].as_str().unwrap().to_lowercase();
            let status = |app: &App| app.request("HEAD", "127.0.0.1", &format!("/{code}"), &[]).status;
            assert_eq!(status(&copy), status(&app), "{link}");
        }
    }
}

#[test]
fn a_link_cannot_have_been_made_in_the_future() {
    let app = App::stopped(&[]);
    assert!(import(&app, &app.creator(), &format!("url,date\n{URL},2999-01-01\n"), &[]).0);
    let created: jiff::Timestamp = exported(&app)[0]["created_at"].as_str().unwrap().parse().unwrap();
    assert!(created <= jiff::Timestamp::now(), "{created}");
}
