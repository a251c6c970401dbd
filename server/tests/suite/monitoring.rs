use serde_json::Value;

use crate::support::{App, URL, eventually, free_address};

#[test]
fn metrics_cover_the_read_path_and_every_alert_rule_and_name_no_code() {
    let mut app = App::stopped(&[("metrics_listen", &free_address()), ("threat_feeds", "feed.txt")]);
    std::fs::write(app.path("feed.txt"), "bad.example").unwrap();
    app.serve();
    eventually("the probe has run", || app.metrics().contains("linkwren_create_to_redirect_seconds "));
    let creator = app.creator();
    let code = creator.shorten(URL);
    for path in [&code, &code, &code, "no-such-link", "%00"] {
        app.visit(path);
    }
    let text = app.metrics();
    for line in [
        "linkwren_redirects_total{outcome=\"redirected\"} 3\n",
        "linkwren_redirects_total{outcome=\"not_found\"} 2\n",
        "linkwren_redirect_seconds_count 5\n",
        "linkwren_cache_lookups_total{layer=\"mapping\",result=\"hit\"} 2\n",
        "linkwren_scanner_rejections_total 1\n",
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
    assert!(!text.contains(&code));
    let words = include_str!("../../../deploy/alerts.yml").split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let tested_elsewhere = [
        "linkwren_edge_purge_lag_seconds",
        "linkwren_click_log_backlog",
        "linkwren_click_fold_lag_seconds",
        "linkwren_certificate_expiry_timestamp_seconds",
    ];
    for metric in words.filter(|word| word.starts_with("linkwren_") && !tested_elsewhere.contains(word)) {
        if metric.contains("backup") && app.database().starts_with("postgres") {
            continue;
        }
        assert!(text.contains(&format!("\n{metric}")), "{metric}");
    }
    eventually("the probe leaves nothing", || app.number("SELECT COUNT(*) FROM links") == 1);
    app.request("GET", "localhost", "/metrics", &[]).expect(404);
}

#[test]
fn health_names_the_cause_and_fails_only_a_node_that_cannot_work() {
    let app = App::start();
    let web = app.peer(&[("roles", "web")]);
    app.sql("ALTER TABLE cases RENAME TO away; ALTER TABLE changes RENAME TO gone");
    eventually("the feed is missed", || app.visit("health").expect(200).text().contains("change feed is lost"));
    assert_eq!(web.visit("health").expect(503).json()["cause"], "the database is unreachable");
    app.sql("ALTER TABLE away RENAME TO cases; ALTER TABLE gone RENAME TO changes");
    eventually("both recover", || [&app, &web].iter().all(|node| node.visit("health").json()["status"] == "ok"));
}

#[test]
fn the_log_can_be_json_and_holds_no_secret() {
    let mut app = App::stopped(&[("log_format", "json")]);
    app.environment.push(("RUST_LOG", "linkwren=trace".into()));
    let creator = app.creator();
    app.serve();
    let cookie = creator.browser().cookie.into_inner().unwrap();
    app.visit(&creator.shorten(URL));
    app.stop();
    let log = app.log();
    assert_eq!(serde_json::from_str::<Value>(log.lines().last().unwrap()).unwrap()["message"], "stopping");
    assert!([&creator.key, &cookie, crate::support::PASSWORD].iter().all(|secret| !log.contains(*secret)));
}

#[test]
fn a_restarted_node_has_its_links_cached_as_they_are_now_whatever_its_note_holds() {
    let mut app = App::with(&[("metrics_listen", &free_address())]);
    let creator = app.creator();
    let [quiet, busy, unvisited] = [(); 3].map(|()| creator.shorten(URL));
    for code in [&quiet, &busy, &busy, &busy] {
        app.visit(code).expect(302);
    }
    app.stop();
    let noted = std::fs::read_to_string(app.path("data/warm-codes")).unwrap();
    assert!(noted.starts_with(&busy), "{noted}");
    assert!(noted.contains(&quiet), "{noted}");
    assert!(!noted.contains(&unvisited), "{noted}");

    app.sql(&format!("INSERT INTO link_state (link_id, disabled) SELECT id, TRUE FROM links WHERE code = '{busy}'"));
    app.serve();
    // With one for the probe.
    let reads = format!("linkwren_store_reads_total {}\n", noted.lines().count() + 1);
    eventually("the links are loaded", || {
        [&reads, "linkwren_create_to_redirect_seconds "].iter().all(|line| app.metrics().contains(line))
    });
    assert_eq!([&quiet, &busy].map(|code| app.visit(code).status), [302, 410]);
    assert!(app.metrics().contains(&reads));

    app.stop();
    std::fs::write(app.path("data/warm-codes"), b"no-such-link\n\0\n\xff").unwrap();
    app.serve();
    assert_eq!(app.visit(&unvisited).status, 302);
}
