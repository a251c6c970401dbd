//! Teams that own links.

use serde_json::{Value, json};

use crate::support::{
    App, PASSWORD, URL, User,
    moderation::{QUEUE, decide, report, seen},
};

const IN_TEAM: [&str; 2] = ["--workspace", "team"];

/// An owner and an editor, each with a personal key.
fn site() -> (App, User, User) {
    let app = App::start();
    let (ann, bob) = (app.user("ann", "creator"), app.user("bob", "creator"));
    app.team("team", &[(&ann, "owner"), (&bob, "editor")]);
    (app, ann, bob)
}

#[test]
fn colleagues_see_the_same_links_and_figures_and_an_admin_sees_all() {
    let (app, ann, bob) = site();
    let (anns, bobs, admin) = (app.key(&ann, &IN_TEAM), app.key(&bob, &IN_TEAM), app.user("admin", "admin").browser());
    let [first, second] = [&anns, &bobs].map(|user| user.create(json!({"long_url": URL, "tags": ["spring"]})));
    let private = bob.create(json!({"long_url": URL, "alias": "bobs-own"}));
    for code in [&first, &second, &second, &private] {
        app.visit(code).expect(302);
    }
    bob.stats_at(&private, 1);
    anns.stats_at(&second, 2);
    for user in [&anns, &bobs] {
        assert_eq!(user.codes("/v1/links?tag=spring"), [&*second, &first]);
        assert_eq!(user.get("/v1/stats?tag=spring")["clicks"], 3);
    }
    anns.patch(&second, json!({"title": "Spring"})).expect(200);
    let page = ann.browser().page(&format!("/links/{second}/settings")).replace("<!>", "");
    assert!(
        page.contains("bob@example.com</strong> made the link")
            && page.contains("ann@example.com</strong> changed the title")
    );
    // A personal key acts in the personal workspace alone, and a team's key in the team.
    for (user, code) in [(&bob, &second), (&bobs, &private), (&anns, &private)] {
        user.call("GET", &format!("/v1/links/{code}"), Value::Null).expect(404);
    }
    let (everything, tagged) = (admin.page("/w/all/"), admin.page("/w/all/?tag=spring&sort=clicks"));
    assert!([&first, &second, &private].iter().all(|code| everything.contains(*code)));
    assert!(tagged.contains(&first) && !tagged.contains(&private));
    assert!(admin.page("/w/all/overview/stats.csv?range=all").contains(",4,"));
    bob.browser().get("/w/all/").expect(404);

    let taken = |user: &User| user.post_link(json!({"long_url": URL, "alias": "BOBS-own"})).expect(409).text();
    assert!(taken(&bob).contains("your link to https://shop.example.com"));
    assert!(!taken(&ann).contains("shop.example.com"));
}

#[test]
fn a_link_moves_with_its_tags_and_figures_only_by_an_owner_and_never_off_its_brand() {
    let (app, ann, bob) = site();
    app.cli(&["domain", "add", "brand.test", "--workspace", "team"]);
    let (anns, bobs) = (app.key(&ann, &IN_TEAM), app.key(&bob, &IN_TEAM));
    let code = bob.create(json!({"long_url": URL, "tags": ["Spring"]}));
    app.visit(&code).expect(302);
    bob.stats_at(&code, 1);
    let token = bob.browser().share(&code);
    for (to, status) in [("nowhere", 422), ("ann@example.com", 422), ("TEAM", 200)] {
        bob.patch(&code, json!({"workspace": to})).expect(status);
    }
    assert_eq!(anns.get("/v1/stats?tag=spring")["clicks"], 1);
    assert_eq!(anns.link(&code)["created_by"], bob.email);
    assert_eq!(bob.codes("/v1/links?tag=spring"), [""; 0]);
    app.browser().get(&format!("/shared/{token}")).expect(404);
    assert!(ann.browser().page(&format!("/links/{code}/settings")).contains("moved the link"));

    bobs.patch(&code, json!({"workspace": bob.email, "title": "Mine"})).expect(403);
    assert_eq!(bobs.patch(&code, json!({"workspace": "team"})).expect(200).json()["title"], Value::Null);
    let branded = anns.create(json!({"long_url": URL, "domain": "brand.test", "tags": ["brand"]}));
    anns.patch(&branded, json!({"workspace": ann.email})).expect(403);

    let browser = ann.browser().within("team");
    let moving = |tag: &str| browser.call("move_links", &[("to", &ann.email), ("tag", tag), ("confirmed", "true")]);
    assert!(moving("").expect(403).text().contains("may not have links on brand.test"));
    assert!(moving("spring").expect(200).text().contains("Handed 1 link to ann@example.com"));
    assert_eq!((ann.codes("/v1/links"), anns.codes("/v1/links")), (vec![code], vec![branded]));
}

#[test]
fn a_leaver_loses_access_and_keys_and_leaves_links_and_shares_to_review() {
    let (app, ann, bob) = site();
    let (bobs, service, browser) = (app.key(&bob, &IN_TEAM), app.service_key("team"), bob.browser().within("team"));
    let code = bobs.shorten(URL);
    let token = browser.share(&code);
    let owners = ann.browser().within("team");
    assert!(!owners.page("/workspace").contains("Share links to review"));

    owners.call("set_member", &[("email", &bob.email)]).expect(200);
    bobs.call("GET", "/v1/links", Value::Null).expect(401);
    browser.get("/").expect(404);
    bob.browser().get(&format!("/links/{code}")).expect(404);
    assert_eq!(app.visit(&code).status, 302);
    assert!(service.link(&service.shorten(URL))["created_by"].as_str().unwrap().starts_with("website (service key "));
    assert!(owners.page("/workspace").contains("Shared by bob@example.com"));
    owners.call("set_shared", &[("code", &code), ("shared", "true")]).expect(200);
    assert!(!owners.page("/workspace").contains("Share links to review"));
    app.browser().get(&format!("/shared/{token}")).expect(200);

    // From a stale page, a new role does not bring them back. Joining again does not bring their keys back.
    owners.call("set_member", &[("email", &bob.email), ("role", "owner")]).expect(404);
    app.cli(&["workspace", "member", "team", &bob.email, "--role", "editor"]);
    bobs.call("GET", "/v1/links", Value::Null).expect(401);
    for role in ["none", "editor"] {
        assert!(app.refusal(&["workspace", "member", "team", &ann.email, "--role", role]).contains("last owner"));
    }
    assert_eq!(app.cli(&["workspace", "list"]), "team\t2 members\tactive\n");
    assert!(!app.cli(&["user", "list"]).contains("website"));
}

#[test]
fn people_are_added_or_invited_several_at_a_time_and_an_invitation_is_as_good_as_its_issuer() {
    let (app, ann, bob) = site();
    let (cat, owners) = (app.user("cat", "creator"), ann.browser().within("team"));
    let add = |emails: &str| owners.call("add_members", &[("emails", emails), ("role", "viewer")]);
    add("cat@example.com, oops").expect(422);
    cat.browser().get("/w/team/").expect(404);
    let answer = add("Cat <cat@example.com>, bob@example.com\ndan@example.com eve@example.com").expect(200).json();
    let added: Vec<(String, String, Option<String>)> =
        serde_json::from_str(answer["Reveal"].as_str().unwrap()).unwrap();
    assert_eq!(
        added.iter().map(|added| added.1.as_str()).collect::<Vec<_>>()[..3],
        ["has joined as viewer.", "is in already, as editor.", "is invited as viewer."]
    );
    cat.browser().get("/w/team/").expect(200);
    let redeem = |nth: usize| {
        let (browser, token) = (app.browser(), added[nth].2.as_ref().unwrap().rsplit('=').next().unwrap());
        (browser.call("redeem", &[("token", token), ("password", PASSWORD)]).status, browser.get("/w/team/").status)
    };
    assert_eq!(redeem(2), (200, 200));
    app.cli(&["workspace", "member", "team", &bob.email, "--role", "owner"]);
    app.cli(&["workspace", "member", "team", &ann.email, "--role", "editor"]);
    assert_eq!(redeem(3).0, 404);
}

#[test]
fn an_address_that_someone_has_taken_first_gets_into_no_other_team_without_its_link() {
    let (app, ann, bob) = site();
    app.team("other", &[(&bob, "owner")]);
    let invite = |owner: &User, team: &str, email: &str| {
        let answer = owner.browser().within(team).call("add_members", &[("emails", email), ("role", "editor")]).text();
        answer.split("token=").nth(1).map(|rest| rest[..43].to_owned())
    };
    let (early, own) =
        (invite(&ann, "team", "new@example.com").unwrap(), invite(&bob, "other", "new@example.com").unwrap());
    let browser = app.browser();
    let redeem =
        |token: &str, password: &str| browser.call("redeem", &[("token", token), ("password", password)]).status;
    assert_eq!(redeem(&own, PASSWORD), 200);
    assert!(browser.page(&format!("/invite?token={early}")).contains("Give the password of new@example.com"));

    let later = invite(&ann, "team", "new@example.com").unwrap();
    browser.get("/w/team/").expect(404);
    assert_eq!(
        [redeem(&later, "not the password"), redeem(&later, PASSWORD), redeem(&later, PASSWORD)],
        [422, 200, 404]
    );
    browser.get("/w/team/").expect(200);

    let admins =
        app.user("admin", "admin").browser().secret("invite", &[("email", "mod@example.com"), ("role", "moderator")]);
    assert_eq!(invite(&ann, "team", "mod@example.com"), None);
    assert_eq!(redeem(&admins, PASSWORD), 200);
}

#[test]
fn anyone_makes_a_workspace_until_an_admin_says_otherwise_and_an_empty_one_can_go() {
    let (app, ann, _) = site();
    let (browser, admin) = (ann.browser(), app.user("admin", "admin").browser());
    for (name, status) in [("R&D é", 200), ("TEAM", 409), ("All", 422), ("a@b.example", 422), ("a/b", 422), (" ", 422)]
    {
        browser.call("create_workspace", &[("name", name)]).expect(status);
    }
    let within = ann.browser().within("R%26D%20%C3%A9");
    assert!(within.page("/workspace").contains("<title>R&amp;D é · Linkwren</title>"));
    let key = User { key: within.secret("create_key", &[("current", PASSWORD), ("name", "x")]), ..ann.clone() };
    assert_eq!(key.codes("/v1/links"), [""; 0]);
    within.call("delete_workspace", &[]).expect(200);
    key.call("GET", "/v1/links", Value::Null).expect(401);

    app.cli(&["domain", "add", "brand.test", "--workspace", "team"]);
    assert!(ann.browser().within("team").call("delete_workspace", &[]).expect(409).text().contains("brand.test"));
    admin.call("set_workspaces_open", &[("on", "false")]).expect(200);
    browser.call("create_workspace", &[("name", "Sales")]).expect(403);
    admin.call("create_workspace", &[("name", "Sales")]).expect(200);
}

#[test]
fn suspending_an_account_stops_what_it_made_elsewhere_and_each_suspension_is_lifted_by_itself() {
    let (app, ann, bob) = site();
    let (moderator, anns) = (app.user("moderator", "moderator"), app.key(&ann, &IN_TEAM));
    let (made, brought, others) = (app.key(&bob, &IN_TEAM).shorten(URL), bob.shorten(URL), anns.shorten(URL));
    bob.patch(&brought, json!({"workspace": "team"})).expect(200);
    let (browser, statuses) = (moderator.browser(), || [&made, &brought, &others].map(|code| app.visit(code).status));
    assert_eq!(statuses(), [302; 3]);
    let undo = decide(&browser, &[seen(&app, &made)], "suspend").expect(200).json()["Go"]["undo"].to_string();
    assert_eq!(statuses(), [410, 410, 302]);

    report(&app, &others, "spam", "192.0.2.1").expect(202);
    let suspend =
        |on: &str| browser.call("suspend_workspace", &[("name", "team"), ("suspended", on), ("reason", "Spam")]);
    suspend("true").expect(200);
    assert_eq!(statuses(), [410; 3]);
    assert_eq!(moderator.codes(QUEUE), [""; 0]);
    assert!(anns.post_link(json!({"long_url": URL})).expect(403).text().contains("team is suspended"));
    anns.patch(&others, json!({"workspace": ann.email})).expect(403);
    assert!(ann.browser().page("/w/team/").contains("This workspace is suspended"));
    assert_eq!(app.visit(&ann.shorten(URL)).status, 302);

    suspend("false").expect(200);
    assert_eq!(statuses(), [410, 410, 302]);
    assert_eq!(moderator.codes(QUEUE), [&*others]);
    browser.call("undo_decision", &[("id", &undo), ("confirmed", "true")]).expect(200);
    assert_eq!(statuses(), [302; 3]);
}

#[test]
fn a_restore_repeats_a_workspace_s_suspension() {
    let (app, ann, _) = site();
    let (code, moderator) = (app.key(&ann, &IN_TEAM).shorten(URL), app.user("moderator", "moderator").browser());
    moderator.call("suspend_workspace", &[("name", "team"), ("suspended", "true"), ("reason", "Spam")]).expect(200);
    app.sql("UPDATE workspaces SET suspension = NULL");
    app.cli(&["recovery", "begin"]);
    crate::support::eventually("it is stopped again", || app.visit(&code).status == 410);
    assert!(app.cli(&["workspace", "list"]).contains("suspended"));
}

#[test]
fn a_key_keeps_to_its_scope_and_its_last_day() {
    let (app, ann, _) = site();
    let moderator = app.user("moderator", "moderator");
    let (code, reader) = (ann.shorten(URL), app.key(&moderator, &["--scope", "read"]));
    reader.get(QUEUE);
    assert!(reader.decide(&code, "takedown").expect(403).text().contains("scope write"));
    assert!(app.refusal(&["key", "add", &moderator.email, "--workspace", "team"]).contains("is not in team"));
    assert!(app.refusal(&["key", "add", &ann.email, "--expires", "2020-01-01"]).contains("over"));

    let today = jiff::Timestamp::now().strftime("%F").to_string();
    let brief = app.key(&ann, &["--expires", &today]);
    brief.link(&code);
    app.sql("UPDATE api_keys SET expires_at = expires_at - 86400000");
    assert!(brief.call("GET", "/v1/links", Value::Null).expect(401).text().contains("expired"));
}

#[test]
fn files_go_into_and_out_of_a_workspace_on_its_default_domain() {
    let (app, ann, bob) = site();
    app.cli(&["domain", "add", "brand.test", "--workspace", "team"]);
    let (owners, editors) = (ann.browser().within("team"), bob.browser().within("team"));
    owners.call("set_default_domain", &[("domain", "brand.test")]).expect(200);
    std::fs::write(app.path("links.csv"), format!("alias,url\nJobs,{URL}\n")).unwrap();
    app.cli(&["import", "links.csv", "--workspace", "team"]);

    // One uploads, and another imports it from the address without a workspace.
    let page = editors.upload(format!("alias,url\ndocs/setup,{URL}\n")).expect(303).location().to_owned();
    crate::support::eventually("the preview", || owners.page(&page).contains("Import 1 link"));
    ann.browser().call("import_upload", &[("id", page.rsplit('/').next().unwrap())]).expect(200);
    crate::support::eventually("the import", || editors.page(&page).contains("Import finished"));
    assert_eq!(["jobs", "DOCS/setup"].map(|alias| app.visit_on("brand.test", alias).status), [302, 302]);

    let anns = app.key(&ann, &IN_TEAM);
    assert_eq!([&anns, &ann].map(|user| user.link(&user.shorten(URL))["domain"].clone()), ["brand.test", "127.0.0.1"]);
    let export: Vec<Value> =
        serde_json::from_str(&app.cli(&["export", "--workspace", "team", "--format", "json"])).unwrap();
    assert_eq!(
        export.iter().map(|link| link["created_by"].clone()).collect::<Vec<_>>(),
        ["command line", &ann.email, &ann.email]
    );
    assert!(export.iter().all(|link| link["workspace"] == "team" && link["domain"] == "brand.test"));
}

#[test]
fn one_person_with_one_domain_meets_none_of_it() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    let (code, browser) = (admin.shorten(URL), admin.browser());
    for path in ["/", "/overview", &format!("/links/{code}/settings"), "/import"] {
        let page = browser.page(path);
        for word in ["Workspace", "workspace<", "Preferences", "Domain", "Move"] {
            assert!(!page.contains(word), "{word} on {path}");
        }
    }
}
