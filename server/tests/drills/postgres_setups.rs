//! Postgres as others run it: behind a pooler, in another encoding, and switched over.

use std::process::Command;

use serde_json::json;

use crate::{
    postgres::{self, Cable, Postgres},
    support::{App, Program, URL, at_once, eventually, free_port},
};

#[test]
fn pgbouncer_in_session_mode_works_as_installed() {
    let (server, folder, port) = (Postgres::start(), tempfile::tempdir().unwrap(), free_port());
    std::fs::set_permissions(folder.path(), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let config = format!(
        "[databases]\npostgres = host=127.0.0.1 port={} user=postgres\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nauth_type = any\nunix_socket_dir =\n",
        server.port
    );
    std::fs::write(folder.path().join("pgbouncer.ini"), config).unwrap();
    let mut pooler = Command::new("pgbouncer");
    pooler.args(rustix::process::geteuid().is_root().then_some("--user=nobody"));
    let _pooler = Program::start(pooler.arg("pgbouncer.ini").current_dir(folder.path()), port);

    let app = App::with(&[("database_url", &postgres::url(port))]);
    let admin = app.user("admin", "admin");
    let codes = at_once(40, |_| {
        let code = admin.shorten(URL);
        admin.get("/v1/links?q=spring");
        app.visit(&code).expect(302);
        code
    });
    app.cli(&["takedown", &codes[0], "--reason", "phishing"]);
    app.visit(&codes[0]).expect(410);
    assert_eq!(admin.stats_at(&codes[1], 1)["clicks"], 1);
}

#[test]
fn a_database_that_is_not_utf8_is_refused() {
    let server = Postgres::start();
    App::stopped(&[("database_url", &server.url())]).sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    let app = App::stopped(&[("database_url", &format!("postgres://postgres@127.0.0.1:{}/latin", server.port))]);
    assert!(app.refusal(&["serve"]).contains("encoding is LATIN1, and Linkwren needs UTF-8"));
}

#[test]
fn a_refusal_in_a_transaction_keeps_its_connection() {
    let server = Postgres::start();
    let app = App::with(&[("database_url", &server.url())]);
    let admin = app.user("admin", "admin");
    let code = admin.shorten(URL);
    admin.delete(&code);
    let browser = admin.browser();
    let connections = || app.number("SELECT sessions FROM pg_stat_database WHERE datname = 'postgres'");
    let before = connections();
    for _ in 0..30 {
        assert!(admin.patch(&code, json!({"title": "Too late"})).status >= 400);
        browser.call("set_role", &[("email", &admin.email), ("role", "creator")]).expect(409);
    }
    // The pools may still be filling.
    assert!(connections() - before < 20);
}

#[test]
fn a_takedown_arrives_after_a_switch_over_that_leaves_the_old_primary_up() {
    let old = Postgres::start();
    let cable = Cable::to(&old);
    let web = App::with(&[("database_url", &cable.url), ("roles", "web,worker")]);
    let (edge, admin) = (web.peer(&[("roles", "redirect")]), web.user("admin", "admin"));
    let code = admin.shorten(URL);
    edge.visit(&code).expect(302);

    let (new, on_old) = (old.replica(), App::stopped(&[("database_url", &old.url())]));
    on_old.sql("ALTER SYSTEM SET default_transaction_read_only = on");
    on_old.sql("SELECT pg_reload_conf()");
    assert!(new.run("pg_ctl -D data -w promote"));
    cable.move_to(&new);
    eventually("the takedown is taken", || admin.decide(&code, "takedown").status == 200);
    eventually("it holds", || edge.visit(&code).status == 410);
    eventually("all are healthy", || [&web, &edge].iter().all(|node| node.ailment().is_empty()));
}
