//! Mappings on several Postgres servers.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{
    postgres::Postgres,
    support::{App, Program, URL, database, eventually},
};

/// How many of a server's mappings meet a condition.
fn held(server: &Postgres, condition: &str) -> i64 {
    let count =
        format!("query_to_xml('SELECT COUNT(*) AS n FROM ' || tablename || $$ WHERE {condition}$$, false, true, '')");
    let query = format!(
        "SELECT CAST(COALESCE(SUM(CAST(CAST((xpath('//n/text()', {count}))[1] AS TEXT) AS BIGINT)), 0) AS BIGINT)
        FROM pg_tables WHERE schemaname = 'public'"
    );
    database::number(&server.url(), &query)
}

fn cold(app: &App) -> App {
    app.peer(&[("roles", "redirect")])
}

#[test]
fn links_outlive_a_lost_server_and_spread_to_more() {
    let [primary, one, two, three] = [(); 4].map(|()| Postgres::start());
    let mut app = App::with(&[("database_url", &primary.url())]);
    let admin = app.user("admin", "admin");
    let make =
        |n: usize| (admin.shorten(&format!("https://example.com/Item/{n}")), format!("https://example.com/Item/{n}"));
    let mut links: BTreeMap<String, String> = (0..40).map(make).collect();
    admin.create(json!({"long_url": URL, "alias": "Spring-Sale"}));
    let moved = admin.shorten("https://example.com/Item/old");
    admin.call("PATCH", &format!("/v1/links/{moved}"), json!({"long_url": URL})).expect(200);
    assert!(app.refusal(&["partition", &one.url()]).contains("Stop every node"));
    let before = app.cli(&["export"]);
    app.stop();
    assert!(app.refusal(&["partition", &one.url(), &one.url()]).contains("each database once"));
    app.cli(&["partition", &one.url(), &two.url()]);
    assert_eq!(app.cli(&["export"]), before);
    assert_eq!(app.number("SELECT COUNT(*) FROM links"), 1);

    app.serve();
    links.extend((40..80).map(make));
    let all = |condition: &str| [&one, &two, &three].iter().map(|server| held(server, condition)).sum::<i64>();
    eventually("new links reach their servers", || all("TRUE") == 82);
    let found = |words: &str| admin.get(&format!("/v1/links?limit=100&q={words}"))["items"].as_array().unwrap().len();
    assert_eq!([found("item/"), found("ITEM/7"), found("item/old")], [80, 11, 0]);
    admin.call("POST", "/v1/links", json!({"long_url": URL, "alias": "spring-sale"})).expect(409);
    let (taken, _) = links.first_key_value().unwrap();
    std::fs::write(app.path("rows.csv"), format!("code,long_url\n{taken},{URL}\n")).unwrap();
    app.refusal(&["import", "rows.csv", "--owner", &admin.email]);
    let node = cold(&app);
    assert_eq!([node.visit("SPRING-sale.").location(), node.visit(&moved).location()], [URL; 2]);
    node.visit("no-such-link").expect(404);
    drop(node);

    let on_two: Vec<String> =
        links.keys().filter(|code| held(&two, &format!("code = '{code}'")) == 1).cloned().collect();
    two.crash();
    let mut node = cold(&app);
    for (code, url) in &links {
        match on_two.contains(code) {
            true => drop(node.visit(code).expect(503)),
            false => assert_eq!(node.visit(code).location(), *url),
        }
    }
    eventually("its health names it", || node.ailment().contains(&format!("127.0.0.1:{}/", two.port)));
    assert_eq!(found("item/"), 80);
    let erased = links.remove(&on_two[0]).unwrap();
    admin.delete(&on_two[0]).expect(204);
    node.visit(&on_two[0]).expect(410);
    admin.decide(&on_two[1], "takedown").expect(200);
    links.remove(&on_two[1]);
    for (code, url) in (80..100).map(make) {
        assert_eq!(node.visit(&code).location(), url);
        links.insert(code, url);
    }
    two.resume();
    eventually("it catches up", || all("TRUE") == 102 && all(&format!("destination = '{erased}'")) == 0);
    assert_eq!(app.number("SELECT COUNT(*) FROM whole_links WHERE destination IS NULL"), 1);
    eventually("all is well again", || node.ailment().is_empty());

    node.stop();
    app.stop();
    eventually("the node that was killed is forgotten", || {
        app.run(&["partition", &three.url(), &one.url()]).status.success()
    });
    assert_eq!([held(&two, "TRUE"), all("TRUE")], [0, 102]);
    // As after a restore from an old backup.
    app.sql("DELETE FROM mappings WHERE id % 2 = 0");
    // And as after a restore of the primary, which knows nothing of a row that a server has.
    app.sql("DELETE FROM mappings WHERE code = 'Spring-Sale'");
    app.sql("INSERT INTO mappings VALUES ('Spring-Sale', 1, 'https://lost.example/', 0), ('Lost123', 3, 'https://lost.example/', 0)");
    app.serve();
    assert_eq!((app.visit("Spring-Sale").location(), app.visit("Lost123").status), (URL, 404));
    links.iter().for_each(|(code, url)| assert_eq!(app.visit(code).location(), *url));
    assert_eq!([app.visit(&on_two[0]).status, app.visit(&on_two[1]).status], [410, 410]);
}

#[test]
fn a_kill_between_the_two_commits_loses_nothing() {
    let [primary, one, two] = [(); 3].map(|()| Postgres::start());
    let mut app = App::stopped(&[("database_url", &primary.url())]);
    let creator = app.creator();
    app.import(&creator, "long_url", (0..2500).map(|n| format!("https://example.com/{n}")));
    let (before, arguments) = (app.cli(&["export"]), ["partition", &one.url(), &two.url()]);
    // The second page is held up, and the command is killed there.
    app.sql(
        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RAISE ''held''; END';
        CREATE TRIGGER hold BEFORE DELETE ON links FOR EACH ROW WHEN (OLD.destination = 'https://example.com/2400') EXECUTE FUNCTION hold()",
    );
    let command = Program::spawn(app.command().args(arguments));
    eventually("a page is placed", || held(&one, "TRUE") + held(&two, "TRUE") == 2000);
    drop(command);
    assert_eq!(app.cli(&["export"]), before);
    app.sql("DROP TRIGGER hold ON links");
    // What a server is left with when it commits and the primary does not.
    app.sql(
        "INSERT INTO mappings SELECT code, id, destination, created_at FROM links LIMIT 100 ON CONFLICT DO NOTHING",
    );
    app.cli(&arguments);
    assert_eq!([held(&one, "TRUE") + held(&two, "TRUE"), app.number("SELECT COUNT(*) FROM links")], [2500, 0]);
    assert_eq!(app.cli(&["export"]), before);

    app.sql("CREATE TRIGGER hold BEFORE DELETE ON links FOR EACH ROW WHEN (OLD.id >= 0) EXECUTE FUNCTION hold()");
    app.serve();
    let code = creator.shorten(URL);
    app.kill();
    app.sql("INSERT INTO mappings SELECT code, id, destination, created_at FROM links WHERE id >= 0; DROP TRIGGER hold ON links");
    app.serve();
    assert_eq!(app.visit(&code).location(), URL);
    eventually("it has moved", || app.number("SELECT COUNT(*) FROM links WHERE id >= 0") == 0);
    assert_eq!(held(&one, "TRUE") + held(&two, "TRUE"), 2501);
    assert_eq!(creator.call("GET", &format!("/v1/links/{code}"), Value::Null).json()["long_url"], URL);
}
