//! Find and replace in destinations.

use serde_json::{Value, json};

use crate::support::{App, User, eventually};

/// Returns its path.
fn preview(user: &User, body: Value) -> String {
    format!("/v1/replacements/{}", user.call("POST", "/v1/replacements", body).expect(201).json()["id"])
}

fn run(user: &User, path: &str, step: &str, end: &str) -> Value {
    user.call("POST", &format!("{path}/{step}"), Value::Null).expect(200);
    eventually("it ends", || user.get(path)["stage"] == end);
    user.get(path)
}

#[test]
fn a_site_move_is_previewed_applied_past_the_rate_limit_and_undone() {
    let app = App::with(&[("create_per_minute", "20")]);
    let (owner, peer) = (app.creator(), app.peer(&[("roles", "redirect")]));
    app.import(&owner, "alias,url,tags", (0..245).map(|n| format!("page-{n},old.example/{n}?a=%7e+b,site")));
    let old = "https://old.example/";
    let routed = owner.create(json!({"long_url": "https://new.example/", "tags": ["site"], "fallback_url": old}));
    let untagged = owner.shorten(old);
    owner.patch("page-0", json!({"locked": true})).expect(200);
    let block = [("pattern", "new.example/244"), ("allows", "false"), ("reason", "spam"), ("confirmed", "true")];
    app.user("moderator", "moderator").browser().call("add_rule", &block).expect(200);

    let path = preview(&owner, json!({"find": "//old.", "replace": "//new.", "tag": "site"}));
    assert_eq!([&owner.get(&path)["planned"], &owner.get(&path)["skipped"]], [244, 2]);
    let rows = owner.get(&format!("{path}/links?limit=1000"))["items"].clone();
    let row = |code: &str| rows.as_array().unwrap().iter().find(|row| row["code"] == code).unwrap().clone();
    assert_eq!(row("page-7")["changes"][0]["after"], "https://new.example/7?a=%7e+b");
    assert!(
        row("page-0")["reason"].to_string().contains("locked")
            && row("page-244")["reason"].to_string().contains("blocked")
    );
    assert!(peer.visit("page-7").location().starts_with(old));
    owner.call("POST", &format!("{path}/undo"), Value::Null).expect(409);

    owner.patch("page-1", json!({"long_url": "https://old.example/edited"})).expect(200);
    owner.delete("page-2").expect(204);
    let applied = run(&owner, &path, "apply", "applied");
    assert_eq!([&applied["changed"], &applied["skipped"]], [242, 3]);
    assert_eq!(run(&owner, &path, "apply", "applied"), applied);
    assert_eq!(peer.visit("page-7").location(), "https://new.example/7?a=%7e+b");
    assert_eq!(owner.link(&routed)["fallback_url"], "https://new.example/");
    assert!([&untagged, "page-0", "page-1"].iter().all(|code| app.visit(code).location().starts_with(old)));
    assert_eq!(app.number("SELECT COUNT(*) FROM link_history WHERE new_value LIKE '%new.example%'"), 242);

    owner.patch("page-3", json!({"long_url": "https://new.example/edited"})).expect(200);
    owner.patch("page-4", json!({"locked": true})).expect(200);
    assert_eq!(run(&owner, &path, "undo", "undone")["kept"], 2);
    owner.patch("page-4", json!({"locked": false})).expect(200);
    let undone = run(&owner, &path, "undo", "undone");
    assert_eq!([&undone["restored"], &undone["kept"]], [241, 1]);
    assert!(peer.visit("page-7").location().starts_with(old));
    assert_eq!([&owner.link(&routed)["long_url"], &owner.link(&routed)["fallback_url"]], ["https://new.example/", old]);
    assert_eq!(app.visit("page-3").location(), "https://new.example/edited");
    owner.call("POST", &format!("{path}/apply"), Value::Null).expect(409);
}

#[test]
fn a_worker_finishes_what_a_kill_left_unless_its_starter_has_lost_the_right() {
    let app = App::with(&[("roles", "redirect,web")]);
    let owners = ["stayer", "leaver"].map(|name| app.user(name, "creator"));
    let started = owners
        .each_ref()
        .map(|owner| (owner.shorten("https://old.example/"), preview(owner, json!({"find": "old", "replace": "new"}))));
    app.sql("UPDATE replacements SET stage = 'applying'");
    app.user("admin", "admin")
        .browser()
        .call("set_deactivated", &[("email", &owners[1].email), ("deactivated", "true")])
        .expect(200);
    let _worker = app.peer(&[("roles", "worker")]);
    eventually("both end", || app.number("SELECT COUNT(*) FROM replacements WHERE stage = 'applied'") == 2);
    eventually("it holds", || app.visit(&started[0].0).location() == "https://new.example/");
    assert_eq!(app.visit(&started[1].0).location(), "https://old.example/");
    assert_eq!(app.number("SELECT COUNT(*) FROM replacements WHERE stopped LIKE '%deactivated%'"), 1);
}

#[test]
fn a_replacement_that_finds_nothing_or_breaks_a_url_says_so_and_few_are_kept() {
    let app = App::start();
    let owner = app.creator();
    owner.shorten("https://old.example/");
    for (find, replace) in [(" ", "x"), ("old", "old"), ("OLD", "new"), ("%", "x")] {
        owner.call("POST", "/v1/replacements", json!({"find": find, "replace": replace})).expect(422);
    }
    for _ in 0..7 {
        let path = preview(&owner, json!({"find": "https:", "replace": "javascript:"}));
        assert_eq!(run(&owner, &path, "apply", "applied")["skipped"], 1);
    }
    assert_eq!(app.number("SELECT COUNT(*) FROM replaced_links"), 6);
}
