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
    app.creator();
    assert!(backups(&app).is_empty());
    let tables = "hand_overs finding_changes rescreens imported_ranges clock dependency_failures".split(' ');
    app.sql(&tables.map(|table| format!("DROP TABLE {table};")).collect::<String>());
    app.sql("DROP INDEX accounts_suspended; ALTER TABLE uploads DROP COLUMN links_added");
    app.sql("DELETE FROM _sqlx_migrations WHERE version >= 6");
    assert!(app.cli(&["user", "list"]).contains("creator@example.com"));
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
