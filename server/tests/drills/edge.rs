//! Behind Varnish, with the configuration of deploy/, and the whole local example.

use std::{path::Path, process::Command};

use serde_json::json;

use crate::support::{App, Mock, Program, URL, User, eventually, free_port, send};

#[test]
fn a_cached_redirect_is_purged_in_every_spelling_once_the_purge_can_be_made() {
    let (port, second_cache) = (free_port(), Mock::start());
    let app = App::with(&[
        ("edge_max_age", "3600"),
        ("edge_purge_url", &format!("{},http://127.0.0.1:{port}/", second_cache.url("/purge/{key}"))),
    ]);
    let vcl = include_str!("../../../deploy/varnish.vcl").replace("\"3000\"", &format!("\"{}\"", app.port));
    std::fs::write(app.path("site.vcl"), vcl).unwrap();
    let mut varnish = Command::new("varnishd");
    varnish
        .args(["-F", "-j", "none", "-T", "none", "-a", &format!("127.0.0.1:{port}"), "-f"])
        .arg(app.path("site.vcl"))
        .arg("-n")
        .arg(app.path("varnish"));
    let _varnish = Program::start(&mut varnish, port).with_children();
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
    second_cache.answer(200, "");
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
    admin.decide(&code, "takedown").expect(200);
    eventually("the edge forgets it", || through() == 410);
}
