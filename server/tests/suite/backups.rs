use serde_json::json;

use crate::support::{App, URL, eventually};

fn on_sqlite(settings: &[(&str, &str)]) -> App {
    let mut app = App::stopped(&[&[("database_url", "")], settings].concat());
    app.set("database_url", &format!("sqlite:{}", app.path("data/linkwren.db").display()));
    app
}

fn backups(app: &App) -> Vec<String> {
    let files = std::fs::read_dir(app.path("data/backups")).into_iter().flatten();
    files.map(|file| file.unwrap().file_name().into_string().unwrap()).filter(|name| name.ends_with(".db")).collect()
}

#[test]
fn a_restore_brings_links_back_screens_them_again_and_holds_aliases() {
    let mut app = on_sqlite(&[("threat_feeds", "feed.txt")]);
    std::fs::write(app.path("feed.txt"), "bad.example").unwrap();
    app.serve();
    let admin = app.user("admin", "admin");
    let (kept, missed, session) = (admin.shorten(URL), admin.shorten(URL), admin.browser());
    eventually("the feed is swept", || app.number("SELECT COUNT(*) FROM options WHERE name LIKE 'swept:%'") == 1);
    // As if its takedown were among what the restore loses.
    app.sql(&format!("UPDATE links SET destination = 'https://bad.example/' WHERE code = '{missed}'; UPDATE listings SET target = 'example.bad/'"));
    assert!(app.cli(&["backup", "copy.db"]).contains("2 links"));
    assert!(app.refusal(&["backup", "copy.db"]).contains("exists already"));
    assert!(app.refusal(&["restore", "copy.db"]).contains("empty data folder"));
    app.kill();
    std::fs::remove_dir_all(app.path("data")).unwrap();

    let whole = std::fs::read(app.path("copy.db")).unwrap();
    for damaged in [
        &b""[..],
        b"not a database",
        &whole[..whole.len() / 2],
        &[&whole[..8192], &vec![7; whole.len() - 8192]].concat(),
    ] {
        std::fs::write(app.path("damaged.db"), damaged).unwrap();
        assert!(app.refusal(&["restore", "damaged.db"]).contains("damaged.db"));
        assert!(!app.path("data/linkwren.db").exists());
    }
    app.cli(&["restore", "copy.db"]);
    app.serve();
    assert_eq!(app.visit(&kept).location(), URL);
    assert!(!session.is_signed_in());
    eventually("the listed link is stopped", || app.visit(&missed).status == 410);

    let claim = || admin.post_link(json!({"long_url": URL, "alias": "maybe-in-print"}));
    assert!(claim().expect(503).text().contains("paused after a restore"));
    admin.shorten(URL);
    let browser = admin.browser();
    assert!(browser.page("/system").contains("New aliases are paused"));
    browser.submit("/system", "resume_aliases", &[]).expect(303);
    claim().expect(201);
}

#[test]
fn a_restore_by_other_means_gets_the_same_precautions() {
    let app = App::start();
    let creator = app.creator();
    let claim = || creator.post_link(json!({"long_url": URL, "alias": "maybe-in-print"})).status;
    app.cli(&["recovery", "begin"]);
    assert_eq!(claim(), 503);
    app.cli(&["recovery", "end"]);
    assert_eq!(claim(), 201);
    assert!(
        App::stopped(&[("database_url", "postgres://127.0.0.1:1/none")])
            .refusal(&["restore", "x"])
            .contains("pg_restore")
    );
}

#[test]
fn scheduled_backups_keep_the_newest_and_touch_nothing_else() {
    let mut app = on_sqlite(&[("backup_every_secs", "1"), ("backup_keep", "2")]);
    app.cli(&["backup", "data/backups/linkwren-by-hand.db"]);
    app.serve();
    eventually("four are made", || app.log().matches("made a backup").count() >= 4);
    eventually("two are kept", || backups(&app).len() == 3);
    assert!(backups(&app).contains(&"linkwren-by-hand.db".to_owned()));
    assert!(app.user("admin", "admin").browser().page("/system").contains("Verified when it was made"));
}

#[test]
fn a_backup_comes_before_a_migration() {
    let app = on_sqlite(&[]);
    let released = include_bytes!("../released/0.1.0/data/linkwren.db.zst");
    std::fs::create_dir(app.path("data")).unwrap();
    std::fs::write(app.path("data/linkwren.db"), zstd::decode_all(&released[..]).unwrap()).unwrap();
    assert!(app.cli(&["user", "list"]).contains("admin@example.com"));
    assert!(matches!(&backups(&app)[..], [name] if name.starts_with("before-migration-6-")));
}

#[test]
fn under_the_floor_creation_and_backups_stop_and_the_rest_goes_on() {
    let mut app = on_sqlite(&[]);
    app.serve();
    let admin = app.user("admin", "admin");
    let code = admin.shorten(URL);
    app.stop();
    app.set("min_free_mb", "4000000000");
    app.serve();
    assert!(admin.post_link(json!({"long_url": URL})).expect(503).text().contains("disk is nearly full"));
    assert!(app.refusal(&["backup", "copy.db"]).contains("too little disk space"));
    assert_eq!(app.visit(&code).status, 302);
    assert!(admin.browser().is_signed_in());
    admin.decide(&code, "takedown").expect(200);
    assert_eq!(app.visit("health").json()["cause"], "the disk is nearly full");
}

#[test]
fn backups_dated_by_a_clock_that_was_ahead_are_kept() {
    let mut app = on_sqlite(&[("backup_every_secs", "1"), ("backup_keep", "2")]);
    app.creator();
    let future = ["linkwren-21000101T000000Z.db", "linkwren-21000102T000000Z.db"].map(String::from);
    future.iter().for_each(|name| drop(app.cli(&["backup", &format!("data/backups/{name}")])));
    app.serve();
    eventually("three are made", || app.log().matches("made a backup").count() >= 3);
    eventually("two of each clock's are kept", || backups(&app).len() == 4);
    assert!(future.iter().all(|name| backups(&app).contains(name)));
}

#[test]
fn a_used_folder_is_not_served_without_its_database() {
    let mut app = on_sqlite(&[("backup_every_secs", "1")]);
    let creator = app.creator();
    app.serve();
    let code = creator.shorten(URL);
    eventually("it is backed up", || app.log().contains("links=1"));
    let database = app.path("data/linkwren.db");
    std::fs::remove_file(&database).unwrap();
    assert!(creator.post_link(json!({"long_url": URL})).expect(503).text().contains("database file is gone"));
    assert!(app.ailment().contains("database file has been deleted"));
    app.kill();
    let kept = backups(&app);
    assert!(app.refusal(&["user", "list"]).contains("missing or empty"));
    std::fs::write(&database, "").unwrap();
    let refusal = app.refusal(&["serve"]);
    assert_eq!(backups(&app), kept);

    app.cli(&["restore", refusal.split("`linkwren restore ").nth(1).unwrap().split('`').next().unwrap()]);
    app.serve();
    app.visit(&code).expect(302);
}

#[test]
fn another_empty_database_is_refused_too() {
    let (mut app, other) = (App::start(), App::stopped(&[]));
    app.creator();
    eventually("its use is noted", || app.path("data/in-use").exists());
    app.stop();
    other.cli(&["user", "list"]);
    app.set("database_url", other.database());
    assert!(app.refusal(&["serve"]).contains("restore"));
}

#[test]
fn a_restore_repeats_later_takedowns_and_deletions() {
    let mut app = on_sqlite(&[("backup_dir", "elsewhere")]);
    app.serve();
    let (admin, spammer) = (app.user("admin", "admin"), app.creator());
    let [taken_down, warned, deleted, reinstated] = [(); 4].map(|()| admin.shorten(URL));
    let (blocked, suspended) = (admin.shorten("https://blocked.example/"), spammer.shorten(URL));
    app.cli(&["backup", "copy.db"]);

    app.cli(&["takedown", &taken_down, "--reason", "phishing"]);
    admin.decide(&warned, "warn").expect(200);
    let late = json!({"long_url": URL, "alias": "Late-Phish"});
    admin.decide(&admin.create(late.clone()), "takedown").expect(200);
    admin.decide(&blocked, "warn").expect(200);
    admin.delete(&deleted).expect(204);
    ["takedown", "reinstate"].iter().for_each(|decision| drop(admin.decide(&reinstated, decision).expect(200)));
    let (browser, sure) = (admin.browser(), [("reason", "spam"), ("confirmed", "true")]);
    browser.call("add_rule", &[[("pattern", "blocked.example"), ("allows", "false")], sure].concat()).expect(200);
    let case = format!("0 link:{}", app.number(&format!("SELECT id FROM whole_links WHERE code = '{suspended}'")));
    browser.call("decide", &[[("cases[0]", case.as_str()), ("decision", "suspend")], sure].concat()).expect(200);
    app.kill();
    std::fs::remove_dir_all(app.path("data")).unwrap();
    let journal = std::fs::read_to_string(app.path("elsewhere/deletions.jsonl")).unwrap();
    assert!(!journal.contains("example.com"));
    std::fs::write(app.path("elsewhere/deletions.jsonl"), journal + "\n{\"cut\": ").unwrap();

    // Beside the copy are a journal that is out of date, and at first one that cannot be read.
    let stale = std::fs::read_to_string(app.path("elsewhere/takedowns.jsonl")).unwrap();
    let mut stale: serde_json::Value = serde_json::from_str(stale.lines().nth(1).unwrap()).unwrap();
    (stale["at"], stale["verdict"]) = (json!("2020-01-01T00:00:00Z"), json!(null));
    std::fs::write(app.path("takedowns.jsonl"), stale.to_string()).unwrap();
    std::fs::create_dir(app.path("deletions.jsonl")).unwrap();
    assert!(app.refusal(&["restore", "copy.db"]).contains("cannot be read"));
    std::fs::remove_dir(app.path("deletions.jsonl")).unwrap();

    app.cli(&["restore", "copy.db"]);
    app.serve();
    assert_eq!(
        [&taken_down, &warned, &deleted, &reinstated, &blocked, &suspended].map(|code| app.visit(code).status),
        [410, 200, 410, 302, 410, 410]
    );
    assert_eq!(admin.link(&deleted)["long_url"], json!(null));
    app.cli(&["recovery", "end"]);
    assert!(admin.post_link(late).expect(422).text().contains("reserved"));
    let audit = admin.browser().page("/moderation/audit");
    assert!(audit.contains("Restore") && audit.contains("suspended") && !audit.contains("repeated from the journal"));
    assert!(admin.browser().page(&format!("/links/{taken_down}")).contains("<bdi>phishing"));
}
