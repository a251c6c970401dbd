//! What each release wrote must open whole, and what it promised must hold. See ../released/README.md.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{App, Program, URL, User, database, eventually};

/// No request of a release without filters gets a null for these.
const NULL_WITH_FILTERS: [&str; 9] =
    ["clicks", "bots", "hours", "bot_kinds", "countries", "referrers", "devices", "browsers", "systems"];

fn releases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released")).unwrap();
    let releases: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    releases
}

/// The folders that have an installation's data.
fn recordings() -> Vec<PathBuf> {
    let within = releases().into_iter().flat_map(|release| std::fs::read_dir(release).unwrap());
    let all = releases().into_iter().chain(within.map(|entry| entry.unwrap().path()));
    all.filter(|folder| folder.join("expected.json").exists()).collect()
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The first thing in `old` that `new` has lost or changed. Additions are no break, unless they are required of callers.
fn first_break(old: &Value, new: &Value, at: &str) -> Option<String> {
    match (old, new) {
        (Value::Object(fields), _)
            if old["additionalProperties"] == false && fields.get("required") != new.get("required") =>
        {
            Some(format!("{at}/required"))
        }
        (Value::Object(fields), Value::Object(_)) => fields
            .iter()
            .filter(|(name, value)| !(value.is_string() && ["description", "summary"].contains(&name.as_str())))
            .find_map(|(name, value)| match new.get(name) {
                Some(now) => first_break(value, now, &format!("{at}/{name}")),
                None => Some(format!("{at}/{name}")),
            }),
        (Value::Array(items), Value::Array(now)) => items
            .iter()
            .find(|item| now.iter().all(|other| first_break(item, other, at).is_some()))
            .map(|item| format!("{at}: {item}")),
        (Value::String(_), Value::Array(types))
            if NULL_WITH_FILTERS.iter().any(|field| at.ends_with(&format!("/{field}/type")))
                && !at.contains("/Link/") =>
        {
            (json!([old, "null"]) != json!(types)).then(|| format!("{at}: {old} is now {new}"))
        }
        _ => (old != new).then(|| format!("{at}: {old} is now {new}")),
    }
}

#[test]
fn the_api_has_lost_nothing() {
    let document = App::start().anonymous().get("/v1/openapi.json");
    for release in releases() {
        let promised = json(&release.join("openapi.json"));
        assert_eq!(first_break(&promised, &document, ""), None);
        let mut broken = document.clone();
        broken["components"]["schemas"]["Link"]["properties"]["clicks"]["type"] = "string".into();
        assert!(first_break(&promised, &broken, "").is_some());
    }
}

#[test]
fn no_released_migration_is_edited() {
    for release in releases() {
        for line in std::fs::read_to_string(release.join("migrations.sha256")).unwrap().lines() {
            let (hash, file) = line.split_once("  ").unwrap();
            let now =
                Sha256::digest(std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file)).unwrap());
            assert_eq!(now.iter().map(|byte| format!("{byte:02x}")).collect::<String>(), hash, "{file}");
        }
    }
}

fn unpack(release: &Path, app: &App) {
    let copied = std::process::Command::new("cp").arg("-R").arg(release.join("data")).arg(app.path("")).status();
    assert!(copied.unwrap().success());
    let read = |name: &str| std::fs::read(app.path(name)).map(|packed| zstd::decode_all(&packed[..]).unwrap());
    match read("data/linkwren.sql.zst") {
        Ok(dump) => app.sql(&String::from_utf8(dump).unwrap()),
        Err(_) => std::fs::write(app.path("data/linkwren.db"), read("data/linkwren.db.zst").unwrap()).unwrap(),
    }
}

/// On Postgres the database gets the released schema from the released files.
#[test]
fn an_upgrade_that_is_killed_half_way_is_finished_by_the_next_start() {
    const LINKS: i64 = 200_000;
    let mut app = App::stopped(&[]);
    let is_sqlite = app.database().starts_with("sqlite");
    if is_sqlite {
        unpack(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0"), &app);
    } else {
        database::migrate_to(app.database(), 5);
        app.sql("INSERT INTO accounts (email, password_hash, role, created_at, signed_itself_up) VALUES ('admin@example.com', '', 'admin', 0, FALSE)");
    }
    let before = app.number("SELECT COUNT(*) FROM listings");
    app.sql(&format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {LINKS})
         INSERT INTO links (id, code, destination, creator_id, created_at)
         SELECT 1000000000000 + n, 'old-' || n, '{URL}', 1, n FROM numbers;
         INSERT INTO listings (link_id, owner_id, created_at, standing, tags, search)
         SELECT id, 1, created_at, 'live', 'print', code FROM links WHERE id > 1000000000000;
         INSERT INTO link_tags SELECT 1, 'print', id FROM links WHERE id > 1000000000000"
    ));
    let upgrade = Program::logged(app.command().arg("serve"), &app.path("log"));
    eventually("the long migration begins", || app.log().contains("upgrading the database: migration 3 of"));
    drop(upgrade);
    assert!(app.log().contains("finished migration 2 of"), "{}", app.log());
    assert_eq!(app.number("SELECT MAX(version) FROM _sqlx_migrations"), 7);

    app.serve();
    assert!(app.log().contains("finished migration 1 of"), "{}", app.log());
    assert_eq!(app.number("SELECT COUNT(*) FROM listings"), before + LINKS);
    assert_eq!(app.visit(&format!("old-{LINKS}")).location(), URL);
    let admin = app.key(&User { email: "admin@example.com".into(), ..app.anonymous() }, &[]);
    admin
        .call("POST", "/v1/domains", json!({"host": "a.test", "fallback_to_main": true, "free_aliases": true}))
        .expect(201);
    admin.post_link(json!({"long_url": URL, "domain": "a.test", "alias": "OLD-1"})).expect(409);
    let link = admin.link("old-1");
    assert_eq!(
        [&link["workspace"], &link["created_by"], &link["domain"]],
        ["admin@example.com", "admin@example.com", "127.0.0.1"]
    );
}

#[test]
fn a_released_database_and_archive_open_whole() {
    for release in recordings() {
        let (expected, mut app) = (json(&release.join("expected.json")), App::stopped(&[("archive_days", "0")]));
        app.set("short_url", "http://127.0.0.1:3000");
        let (is_dump, on_postgres) =
            (release.join("data/linkwren.sql.zst").exists(), app.database().starts_with("postgres"));
        if is_dump && !on_postgres {
            continue;
        }
        unpack(&release, &app);
        // As if it were made today.
        let stored = if is_dump {
            app.database().to_owned()
        } else {
            format!("sqlite:{}", app.path("data/linkwren.db").display())
        };
        database::execute(&stored, "UPDATE idempotency_keys SET expires_at = 99999999999999").unwrap();
        if on_postgres && !is_dump {
            app.cli(&["copy-to-postgres", app.database(), "--database-url", "sqlite:data/linkwren.db"]);
        }
        // Once as it was stored, and once with the figures made again from the archive.
        for round in 0..2 {
            app.serve();
            let admin = User {
                email: "admin@example.com".into(),
                key: expected["key"].as_str().unwrap().into(),
                port: app.port,
            };
            for (path, answer) in expected["answers"].as_object().unwrap() {
                assert_eq!(first_break(answer, &admin.get(path), path), None, "{}", release.display());
            }
            if let Some(retry) = expected.get("retry") {
                let headers = [("idempotency-key", retry["key"].as_str().unwrap())];
                let again = admin.send("POST", "/v1/links", &headers, Some(retry["request"].to_string().into()));
                assert_eq!(again.expect(201).json()["code"], retry["code"]);
            }
            for (code, answer) in expected["visits"].as_object().unwrap().iter().filter(|_| round == 1) {
                let reply =
                    code.split_once('@').map_or_else(|| app.visit(code), |(code, host)| app.visit_on(host, code));
                assert_eq!(json!([reply.status, reply.location()]), *answer, "{code}");
            }
            assert!(admin.browser().page("/moderation/audit").contains("took down"));
            assert_eq!(app.visit(&admin.shorten(URL)).status, 302);
            app.stop();
            if round == 0 {
                app.forget_figures();
                let day = expected["day"].as_str().unwrap();
                assert!(app.cli(&["clicks", "reprocess", "--from", day, "--to", day]).contains("rebuilt from"));
            }
        }
    }
}

#[test]
fn released_days_become_filterable_where_the_archive_reaches_and_are_never_zero_elsewhere() {
    let release = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0");
    let mut app = App::stopped(&[("archive_days", "0")]);
    unpack(&release, &app);
    if app.database().starts_with("postgres") {
        app.cli(&["copy-to-postgres", app.database(), "--database-url", "sqlite:data/linkwren.db"]);
    }
    std::fs::rename(app.path("data/clicks"), app.path("elsewhere")).unwrap();
    app.serve();
    let admin = app.key(&User { email: "admin@example.com".into(), ..app.anonymous() }, &[]);
    let all = admin.get("/v1/stats");
    let [device, country] = ["devices", "countries"].map(|view| all[view][0]["name"].as_str().unwrap().to_owned());
    assert_eq!(admin.get(&format!("/v1/stats?device={device}"))["clicks"], all["devices"][0]["clicks"]);
    let both = format!("?device={device}&country={country}");
    let unknown = admin.get(&format!("/v1/stats{both}"));
    assert!(unknown["clicks"].is_null() && unknown["unsorted"].as_i64() > Some(0), "{unknown}");
    assert!(admin.browser().page(&format!("/overview{both}&range=all")).contains("before there were filters"));

    app.stop();
    std::fs::remove_dir_all(app.path("data/clicks")).unwrap();
    std::fs::rename(app.path("elsewhere"), app.path("data/clicks")).unwrap();
    app.serve();
    eventually("the day is rebuilt", || admin.get(&format!("/v1/stats{both}"))["unsorted"] == 0);
    assert!(admin.get(&format!("/v1/stats{both}"))["clicks"].as_i64() > Some(0));
    assert_eq!(admin.get("/v1/stats"), all);
}
