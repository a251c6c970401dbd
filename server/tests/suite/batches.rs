//! Many links in one request, and `reuse`.

use serde_json::{Value, json};

use crate::support::{App, Reply, URL, User, at_once};

fn batch(user: &User, method: &str, links: &Value, key: Option<&str>) -> Reply {
    let headers = Vec::from_iter(key.map(|key| ("idempotency-key", key)));
    user.send(method, "/v1/batch/links", &headers, Some(json!({"links": links}).to_string().into()))
}

#[track_caller]
fn statuses(reply: &Reply) -> Vec<i64> {
    assert_eq!(reply.status, 200, "{}", reply.text());
    reply.json()["items"].as_array().unwrap().iter().map(|item| item["status"].as_i64().unwrap()).collect()
}

#[test]
fn each_link_has_a_result_of_its_own() {
    let app = App::start();
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    moderator.call("POST", "/v1/moderation/rules", json!({"pattern": "bad.example", "reason": "x"})).expect(201);
    moderator.create(json!({"long_url": URL, "alias": "taken-alias"}));
    let links = json!([
        {"long_url": URL, "alias": "first-alias"},
        {"long_url": URL, "alias": "FIRST-alias"},
        {"long_url": URL, "alias": "taken-alias"},
        {"long_url": "https://bad.example/"},
        {"long_url": URL, "expire_at": "2030-01-01T00:00:00Z"},
        7,
        {"long_url": "https://example.com/twice", "reuse": true},
        {"long_url": "https://example.com/twice", "reuse": true},
        {"long_url": URL, "password": "open"},
        {"long_url": "http://192.0.2.1/"},
    ]);
    let reply = batch(&creator, "POST", &links, None);
    assert_eq!(statuses(&reply), [201, 409, 409, 422, 422, 422, 201, 200, 201, 201]);
    let code = |at: usize| reply.json()["items"][at]["link"]["code"].as_str().unwrap().to_owned();
    assert_eq!(code(6), code(7));
    assert_eq!(app.visit("first-alias").location(), URL);
    assert_eq!(app.submit(&code(8), "password=open", &[]).location(), URL);
    assert_eq!(moderator.codes("/v1/moderation/queue"), [code(9)]);
}

#[test]
fn a_thousand_are_made_and_changed_once_however_often_they_are_sent() {
    let app = App::start();
    let (creator, other) = (app.creator(), app.peer(&[]));
    let links: Value =
        (0..1000).map(|n| json!({"long_url": format!("https://example.com/{n}"), "tags": ["a"]})).collect();
    let made = at_once(2, |n| batch(&creator.on([&app, &other][n]), "POST", &links, Some("one")).expect(200).json());
    assert_eq!(app.number("SELECT COUNT(*) FROM listings"), 1000);
    batch(&creator, "POST", &json!([{"long_url": URL}]), Some("one")).expect(422);
    batch(&creator, "POST", &json!(vec![json!({"long_url": URL}); 1001]), None).expect(422);

    let [codes, again] = [&made[0], &made[1]].map(|made| {
        Vec::from_iter(made["items"].as_array().unwrap().iter().map(|item| item["link"]["code"].as_str().unwrap()))
    });
    assert_eq!(codes, again);
    other.visit(codes[999]).expect(302);
    let changes: Value = codes.iter().map(|code| json!({"code": code, "long_url": URL, "tags": ["b"]})).collect();
    assert_eq!(statuses(&batch(&creator, "PATCH", &changes, Some("two"))), [200; 1000]);
    assert_eq!(other.visit(codes[999]).location(), URL);
    assert_eq!(creator.get("/v1/tags")["items"], json!([{"name": "b", "links": 1000}]));
    assert_eq!(app.number("SELECT COUNT(*) FROM link_history"), 2000);
    creator.patch(codes[0], json!({"long_url": "https://example.com/later"})).expect(200);
    batch(&creator, "PATCH", &changes, Some("two")).expect(200);
    assert_eq!(app.visit(codes[0]).location(), "https://example.com/later");
}

#[test]
fn a_change_that_is_refused_spoils_no_other() {
    let app = App::start();
    let creator = app.creator();
    let [own, locked] = [false, true].map(|locked| creator.create(json!({"long_url": URL, "locked": locked})));
    let foreign = app.user("other", "creator").shorten(URL);
    let changes: Value =
        [&own, &own, &locked, &foreign].iter().map(|code| json!({"code": code, "disabled": true})).collect();
    assert_eq!(statuses(&batch(&creator, "PATCH", &changes, None)), [200, 409, 409, 404]);
    assert_eq!([&own, &locked, &foreign].map(|code| app.visit(code).status), [410, 302, 302]);
}

#[test]
fn batches_count_against_the_quota_of_imports() {
    let app = App::with(&[("import_rows_per_day", "3")]);
    let (creator, two) = (app.creator(), json!([{"long_url": URL}, {"long_url": URL}]));
    let first = batch(&creator, "POST", &two, Some("one"));
    assert!(first.header("ratelimit").starts_with("\"import\";r=1;t="), "{:?}", first.headers);
    assert_eq!(statuses(&batch(&creator, "POST", &two, Some("one"))), [201, 201]);
    assert_eq!(statuses(&batch(&creator, "POST", &two, None)), [201, 429]);
    assert_eq!(statuses(&batch(&app.user("admin", "admin"), "POST", &json!(vec![&two[0]; 4]), None)), [201; 4]);
}

#[test]
fn reuse_finds_only_a_live_link_that_answers_alike() {
    let app = App::start();
    let creator = app.creator();
    let ask = |user: &User, mut more: Value| {
        (more["long_url"], more["reuse"]) = (URL.into(), true.into());
        user.post_link(more)
    };
    let rules = json!([{"when": {"country": ["SE"]}, "long_url": "https://example.com/se"}]);
    let kinds =
        [json!({"rules": rules}), json!({"max_clicks": 5}), json!({"tags": ["a"]}), json!({"alias": "same-again"})];
    for more in kinds {
        let code = ask(&creator, more.clone()).expect(201).json()["code"].clone();
        assert_eq!(ask(&creator, more).expect(200).json()["code"], code);
    }
    assert_eq!(ask(&creator, json!({})).expect(200).json()["tags"], json!(["a"]));
    (0..2).for_each(|_| drop(ask(&creator, json!({"password": "x"})).expect(201)));
    creator.patch("same-again", json!({"disabled": true})).expect(200);
    ask(&creator, json!({"alias": "same-again"})).expect(409);
    ask(&app.key(&creator, &["--scope", "create"]), json!({})).expect(403);
    let other = app.user("other", "creator");
    assert_eq!(at_once(4, |_| ask(&other, json!({})).status).iter().filter(|status| **status == 201).count(), 1);
}

#[test]
fn a_misprint_follows_its_link_in_a_batch_that_changes_both() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    admin.create(json!({"long_url": URL, "alias": "spring-poster"}));
    admin.call("POST", "/v1/misprints", json!({"spelling": "sprng-poster", "code": "spring-poster"})).expect(201);
    let changes =
        json!([{"code": "sprng-poster", "tags": ["a"]}, {"code": "spring-poster", "long_url": "https://example.com/"}]);
    assert_eq!(statuses(&batch(&admin, "PATCH", &changes, None)), [200, 200]);
    assert_eq!(app.visit("sprng-poster").location(), "https://example.com/");
}
