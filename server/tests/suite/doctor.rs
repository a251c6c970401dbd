use crate::support::{App, Mock, free_address, self_signed_for};

#[test]
fn a_sound_installation_passes_and_one_that_is_not_there_yet_is_not_made() {
    let mut app = App::stopped(&[]);
    let (is_sound, said) = app.outcome(&["doctor"]);
    assert!(
        !is_sound && said.contains("will be set up at the first start") && said.contains("Linkwren is running there"),
        "{said}"
    );
    assert!(!app.path("data").exists());
    app.user("admin", "admin");
    app.serve();
    let said = app.cli(&["doctor"]);
    assert!(
        said.contains("ok    The database") && said.contains("note  `threat_feeds`") && said.contains("Nothing failed"),
        "{said}"
    );
}

#[test]
fn each_fault_is_named_with_its_remedy_and_none_hides_another() {
    let (mut app, other) = (App::stopped(&[]), Mock::start());
    app.cli(&["domain", "add", "gone.invalid"]);
    self_signed_for(&app.path(""), "site", &["localhost"]);
    other.answer(200, "<html>Another shortener</html>");
    let closed = free_address();
    for (name, value) in [
        ("short_url", other.url("")),
        ("tls_cert", "site.crt".to_owned()),
        ("tls_key", "site.key".to_owned()),
        ("backup_dir", "site.key/backups".to_owned()),
        ("threat_feeds", format!("http://{closed}/feed")),
        ("geoip_db", "site.crt".to_owned()),
        ("smtp_url", format!("smtp://name:hunter2@{closed}")),
        ("mail_from", "links@example.com".to_owned()),
        ("oidc_issuer", format!("http://{closed}")),
        ("oidc_client_id", "linkwren".to_owned()),
        ("oidc_client_secret", "hunter2".to_owned()),
        ("moderation_webhook", format!("http://{closed}/hunter2")),
    ] {
        app.set(name, &value);
    }
    let (is_sound, said) = app.outcome(&["doctor"]);
    for (what, advice) in [
        ("The folder site.key/backups", "change `backup_dir`"),
        ("Certificates", "none is for gone.invalid"),
        ("DNS of gone.invalid", "A or AAAA record"),
        (&other.url("/"), "something other than Linkwren"),
        ("The threat feed", "`threat_feeds`"),
        ("The GeoIP file", "`geoip_db`"),
        ("Mail", "`smtp_url`"),
        ("Single sign-on", "`oidc_issuer`"),
        ("The moderation webhook", "cannot connect"),
    ] {
        assert!(
            said.lines().any(|line| line.starts_with(&format!("FAIL  {what}")) && line.contains(advice)),
            "{what}: {said}"
        );
    }
    assert!(!is_sound && !said.contains("hunter2") && said.contains("no admin can sign in"), "{said}");
}

#[test]
fn an_upgrade_that_is_due_is_told_and_not_made() {
    let app = App::stopped(&[]);
    app.creator();
    app.sql("DELETE FROM _sqlx_migrations WHERE version = (SELECT MAX(version) FROM _sqlx_migrations)");
    for _ in 0..2 {
        assert!(app.outcome(&["doctor"]).1.contains("the next start upgrades it, in 1 step"));
    }
}

#[test]
fn an_untrusted_certificate_and_an_emptied_feed_are_told_as_that() {
    let mut app = App::stopped(&[("tls_cert", "site.crt"), ("tls_key", "site.key"), ("threat_feeds", "feed.txt")]);
    app.set("short_url", &format!("https://127.0.0.1:{}", app.port));
    app.set("dashboard_url", &format!("https://localhost:{}", app.port));
    self_signed_for(&app.path(""), "site", &["localhost"]);
    std::fs::write(app.path("feed.txt"), "bad.example").unwrap();
    app.serve();
    std::fs::write(app.path("feed.txt"), "").unwrap();
    let said = app.outcome(&["doctor"]).1;
    assert!(said.contains("does not trust its certificate") && !said.contains("port open"), "{said}");
    assert!(said.contains("FAIL  The threat feed"), "{said}");
}
