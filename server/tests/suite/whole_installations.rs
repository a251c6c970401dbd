//! Imports that bring their domains and owners, and the export of everything.

use serde_json::{Value, json};

use crate::support::{
    App, URL, User, eventually,
    figures::{IPHONE, by, click_on, days_ago},
};

/// Without the line that names its source.
fn everything(app: &App) -> Vec<String> {
    app.cli(&["export", "--everything"]).lines().skip(1).map(str::to_owned).collect()
}

#[test]
fn missing_domains_and_owners_are_offered_and_added_only_when_asked() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    let file = "code,url,domain,workspace\nx,a.example,go.test,Press\nx,b.example,,ann@example.com\ny,c.example,,";
    let import = |flags: &[&str]| app.import_file(file, &[&["--owner", &admin.email], flags].concat());
    let said = import(&["--dry-run"]).1;
    assert!(said.contains("--add-missing would add 1 domain (go.test).") && said.contains("--keep-owners"), "{said}");
    let said = import(&["--keep-owners", "--dry-run"]).1;
    assert!(
        said.contains("line 2: “Press” is neither") && said.contains("1 account (ann@example.com) and 1 workspace"),
        "{said}"
    );
    let (all_in, said) = import(&["--keep-owners", "--add-missing", "--dry-run"]);
    assert!(all_in && said.contains("3 links would be added"), "{said}");
    assert!(!app.cli(&["domain", "list"]).contains("go.test") && !app.cli(&["user", "list"]).contains("ann@"));

    assert!(import(&["--keep-owners", "--add-missing"]).0);
    assert_eq!(
        [app.visit_on("go.test", "x").location(), app.visit("x").location()],
        ["https://a.example/", "https://b.example/"]
    );
    let links: Vec<Value> = serde_json::from_str(&app.cli(&["export", "--format", "json"])).unwrap();
    assert_eq!(Vec::from_iter(links.iter().map(|link| &link["workspace"])), ["Press", "ann@example.com", &admin.email]);
    assert!(app.import_file(file, &[]).1.contains("line 4: The row names no owner"));
    assert!(app.import_file("url\na.example", &[]).1.contains("Give --owner or --workspace"));
}

#[test]
fn only_an_admin_s_upload_brings_domains_or_owners() {
    let app = App::start();
    let browser = app.creator().browser();
    let path = browser.upload(app.cli(&["export", "--everything"])).location().to_owned();
    eventually("it is refused", || browser.page(&path).contains("Only an admin can import a whole installation"));
    let path = browser.upload("url,workspace\na.example,Press").location().to_owned();
    eventually("it is previewed", || browser.page(&path).contains("Import 1 link"));
    assert!(!browser.page(&path).contains("keep_owners"));
    let id = path.trim_start_matches("/import/");
    browser.call("import_upload", &[("id", id), ("keep_owners", "true"), ("add_missing", "true")]).expect(200);
    eventually("it is refused", || browser.page(&path).contains("Only an admin"));
    assert!(!app.cli(&["workspace", "list"]).contains("Press"));
}

fn furnish(app: &App) -> (User, String) {
    let (admin, ann, rogue) = (app.user("admin", "admin"), app.user("ann", "creator"), app.user("rogue", "creator"));
    app.team("Press", &[(&ann, "owner"), (&rogue, "editor")]);
    let domain = json!({"host": "go.test", "workspaces": ["Press"], "also": ["www.go.test"], "root_redirect": URL});
    admin.call("POST", "/v1/domains", domain).expect(201);
    let (press, robot) = (app.key(&ann, &["--workspace", "Press"]), app.service_key("Press"));
    press.browser().within("Press").call("set_default_domain", &[("domain", "go.test")]).expect(200);
    press.create(json!({"long_url": URL, "alias": "é/x", "password": "open sesame", "tags": ["print"]}));
    robot.create(
        json!({"long_url": URL, "rules": [{"when": {"system": ["iOS"]}, "long_url": "https://apps.example/"}]}),
    );
    app.key(&rogue, &["--workspace", "Press"]).create(json!({"long_url": URL, "alias": "by-rogue"}));
    rogue.create(json!({"long_url": URL, "alias": "rogue-own"}));
    ann.delete(&ann.shorten(URL)).expect(204);
    app.import_file("keyword,url,clicks,timestamp\nold,a.example,7,2020-01-01", &["--owner", &ann.email]);
    let generated = ann.shorten(URL);
    for back in [3, 2] {
        let special = [json!({"country": "SE", "user_agent": IPHONE}), json!({}), json!({"user_agent": "curl/8"})];
        click_on(app, &days_ago(back), special.map(|it| ("old".to_owned(), it)));
    }
    admin.call("PATCH", "/v1/domains/go.test", json!({"closed": true})).expect(200);
    app.sql("UPDATE accounts SET suspended = TRUE WHERE email = 'rogue@example.com'");
    (admin, generated)
}

#[test]
fn an_export_of_everything_makes_the_same_installation_and_counts_nothing_twice() {
    let app = App::start();
    let (admin, generated) = furnish(&app);
    let file = admin.download("/v1/export/everything").expect(200).text();
    let mut copy = App::stopped(&[("short_url", &format!("http://127.0.0.1:{}", app.port))]);
    let said = copy.import_file(&file[..file.len() - 30], &[]).1;
    assert!(said.contains("it was cut short"), "{said}");
    let edited: String = file.split_inclusive('\n').filter(|line| !line.contains(r#""code":"old""#)).collect();
    assert!(copy.import_file(&edited, &[]).1.contains("links have been taken out"));
    let (all_in, said) = copy.import_file(&file, &["--dry-run"]);
    assert!(
        all_in && said.contains("7 links would be added") && said.contains("1 admin (admin@example.com)"),
        "{said}"
    );
    assert_eq!(everything(&copy).len(), 2);

    let (all_in, said) = copy.import_file(&file, &[]);
    assert!(all_in, "{said}");
    copy.serve();
    let key = copy.key(&admin.on(&copy), &[]);
    let stats = |user: &User| user.get(&format!("/v1/links/old/stats?from={}&country=SE", days_ago(5)));
    eventually("the totals are in", || key.link("old")["clicks"] == 11);
    assert_eq!(everything(&copy), everything(&app));
    assert_eq!(stats(&key), stats(&admin));
    assert_eq!(by(&stats(&key), "systems"), json!({"iOS": 2}));
    let visits =
        [("127.0.0.1", &*generated), ("www.go.test", "%C3%A9/x"), ("go.test", "by-rogue"), ("127.0.0.1", "rogue-own")];
    assert_eq!(
        visits.map(|(host, code)| copy.request("HEAD", host, &format!("/{code}"), &[]).status),
        [302, 200, 410, 410]
    );

    let forgiving = App::start();
    forgiving.user("rogue", "creator");
    assert!(forgiving.import_file(&file, &[]).1.contains("such as rogue@example.com, come in taken down"));
    assert_eq!([forgiving.visit("rogue-own").status, forgiving.visit_on("go.test", "by-rogue").status], [410; 2]);

    click_on(&app, &days_ago(1), [("old".to_owned(), json!({}))]);
    let later = app.cli(&["export", "--everything"]);
    let said = app.import_file(&later, &["--update"]).1;
    assert!(
        said.contains("figures of 1 row were passed over") && said.contains("0 links added, 7 here already"),
        "{said}"
    );
    assert!(copy.import_file(&later, &[]).1.contains("old clicks: 11 → 12"));
    assert!(copy.import_file(&later, &["--update"]).1.contains("0 links added, 7 here already"));
    for user in [&admin, &key] {
        eventually("it is counted once", || user.link("old")["clicks"] == 12);
        assert_eq!(user.link("old")["imported_clicks"], 7);
    }
}

#[test]
fn years_of_figures_come_through_an_export_in_order() {
    let app = App::stopped(&[]);
    let link = |code: &str, days: i64| {
        let day = |back| json!({"day": {"day": days_ago(back), "clicks": 2, "bots": 1, "visitors": "", "detail": ""}});
        [json!({"link": {"keyword": code, "url": URL}})]
            .into_iter()
            .chain((1..=days).rev().map(day))
            .collect::<Vec<_>>()
    };
    let head = json!({"linkwren": {"version": 1, "source": "", "time_zone": "UTC"}});
    let lines = [
        vec![head],
        link("a", 3),
        link("b", 1100),
        link("c", 0),
        link("d", 2),
        vec![json!({"end": {"links": 4, "notes": []}})],
    ];
    let file: String = lines.concat().iter().map(|line| format!("{line}\n")).collect();
    assert!(app.import_file(&file, &["--owner", &app.creator().email]).0);
    let kinds: String = everything(&app).iter().map(|line| &line[2..4]).collect();
    assert_eq!(kinds, format!("acdoli{}li{}lili{}en", "da".repeat(3), "da".repeat(1100), "da".repeat(2)));
    assert!(app.cli(&["export"]).contains(",live,2200,"));
}
