//! Behind Varnish, with the configuration of deploy/, and the whole local example.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::json;

use crate::support::{
    App, BROWSER, Mock, Program, URL, User, eventually,
    figures::{IPHONE, by},
    free_address, free_port, send,
};

fn varnish(app: &App, port: u16) -> Program {
    let vcl = include_str!("../../../deploy/varnish.vcl").replace("\"3000\"", &format!("\"{}\"", app.port));
    std::fs::write(app.path("site.vcl"), vcl).unwrap();
    let mut varnish = Command::new("varnishd");
    varnish
        .args(["-F", "-j", "none", "-T", "none", "-a", &format!("127.0.0.1:{port}"), "-f"])
        .arg(app.path("site.vcl"))
        .arg("-n")
        .arg(app.path("varnish"));
    Program::start(&mut varnish, port).with_children()
}

#[test]
fn a_cached_redirect_is_purged_in_every_spelling_once_the_purge_can_be_made() {
    let (port, second_cache) = (free_port(), Mock::start());
    let app = App::with(&[
        ("edge_max_age", "3600"),
        ("metrics_listen", &free_address()),
        ("edge_purge_url", &format!("{},http://127.0.0.1:{port}/", second_cache.url("/purge/{key}"))),
    ]);
    let _varnish = varnish(&app, port);
    eventually("the first purge is through", || {
        app.number("SELECT COUNT(*) FROM options WHERE name LIKE 'edge_purged:%'") == 2
    });

    let admin = app.user("admin", "admin");
    let (code, bystander) = (admin.create(json!({"long_url": URL, "alias": "at-the-edge"})), admin.shorten(URL));
    let through = |path: &str| send(port, "GET", "127.0.0.1", &format!("/{path}"), &[], None);
    let spellings = || [code.as_str(), "AT-THE-EDGE.", "at-the-edge?x"].map(|path| through(path).status);
    (0..10).for_each(|_| assert_eq!((spellings(), through(&bystander).status), ([302; 3], 302)));
    assert_eq!(admin.stats_at(&code, 2)["clicks"], 2, "only what the cache fetches is counted");

    let limited = admin.create(json!({"long_url": "https://example.com/", "forward_query": true, "max_clicks": 2}));
    send(port, "HEAD", "127.0.0.1", &format!("/{limited}"), &[], None).expect(200);
    for query in ["a=1", "a=2"] {
        assert_eq!(through(&format!("{limited}?{query}")).location(), format!("https://example.com/?{query}"));
    }
    through(&limited).expect(410);

    second_cache.answer(500, "");
    admin.decide(&code, "takedown").expect(200);
    eventually("one cache is purged while the other fails", || {
        spellings() == [410; 3] && second_cache.received().len() > 2
    });
    let case =
        format!("/moderation/case?subject=link:{}", app.number("SELECT id FROM links WHERE code = 'at-the-edge'"));
    let browser = admin.browser();
    eventually("the case says so", || browser.page(&case).contains("purged from 1 of 2 caches"));
    eventually("and so do the metrics", || !app.metrics().contains("edge_purge_lag_seconds 0.0\n"));
    second_cache.answer(200, "");
    eventually("the case is through", || browser.page(&case).contains("purged from 2 of 2 caches"));
    eventually("nothing waits", || app.metrics().contains("edge_purge_lag_seconds 0.0\n"));
    eventually("the other catches up", || {
        app.number("SELECT COUNT(DISTINCT value) FROM options WHERE name LIKE 'edge_purged:%'") == 1
    });
    assert!(through(&bystander).header("x-varnish").contains(' '), "another link is still cached");
    assert!(second_cache.received().pop().unwrap().uri.starts_with("/purge/link-"));
}

#[test]
fn the_local_example_runs_the_whole_topology() {
    let (folder, base) = (tempfile::tempdir().unwrap(), 31_000 + (std::process::id() % 50) as u16 * 20);
    std::fs::set_permissions(folder.path(), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut example = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy/local-cluster"));
    example
        .arg(folder.path().join("run"))
        .env("LINKWREN", env!("CARGO_BIN_EXE_linkwren"))
        .env("BASE_PORT", base.to_string());
    let _example = Program::start(&mut example, base).with_children();
    let key = std::fs::read_to_string(folder.path().join("run/api-key")).unwrap().trim().to_owned();
    let admin = User { email: String::new(), key, port: base + 1 };
    let code = admin.shorten(URL);
    let through = || send(base, "GET", "127.0.0.1", &format!("/{code}"), &[], None).status;
    assert_eq!((through(), &admin.stats_at(&code, 1)["clicks"]), (302, &json!(1)));
    // More than the cache's lifetime of 5 s would let through in the time that this may take.
    eventually("the collector counts its hits", || {
        through() == 302 && admin.stats(&code)["clicks"].as_i64() > Some(30)
    });
    admin.decide(&code, "takedown").expect(200);
    eventually("the edge forgets it", || through() == 410);
}

#[test]
fn the_collector_counts_what_varnish_answers() {
    const LINKS: usize = 5000;
    const VISITS: usize = 100_000;
    let (port, metrics) = (free_port(), free_port());
    let app = App::with(&[("edge_max_age", "300"), ("country_header", "CF-IPCountry")]);
    let _varnish = varnish(&app, port);
    let admin = app.user("admin", "admin");
    app.import(&admin, "alias,url", (0..LINKS).map(|n| format!("edge-{n},{URL}")));
    let (log, into_log) = std::io::pipe().unwrap();
    let mut ncsa = Command::new("varnishncsa");
    ncsa.args(["-j", "-t", "off", "-f", concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/varnishncsa.format"), "-n"]);
    let _ncsa = Program::piped(ncsa.arg(app.path("varnish")).stdin(Stdio::null()).stdout(into_log));
    let mut collect = app.command();
    collect.args(["clicks", "collect"]).env("LINKWREN_METRICS_LISTEN", format!("127.0.0.1:{metrics}")).stdin(log);
    let _collector = Program::logged(&mut collect, &app.path("collector.log"));
    eventually("the collector listens", || TcpStream::connect(("127.0.0.1", metrics)).is_ok());
    let metrics = || send(metrics, "GET", "127.0.0.1", "/metrics", &[], None).text();
    eventually("it reads the log", || {
        send(port, "GET", "127.0.0.1", "/robots.txt", &[], None).expect(200);
        !metrics().contains("result=\"other\"} 0\n")
    });

    let (mut cache, mut sent) = (BufReader::new(TcpStream::connect(("127.0.0.1", port)).unwrap()), HashMap::new());
    for n in 0..VISITS {
        let ((agent, system), country) =
            ([(IPHONE, "iOS"), (BROWSER, "Windows")][n % 3 % 2], ["SE", "GB", "DE"][n % 7 % 3]);
        let ((query, source), site) = ([("", "link"), ("?qr", "qr")][n % 11 % 2], format!("{}.example", n % 13));
        let request = format!(
            "GET /edge-{}{query} HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: {agent}\r\nCF-IPCountry: {country}\r\n\
             Referer: https://{site}/\"\r\nX-Forwarded-For: 2001:db8:{:x}::1\r\n\r\n",
            n % LINKS,
            n % 60_013,
        );
        cache.get_mut().write_all(request.as_bytes()).unwrap();
        let head: Vec<String> = (&mut cache).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert!(head[0].contains(" 302 "), "{head:?}");
        for row in [("systems", system), ("countries", country), ("sources", source), ("referrers", &site)] {
            *sent.entry((row.0, row.1.to_owned())).or_insert(0.0) += 1.0;
        }
    }
    eventually("they are counted", || admin.get("/v1/stats")["clicks"].as_u64() >= Some(VISITS as u64 * 999 / 1000));
    let stats = admin.get("/v1/stats");
    println!("{} of {VISITS} counted\n{}", stats["clicks"], metrics());
    assert!(stats["clicks"].as_u64() <= Some(VISITS as u64));
    assert!(metrics().contains("edge_hit_ratio 0.95") || metrics().contains("edge_hit_ratio 0.949"));
    for ((view, name), visits) in sent {
        assert!((by(&stats, view)[&name].as_f64().unwrap() / visits - 1.0_f64).abs() < 0.01, "{view} {name}");
    }
}
