//! Rollups in ClickHouse, through kills and outages. The suite's tests of figures run on it too.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    process::Command,
};

use serde_json::{Value, json};

use crate::{
    postgres::Postgres,
    support::{
        App, Program, URL, clickhouse, database, eventually,
        figures::{by, click_on, days_ago, events},
        free_address, free_port,
    },
};

struct Server {
    folder: tempfile::TempDir,
    port: u16,
}

impl Server {
    fn new() -> Self {
        let server = Self { folder: tempfile::tempdir().unwrap(), port: free_port() };
        std::fs::write(server.folder.path().join("config.xml"), include_str!("../../../deploy/local-clickhouse.xml"))
            .unwrap();
        server
    }

    fn start(&self) -> Program {
        let line = format!(
            "--config-file={0}/config.xml -- --http_port={1} --path={0}/",
            self.folder.path().display(),
            self.port
        );
        Program::start(Command::new("clickhouse-server").args(line.split(' ')), self.port)
    }

    fn database(&self) -> String {
        clickhouse::create(&format!("http://127.0.0.1:{}", self.port))
    }
}

/// Returns once the broker has it. Without an id, the broker does not know a repeat.
fn publish(port: u16, message: &[u8]) {
    let mut broker = TcpStream::connect(("127.0.0.1", port)).unwrap();
    let head = format!("CONNECT {{}}\r\nSUB done 1\r\nPUB linkwren.clicks done {}\r\n", message.len());
    broker.write_all(&[head.as_bytes(), message, b"\r\n"].concat()).unwrap();
    assert!(BufReader::new(broker).lines().any(|line| line.unwrap().contains("\"seq\"")));
}

#[test]
fn each_click_counts_once_through_repeats_time_outs_and_kills() {
    let (postgres, server, nats) = (Postgres::start(), Server::new(), free_port());
    let _running = server.start();
    let line = format!("-a 127.0.0.1 -p {nats} -js -sd nats");
    let _broker =
        Program::start(Command::new("nats-server").args(line.split(' ')).current_dir(server.folder.path()), nats);
    let (url, broker) = (server.database(), format!("nats://127.0.0.1:{nats}"));
    let app = App::with(&[
        ("database_url", &postgres.url()),
        ("clickhouse_url", &url),
        ("nats_url", &broker),
        ("roles", "redirect,web"),
    ]);
    let worker = || app.peer(&[("nats_url", &broker), ("roles", "worker"), ("metrics_listen", &free_address())]);
    let (mut doomed, creator) = (worker(), app.creator());
    let code = creator.shorten(URL);
    let click = |times: usize| (0..times).for_each(|_| drop(app.visit(&code).expect(302)));
    let is_everywhere = |clicks: i64| {
        eventually("all figures have them", || {
            [creator.stats(&code), creator.get("/v1/stats"), creator.link(&code)]
                .iter()
                .all(|it| it["clicks"] == clicks)
        });
    };
    let stored =
        |table: &str, sum: &str| clickhouse::ask(&url, &format!("SELECT {sum} FROM {table}")).parse::<i64>().unwrap();
    click(10);
    is_everywhere(10);
    eventually("its lag is a metric", || doomed.metrics().contains("\nlinkwren_click_fold_lag_seconds"));

    // Its batch is in ClickHouse, the claim times out, and it tries again.
    database::locked(app.database(), "applied_batches", || {
        click(20);
        eventually("the batch is there twice", || stored("increments", "sum(clicks)") >= 50);
        doomed.kill();
    });
    let mut doomed = worker();
    is_everywhere(30);

    // The rollup has the fold, and the totals do not.
    database::locked(app.database(), "listings", || {
        click(5);
        eventually("the fold is half done", || stored("rollups", "max(clicks)") == 35);
        assert_eq!([&creator.stats(&code)["clicks"], &creator.link(&code)["clicks"]], [35, 30]);
        doomed.kill();
    });
    let workers = [worker(), worker()];
    is_everywhere(35);

    let message = events(&app, &days_ago(1), vec![(code.clone(), json!({})); 7]).0;
    let of_link = format!("/v1/links/{code}/stats?from={}", days_ago(1));
    database::locked(app.database(), "click_days", || {
        publish(nats, &message);
        eventually("a link's own figures do not wait for the fold", || creator.get(&of_link)["clicks"] == 42);
    });
    for _ in 0..2 {
        (0..2).for_each(|_| publish(nats, &message));
        eventually("they are taken", || workers[0].metrics().contains("click_log_backlog{consumer=\"rollups\"} 0"));
    }
    eventually("they are folded", || workers[0].metrics().contains("linkwren_click_fold_lag_seconds 0.0"));
    let all = format!("/v1/stats?from={}", days_ago(1));
    assert_eq!(
        [&creator.get(&all)["clicks"], &creator.get(&of_link)["clicks"], &creator.link(&code)["clicks"]],
        [42; 3]
    );
    assert_eq!(
        [app.number("SELECT COUNT(*) FROM rollups"), app.number("SELECT CAST(SUM(clicks) AS BIGINT) FROM traffic")],
        [0, 42]
    );
}

#[test]
fn figures_move_in_whole_and_only_they_are_missed_in_an_outage() {
    let server = Server::new();
    let running = server.start();
    let mut app = App::with(&[("country_header", "CF-IPCountry")]);
    let admin = app.user("admin", "admin");
    let code = admin.shorten(URL);
    click_on(&app, &days_ago(400), [(code.clone(), json!({"country": "GB"}))]);
    app.visit(&code);
    let (path, url) = (format!("/v1/links/{code}/stats?from={}", days_ago(400)), server.database());
    admin.stats_at(&code, 2);
    assert!(app.refusal(&["clicks", "copy-to-clickhouse"]).contains("`clickhouse_url` is not set"));
    app.set("clickhouse_url", &url);
    assert!(app.cli(&["clicks", "copy-to-clickhouse"]).contains("2 rollups"));

    // The server that is still running counts this in the database, and the next start brings it along.
    app.visit(&code);
    eventually("it is counted", || admin.get(&path)["clicks"] == 3);
    let before = admin.get(&path);
    app.stop();
    app.serve();
    eventually("the figures are the same", || admin.call("GET", &path, Value::Null).json() == before);
    app.visit(&code);
    eventually("a new click is added", || admin.link(&code)["clicks"] == 4);
    app.cli(&["clicks", "copy-to-clickhouse"]);
    assert_eq!(admin.get(&path)["clicks"], 4);

    drop(running);
    (0..3).for_each(|_| drop(app.visit_with(&code, &[("cf-ipcountry", "SE")]).expect(302)));
    eventually("its health says so", || app.ailment().contains("ClickHouse"));
    for path in [&path, "/v1/stats"] {
        assert!(admin.call("GET", path, Value::Null).expect(503).text().contains("Figures are unavailable"));
    }
    let (browser, other) = (admin.browser(), admin.shorten(URL));
    assert!(browser.page("/").contains(&code));
    app.cli(&["takedown", &other, "--reason", "Spam"]);
    for page in [
        format!("/links/{code}"),
        format!(
            "/moderation/case?subject=link:{}",
            app.number(&format!("SELECT id FROM links WHERE code = '{other}'"))
        ),
    ] {
        assert!(browser.page(&page).contains("Figures are unavailable"), "{page}");
    }
    let _running = server.start();
    eventually("the clicks have waited", || admin.call("GET", &path, Value::Null).json()["clicks"] == 7);
    assert_eq!(by(&admin.get(&path), "countries"), json!({"SE": 3, "unknown": 3, "GB": 1}));

    app.stop();
    app.set("clickhouse_url", "");
    assert!(app.refusal(&["serve"]).contains("every node needs `clickhouse_url`"));
    app.set("clickhouse_url", &server.database());
    app.serve();
    admin.call("GET", &path, Value::Null).expect(503);
    eventually("the cause is given", || admin.browser().page("/system").contains("its tables are gone"));
}

#[test]
fn a_day_that_clickhouse_lost_comes_back_without_counting_twice() {
    let server = Server::new();
    let (_running, url, day) = (server.start(), server.database(), days_ago(3));
    let app = App::with(&[("clickhouse_url", &url)]);
    let creator = app.creator();
    let code = creator.shorten(URL);
    click_on(&app, &day, vec![(code.clone(), json!({})); 2]);
    clickhouse::ask(&url, "TRUNCATE TABLE rollups");
    app.cli(&["clicks", "reprocess", "--from", &day, "--to", &day]);
    let stats = creator.get(&format!("/v1/links/{code}/stats?from={day}"));
    assert_eq!([&stats["clicks"], &creator.link(&code)["clicks"]], [2, 2]);
}
