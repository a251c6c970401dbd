use serde_json::{Value, json};

use crate::support::{App, PASSWORD, URL, User, eventually, figures::days_ago};

/// Oldest first.
fn sentences(user: &User, query: &str) -> Vec<String> {
    let sentence = |entry: &Value| {
        ["actor", "action", "object"].map(|field| entry[field].as_str().unwrap()).join(" ").replace("@example.com", "")
    };
    user.get(&format!("/v1/audit?limit=1000&{query}"))["items"].as_array().unwrap().iter().rev().map(sentence).collect()
}

#[test]
fn each_reader_gets_their_part() {
    let app = App::start();
    let (admin, moderator, owner) =
        (app.user("admin", "admin"), app.user("moderator", "moderator"), app.user("owner", "creator"));
    app.team("team", &[(&owner, "owner")]);
    let (team, mut browser) = (app.key(&owner, &["--workspace", "team"]), app.browser());
    browser.address = "192.0.2.77".to_owned();
    browser.sign_in(&owner.email, "not the password").expect(401);
    browser.sign_in("my-secret@example.com", PASSWORD).expect(401);
    browser.sign_in(&owner.email, PASSWORD).expect(303);
    let browser = browser.within("team");
    browser.call("add_members", &[("emails", &moderator.email), ("role", "viewer")]).expect(200);
    browser.secret("create_key", &[("name", "=1+1"), ("current", PASSWORD)]);
    browser.page("/export");
    admin.browser().call("set_role", &[("email", &owner.email), ("role", "moderator")]).expect(200);
    admin.call("POST", "/v1/domains", json!({"host": "b.test"})).expect(201);
    moderator.decide(&team.shorten(URL), "takedown").expect(200);

    let of_team = [
        "command line made the workspace team",
        "command line made the key Command line",
        "owner added moderator",
        "owner made the key =1+1",
        "owner exported the links of team",
    ];
    assert_eq!(sentences(&team, ""), of_team);
    assert_eq!(
        sentences(&owner, "topic=sign_in"),
        ["Someone gave a wrong password for owner", "owner signed in with a password"]
    );
    assert_eq!(
        sentences(&owner, "topic=account"),
        ["command line made the account owner", "admin changed the role of owner"]
    );
    assert_eq!(sentences(&admin, "all=true&q=192.0.2.0/24").len(), 6);
    let all = admin.get("/v1/audit?all=true").to_string();
    assert!(all.contains("an unknown account") && !all.contains("my-secret") && !all.contains("192.0.2.77"));
    let moderated = sentences(&moderator, "all=true").join("\n");
    assert!(
        moderated.contains("moderator took down") && moderated.contains("b.test") && !moderated.contains("password"),
        "{moderated}"
    );
    moderator.call("GET", "/v1/audit?all=true&topic=sign_in", Value::Null).expect(422);
    assert_eq!(
        [format!("to={}", days_ago(2)), format!("from={}", days_ago(1))].map(|days| sentences(&team, &days).len()),
        [0, 5]
    );

    let file = browser.page("/audit.csv?topic=key&q=1%2B1");
    assert!(file.contains("Z,owner@example.com,192.0.2.0/24,key,made the key,'=1+1,,"), "{file}");
    assert_eq!(file.lines().count(), 2);
    eventually("the server's log has what a command did too", || {
        ["by=\"command line\"", "action=\"exported\" object=\"the audit log\""]
            .iter()
            .all(|words| app.log().contains(words))
    });
}

#[test]
fn strangers_cannot_flood_it() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    for n in 0..40 {
        app.browser().sign_in(&format!("{n}@example.com"), PASSWORD).expect(401);
    }
    assert_eq!(sentences(&admin, "all=true&topic=sign_in").len(), 30);
    app.browser().sign_in(&admin.email, "not the password").expect(401);
    assert_eq!(sentences(&admin, "topic=sign_in").len(), 1);
}

#[test]
fn a_new_team_does_not_read_a_deleted_one_s() {
    let app = App::start();
    let (first, second) = (app.creator(), app.user("second", "creator"));
    app.team("old", &[(&first, "owner")]);
    first.browser().within("old").call("delete_workspace", &[]).expect(200);
    app.team("new", &[(&second, "owner")]);
    assert_eq!(
        sentences(&app.key(&second, &["--workspace", "new"]), "topic=workspace"),
        ["command line made the workspace new"]
    );
}
