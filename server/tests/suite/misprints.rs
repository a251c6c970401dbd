use serde_json::{Value, json};

use crate::support::{App, URL, User, eventually};

fn misprints(user: &User) -> Value {
    let items = user.get("/v1/misprints")["items"].as_array().unwrap().clone();
    items.iter().map(|item| json!([item["domain"], item["spelling"], item["visits"], item["nearest"]])).collect()
}

fn adopt(user: &User, spelling: &str, code: &str) -> crate::support::Reply {
    user.call("POST", "/v1/misprints", json!({"spelling": spelling, "code": code}))
}

#[test]
fn a_domain_s_workspace_sees_what_people_mistype_and_leads_it_to_the_link() {
    let app = App::start();
    let (admin, owner, stranger) = (app.user("admin", "admin"), app.creator(), app.user("other", "creator"));
    admin.call("POST", "/v1/domains", json!({"host": "a.test", "workspaces": [owner.email]})).expect(201);
    let rules = json!([{"when": {"query": {"app": null}}, "long_url": "https://apps.example.com/"}]);
    owner.create(json!({"long_url": URL, "alias": "spring-poster", "domain": "a.test", "rules": rules}));
    stranger.create(json!({"long_url": URL, "alias": "shared-menu"}));
    for _ in 0..3 {
        app.visit_on("a.test", "sprng-poster").expect(404);
        app.visit_on("a.test", "sprng-poster.");
        app.visit_on("a.test", "nothing-like-it");
        app.visit_on("a.test", "wp-login.php");
        app.request("GET", "a.test", "/sprin-poster", &[("user-agent", "curl/8")]);
        app.visit("shard-menu");
    }
    app.visit_on("a.test", "asked-once");
    let own = [json!(["a.test", "sprng-poster", 6, "spring-poster"]), json!(["a.test", "nothing-like-it", 3, null])];
    let all = json!([own[0], ["127.0.0.1", "shard-menu", 3, "shared-menu"], own[1]]);
    eventually("they are written", || misprints(&admin) == all);
    assert_eq!([misprints(&owner), misprints(&stranger)], [json!(own), json!([])]);
    assert!(owner.browser().page("/overview").contains("See the misprints"));

    adopt(&stranger, "shard-menu", "shared-menu").expect(403);
    adopt(&owner, "nothing-like-it", "spring-poster").expect(422);
    for _ in 0..2 {
        adopt(&owner, "sprng-poster", "spring-poster").expect(201);
    }
    assert_eq!(app.visit_on("a.test", "sprng-poster").location(), URL);
    assert_eq!(app.visit_on("a.test", "sprng-poster?app").location(), "https://apps.example.com/");
    assert_eq!(misprints(&owner), json!([own[1]]));

    let after = |code: &str, edit: Value| {
        owner.patch(code, edit).expect(200);
        let reply = app.visit_on("a.test", "sprng-poster");
        (reply.status, reply.location().to_owned())
    };
    let [second, own] = ["https://example.com/second", "https://example.com/own"].map(str::to_owned);
    assert_eq!(after("spring-poster", json!({"long_url": second})), (302, second.clone()));
    assert_eq!(after("spring-poster", json!({"password": "open sesame"})).1, "");
    assert_eq!(after("spring-poster", json!({"password": null, "max_clicks": 1})).0, 410);
    assert_eq!(after("spring-poster", json!({"max_clicks": null})), (302, second));
    adopt(&owner, "spring-postr", "spring-poster").expect(201);
    assert_eq!(after("sprng-poster", json!({"long_url": own})), (302, own.clone()));
    assert_eq!(after("spring-poster", json!({"long_url": URL})), (302, own));
    owner.delete("spring-poster").expect(204);
    assert_eq!(["spring-postr", "sprng-poster"].map(|code| app.visit_on("a.test", code).status), [410, 302]);
    assert_eq!(adopt(&admin, "shard-menu", "shared-menu").expect(201).json()["workspace"], stranger.email);
}

#[test]
fn a_generated_code_can_be_mended_but_no_gate_is_got_round() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    let slip = |code: &str| format!("{}{}", if code.starts_with('0') { '1' } else { '0' }, &code[1..]);
    let (open, gated) = (admin.shorten(URL), admin.create(json!({"long_url": URL, "password": "open sesame"})));
    adopt(&admin, &slip(&open), &open).expect(201);
    eventually("it redirects", || app.visit(&slip(&open)).location() == URL);
    adopt(&admin, &slip(&gated), &gated).expect(409);
    app.visit(&slip(&gated)).expect(404);
}
