//! What each release wrote must open whole, and what it promised must hold. See ../released/README.md.

use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{App, URL, User};

fn releases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released")).unwrap();
    let releases: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert!(!releases.is_empty());
    releases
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

#[test]
fn a_released_database_and_archive_open_whole() {
    for release in releases() {
        let (expected, mut app) = (json(&release.join("expected.json")), App::stopped(&[("archive_days", "0")]));
        app.set("short_url", "http://127.0.0.1:3000");
        let copied = std::process::Command::new("cp").arg("-R").arg(release.join("data")).arg(app.path("")).status();
        assert!(copied.unwrap().success());
        let packed = std::fs::read(app.path("data/linkwren.db.zst")).unwrap();
        std::fs::write(app.path("data/linkwren.db"), zstd::decode_all(&packed[..]).unwrap()).unwrap();
        if app.database().starts_with("postgres") {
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
                assert_eq!(first_break(answer, &admin.get(path), path), None);
            }
            for (code, answer) in expected["visits"].as_object().unwrap().iter().filter(|_| round == 1) {
                let reply = app.visit(code);
                assert_eq!(serde_json::json!([reply.status, reply.location()]), *answer, "{code}");
            }
            assert!(admin.browser().page("/moderation/audit").contains("took down"));
            assert_eq!(app.visit(&admin.shorten(URL)).status, 302);
            app.stop();
            if round == 0 {
                app.sql("DELETE FROM rollups; DELETE FROM click_days; UPDATE listings SET clicks = imported_clicks");
                let day = expected["day"].as_str().unwrap();
                assert!(app.cli(&["clicks", "reprocess", "--from", day, "--to", day]).contains("rebuilt from"));
            }
        }
    }
}
