//! Outside things that fail, and come back.

use axum::http::StatusCode;

use crate::support::{App, Mock, URL, eventually, free_address, https_client};

#[test]
fn a_failure_shows_in_health_metrics_and_the_system_page_of_every_node() {
    let outside = Mock::start();
    outside.answer(500, "");
    let app = App::with(&[
        ("threat_feeds", &outside.url("/feed?key=s3cret")),
        ("feed_refresh_secs", "1"),
        ("moderation_webhook", &outside.url("/hook/s3cret")),
        ("edge_purge_url", &outside.url("/purge/s3cret")),
        ("metrics_listen", &free_address()),
    ]);
    let (web, admin) = (app.peer(&[("roles", "web")]), app.user("admin", "admin"));
    admin.shorten("http://192.0.2.1/");
    let all = "the edge purge is failing; the moderation webhook is failing; the threat feed is failing";
    eventually("both nodes say so", || app.ailment() == all && web.ailment() == all);
    let (page, metrics) = (admin.on(&web).browser().page("/system"), app.metrics());
    assert!(!page.contains("All is well"));
    assert_eq!(page.matches("<strong>Failing").count(), 3);
    for dependency in ["threat_feed", "webhook", "edge_purge"] {
        let line = metrics.lines().find(|line| line.contains(&format!("_up{{dependency=\"{dependency}\""))).unwrap();
        assert!(line.ends_with(" 0"), "{line}");
    }
    assert!([page, metrics].iter().all(|text| !text.contains("s3cret")));

    outside.answer(200, "bad.example");
    eventually("both recover", || app.ailment().is_empty() && web.ailment().is_empty());
}

#[test]
fn folders_that_cannot_be_written_are_failures_and_hold_up_no_takedown() {
    let app = App::with(&[
        ("database_url", ""),
        ("backup_every_secs", "1"),
        ("backup_dir", "away/backups"),
        ("archive_url", "away/clicks"),
    ]);
    let admin = app.user("admin", "admin");
    eventually("the folder is taken away", || {
        std::fs::remove_dir_all(app.path("away")).is_ok() && std::fs::write(app.path("away"), "").is_ok()
    });
    let code = admin.shorten(URL);
    app.visit(&code).expect(302);
    admin.decide(&code, "takedown").expect(200);
    eventually("all three are named", || {
        app.ailment() == "the backup is failing; the click archive is failing; the takedown journal is failing"
    });
    std::fs::remove_file(app.path("away")).unwrap();
    eventually("the takedown is written after all", || {
        std::fs::read_to_string(app.path("away/backups/takedowns.jsonl")).is_ok_and(|journal| journal.contains(&code))
    });
}

#[test]
fn an_authority_s_retry_after_outlasts_a_restart_and_a_shared_certificate_stands_in() {
    let authority = Mock::start();
    authority.handle(|_| (StatusCode::SERVICE_UNAVAILABLE, [("retry-after", "7200")]));
    let mut app = App::stopped(&[
        ("acme", "true"),
        ("acme_directory", &authority.url("/dir")),
        ("metrics_listen", &free_address()),
    ]);
    let urls = ["dashboard", "short"].map(|name| (format!("{name}_url"), format!("https://{name}.test:{}", app.port)));
    urls.iter().for_each(|(name, url)| app.set(name, url));
    // As 0.1.0 kept its one certificate.
    let shared = rcgen::generate_simple_self_signed(["dashboard.test", "short.test"].map(String::from)).unwrap();
    std::fs::create_dir_all(app.path("data/certificates")).unwrap();
    std::fs::write(
        app.path("data/certificates/cached_cert_x"),
        shared.signing_key.serialize_pem() + &shared.cert.pem(),
    )
    .unwrap();

    app.serve();
    eventually("both wait", || app.log().matches("retry_in_secs=7201").count() == 2);
    app.stop();
    app.serve();
    let client = https_client(shared.cert.pem().as_bytes()).build().unwrap();
    for (_, url) in urls {
        let health = client.get(format!("{url}/health")).send().unwrap().text().unwrap();
        assert!(health.contains("the certificate is failing"), "{health}");
    }
    assert!(app.metrics().contains("linkwren_certificate_expiry_timestamp_seconds{name=\"short.test\"} "));
    assert_eq!(authority.received().len(), 1);
}

/// A MaxMind database that puts every IPv4 address in one country.
fn geoip_file(country: &str) -> Vec<u8> {
    let text = |text: &str| [&[0x40 + text.len() as u8], text.as_bytes()].concat();
    let metadata: [(&str, &[u8]); 9] = [
        ("binary_format_major_version", &[0xa1, 2]),
        ("binary_format_minor_version", &[0xa0]),
        ("build_epoch", &[1, 2, 1]),
        ("database_type", &[0x40]),
        ("description", &[0xe0]),
        ("ip_version", &[0xa1, 4]),
        ("languages", &[0, 4]),
        ("node_count", &[0xc1, 1]),
        ("record_size", &[0xa1, 24]),
    ];
    let metadata = metadata.map(|(name, value)| [&text(name)[..], value].concat()).concat();
    let (tree, record) = ([0, 0, 17, 0, 0, 17], [&[0xe1][..], &text("country_code"), &text(country)].concat());
    [&tree[..], &[0; 16], &record, b"\xab\xcd\xefMaxMind.com\xe9", &metadata].concat()
}

#[test]
fn the_geoip_file_is_read_again_and_a_damaged_one_is_passed_over() {
    let mut app = App::stopped(&[("geoip_db", "countries.mmdb")]);
    std::fs::write(app.path("countries.mmdb"), geoip_file("SE")).unwrap();
    app.serve();
    let creator = app.creator();
    let is_counted_in = |country: &str| {
        let code = creator.shorten(URL);
        app.visit_with(&code, &[("x-forwarded-for", "192.0.2.1")]);
        creator.stats_at(&code, 1).to_string().contains(&format!("\"{country}\""))
    };
    std::fs::write(app.path("countries.mmdb"), "half a download").unwrap();
    eventually("that is a failure", || app.ailment().contains("geoip"));
    assert!(is_counted_in("SE"));
    std::fs::write(app.path("countries.mmdb"), geoip_file("NO")).unwrap();
    eventually("it is mended", || app.ailment().is_empty());
    assert!(is_counted_in("NO"));
}
