//! Setting an organisation up through the API, and calling it from other sites.

use serde_json::{Value, json};

use crate::support::{App, URL, User};

fn with_key(user: &User, body: Value) -> User {
    User {
        key: user.call("POST", "/v1/keys", body).expect(201).json()["key"].as_str().unwrap().to_owned(),
        ..user.clone()
    }
}

#[test]
fn an_admin_s_script_sets_up_a_team() {
    let app = App::start();
    let (admin, owner, editor) = (app.user("admin", "admin"), app.creator(), app.user("editor", "creator"));
    admin.call("POST", "/v1/workspaces", json!({"name": "R & D", "owner": owner.email})).expect(201);
    let team = "/v1/workspaces/r%20%26%20d";
    admin.call("POST", "/v1/domains", json!({"host": "go.test", "workspaces": ["R & D"]})).expect(201);
    assert_eq!(admin.call("PATCH", team, json!({"default_domain": "go.test"})).json()["default_domain"], "go.test");
    let people = json!({"emails": [editor.email, "new@example.com"], "role": "viewer"});
    let added = admin.call("POST", &format!("{team}/members"), people).expect(200).json();
    assert_eq!([&added["items"][0]["outcome"], &added["items"][1]["outcome"]], ["added", "invited"]);
    admin.call("PATCH", &format!("{team}/members/{}", editor.email), json!({"role": "editor"})).expect(204);
    admin.call("DELETE", &format!("{team}/members/{}", owner.email), Value::Null).expect(409);
    let members = admin.get(&format!("{team}/members"));
    assert_eq!(members["items"][1]["role"], "editor");
    admin.call("DELETE", &format!("{team}/invitations/{}", members["invitations"][0]["id"]), Value::Null).expect(204);
    assert_eq!(admin.get(&format!("{team}/members"))["invitations"], json!([]));

    let service = with_key(&admin, json!({"name": "site", "workspace": "R & D", "service": true}));
    assert_eq!(service.post_link(json!({"long_url": URL})).json()["domain"], "go.test");
    service.call("POST", "/v1/keys", json!({"name": "another"})).expect(403);
    owner.call("GET", team, Value::Null).expect(404);
    let id = admin.get("/v1/keys?workspace=R%20%26%20D")["items"][0]["id"].clone();
    admin.call("DELETE", &format!("/v1/keys/{id}"), Value::Null).expect(204);
    service.post_link(json!({"long_url": URL})).expect(401);
}

#[test]
fn a_key_gives_no_more_than_it_has() {
    let app = App::start();
    let creator = app.creator();
    let brief = with_key(&creator, json!({"name": "brief", "expires_on": "2090-01-01"}));
    with_key(&brief, json!({"name": "child"}));
    assert_eq!(creator.get("/v1/keys")["items"][0]["expires_at"], "2090-01-02T00:00:00Z");
    let reader = with_key(&creator, json!({"name": "reader", "scope": "read"}));
    for path in ["/v1/keys", "/v1/workspaces"] {
        reader.call("POST", path, json!({"name": "more"})).expect(403);
    }
}

#[test]
fn a_rule_is_added_and_removed() {
    let app = App::start();
    let moderator = app.user("moderator", "moderator");
    let code = moderator.shorten(URL);
    moderator.call("POST", "/v1/moderation/rules", json!({"pattern": "shop.example.com", "reason": "x"})).expect(201);
    app.visit(&code).expect(410);
    assert_eq!(moderator.get("/v1/moderation/rules")["items"][0]["allows"], false);
    moderator.call("DELETE", "/v1/moderation/rules?pattern=shop.example.com", Value::Null).expect(200);
    app.visit(&code).expect(302);
}

#[test]
fn other_sites_may_call_the_api_and_not_the_dashboard() {
    let app = App::start();
    let asks = [("origin", "https://app.example"), ("access-control-request-headers", "authorization")];
    let preflight = app.request("OPTIONS", "localhost", "/v1/links", &asks).expect(204);
    assert_eq!(preflight.header("access-control-allow-headers"), "authorization");
    for reply in [preflight, app.request("GET", "localhost", "/v1/links", &asks).expect(401)] {
        assert_eq!(
            [reply.header("access-control-allow-origin"), reply.header("access-control-allow-credentials")],
            ["*", ""]
        );
    }
    for (method, path) in [("OPTIONS", "/fn/create_key"), ("GET", "/login")] {
        assert_eq!(app.request(method, "localhost", path, &asks).header("access-control-allow-origin"), "");
    }
}

#[test]
fn replies_say_what_is_left_of_a_limit() {
    let app = App::with(&[("create_per_minute", "2")]);
    let creator = app.creator();
    let [first, second, third] =
        [201, 201, 429].map(|status| creator.post_link(json!({"long_url": URL})).expect(status));
    assert_eq!(first.header("ratelimit-policy"), "\"create\";q=2;w=60");
    assert_eq!([first.header("ratelimit"), second.header("ratelimit")], ["\"create\";r=1;t=30", "\"create\";r=0;t=30"]);
    assert_eq!(third.header("ratelimit"), format!("\"create\";r=0;t={}", third.header("retry-after")));
}
