use std::os::unix::fs::PermissionsExt;

use crate::support::{App, at_once};

#[test]
fn commands_work_on_an_empty_installation_even_all_at_once() {
    let app = App::stopped(&[]);
    at_once(4, |n| app.cli(&["user", "add", &format!("{n}@example.com"), "--password-stdin"]));
    assert_eq!(app.cli(&["user", "list"]).lines().count(), 4);
    assert_eq!(app.cli(&["key", "add", "0@example.com"]).split_whitespace().count(), 1);
    for (arguments, cause) in [
        (&["user", "add", "0@example.com", "--password-stdin"][..], "already has an account"),
        (&["user", "add", "new@example.com"], "--password-stdin"),
        (&["user", "add", "new@example.com", "--role", "chef"], "creator, moderator, admin"),
        (&["key", "add", "nobody@example.com"], "no account for nobody@example.com"),
        (&["takedown", "nothing", "--reason", "x"], "no link"),
    ] {
        assert!(app.refusal(arguments).contains(cause), "{arguments:?}");
    }
}

#[test]
fn a_database_from_a_newer_version_is_refused() {
    let app = App::stopped(&[]);
    app.cli(&["user", "list"]);
    app.sql(
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
             SELECT 9999, description, success, checksum, execution_time FROM _sqlx_migrations WHERE version = 1",
    );
    assert!(app.refusal(&["serve"]).contains("newer version of Linkwren"));
}

#[test]
fn data_files_are_private_and_hold_no_secret_in_the_clear() {
    let app = App::with(&[("database_url", "")]);
    let creator = app.creator();
    let session = creator.browser().cookie.into_inner().unwrap().replace("linkwren=", "");
    let files: Vec<_> = std::fs::read_dir(app.path("data")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() >= 3);
    for path in files.into_iter().chain([app.path("data")]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        let content = String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()).into_owned();
        assert!([&creator.key, &session, crate::support::PASSWORD].iter().all(|secret| !content.contains(*secret)));
    }
}

#[test]
fn flags_override_the_environment_which_overrides_the_file() {
    let mut app = App::stopped(&[]);
    std::fs::write(app.path("linkwren.toml"), "short_url = 'http://localhost'").unwrap();
    assert!(app.refusal(&["serve"]).contains("same hostname"));
    app.set("short_url", "nonsense");
    assert!(app.refusal(&["serve"]).contains("`short_url` (from LINKWREN_SHORT_URL)"));
    app.cli(&["user", "list", "--short-url", "https://s.example"]);
    app.set("short_url", "https://s.example");
    app.set("colour", "red");
    assert!(app.refusal(&["serve"]).contains("unknown setting `colour`"));
}

#[test]
fn start_up_says_where_to_go_and_warns_once_of_an_unknown_proxy() {
    let app = App::with(&[("trusted_proxies", "")]);
    (0..3).for_each(|_| drop(app.visit_with("a-b", &[("x-forwarded-for", "192.0.2.1")])));
    let log = app.log();
    assert!(log.contains(&format!("curl http://localhost:{}/v1/links", app.port)));
    assert!(log.contains("ssh -L"));
    assert_eq!(log.matches("trusted_proxies").count(), 1);
    assert!(app.refusal(&["serve"]).contains("cannot listen"));
}

#[test]
fn what_kubernetes_sets_is_no_setting_but_a_mistaken_port_is_still_refused() {
    let mut app = App::stopped(&[
        ("service_host", "10.0.0.1"),
        ("port", "tcp://10.0.0.1:80"),
        ("db_port_5432_tcp_addr", "10.0.0.2"),
    ]);
    app.cli(&["user", "list"]);
    app.set("port", "8080");
    assert!(app.refusal(&["user", "list"]).contains("unknown setting `port`"));
}
