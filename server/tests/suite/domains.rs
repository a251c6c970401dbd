//! Several short domains.

use serde_json::{Value, json};

use crate::support::{
    App, Reply, URL, User, eventually,
    moderation::{QUEUE, report},
};

const A: &str = "a.test";
const B: &str = "b.test";
const MAIN: &str = "127.0.0.1";

/// With two more domains, which are added while it runs, and an admin.
fn site() -> (App, User) {
    let app = App::start();
    let admin = app.user("admin", "admin");
    app.cli(&["domain", "add", A]);
    admin.call("POST", "/v1/domains", json!({"host": "B.Test."})).expect(201);
    (app, admin)
}

fn set(admin: &User, host: &str, settings: Value) -> Reply {
    admin.call("PATCH", &format!("/v1/domains/{host}"), settings)
}

fn claim(user: &User, host: &str, alias: &str) -> Reply {
    user.post_link(json!({"long_url": to(host), "alias": alias, "domain": host}))
}

fn to(host: &str) -> String {
    format!("https://example.com/{host}")
}

#[test]
fn a_link_answers_on_its_own_domain_alone_on_every_node() {
    let (app, admin) = site();
    let (peer, creator) = (app.peer(&[("roles", "redirect")]), app.creator());
    admin.call("POST", "/v1/domains", json!({"host": "bücher.test", "also": ["old.test"]})).expect(201);
    for host in [A, MAIN, "bücher.test"] {
        claim(&creator, host, "spring-sale").expect(201);
    }
    claim(&creator, A, "SPRING-sale").expect(409);
    let code = creator.create(json!({"long_url": URL, "domain": A}));
    for node in [&app, &peer] {
        assert_eq!(node.visit_on("A.TEST.", "Spring-Sale.").location(), to(A));
        assert_eq!(node.visit_on("unknown.test", "spring-sale").location(), to(MAIN));
        assert_eq!(node.visit_on("old.test", "spring-sale").location(), "https://example.com/b%C3%BCcher.test");
        assert_eq!([A, B, MAIN].map(|host| node.visit_on(host, &code).status), [302, 404, 404]);
        // The form in which it is stored and cached cannot be typed.
        assert_eq!(node.visit("1%1Fspring-sale").status, 404);
    }
    assert_eq!(creator.link(&code)["short_url"], format!("http://{A}:{}/{code}", app.port));
    assert_eq!(creator.codes(&format!("/v1/links?domain={A}")), [&code, "spring-sale"]);
    assert_eq!(
        app.cli(&["domain", "list"]).lines().collect::<Vec<_>>()[..2],
        ["127.0.0.1\tmain\teveryone", "a.test\topen\teveryone"]
    );
}

#[test]
fn a_code_alone_names_the_main_link_or_the_only_one() {
    let (app, admin) = site();
    let (ann, bob) = (app.creator(), app.user("bob", "creator"));
    let made = claim(&ann, A, "spring-sale").expect(201);
    assert_eq!(made.location(), "/v1/links/spring-sale?domain=a.test");
    claim(&bob, MAIN, "spring-sale").expect(201);
    assert_eq!([&ann, &bob, &admin].map(|user| user.link("spring-sale")["domain"].clone()), [A, MAIN, MAIN]);
    claim(&ann, B, "spring-sale").expect(201);
    ann.delete("spring-sale").expect(409);
    for (domain, status) in [(MAIN, 404), ("no.test", 404), (B, 204)] {
        ann.delete(&format!("spring-sale?domain={domain}")).expect(status);
    }
    assert_eq!([A, B, MAIN].map(|host| app.visit_on(host, "spring-sale").status), [302, 410, 302]);
}

#[test]
fn reports_previews_takedowns_and_yourls_know_the_domain() {
    let (app, admin) = site();
    for host in [A, MAIN] {
        claim(&admin, host, "spring-sale").expect(201);
    }
    let short_url = format!("http://{A}:{}/spring-sale", app.port);
    let preview = app.visit_on(A, "spring-sale+").text();
    assert!(preview.contains(&format!("/report?link=http%3A%2F%2Fa.test%3A{}%2Fspring-sale", app.port)), "{preview}");
    report(&app, &short_url, "spam", "192.0.2.1").expect(202);
    let case = &admin.get(QUEUE)["items"][0];
    assert_eq!([&case["code"], &case["domain"], &case["title"]], ["spring-sale", A, "a.test/spring-sale"]);

    let yourls = |query: &str| admin.get(&format!("/yourls-api.php?signature={}&format=json&{query}", admin.key));
    assert_eq!(yourls(&format!("action=expand&shorturl={short_url}"))["longurl"], to(A));
    assert_eq!(yourls("action=expand&shorturl=spring-sale")["longurl"], to(MAIN));
    assert!(yourls("action=shorturl&url=example.com&domain=b.test")["shorturl"].as_str().unwrap().contains(B));
    let qr =
        |query: &str| admin.call("GET", &format!("/v1/links/spring-sale/qr.svg{query}"), Value::Null).expect(200).bytes;
    assert_ne!(qr(""), qr("?domain=a.test"));

    app.cli(&["takedown", &short_url, "--reason", "spam"]);
    assert_eq!([A, MAIN].map(|host| app.visit_on(host, "spring-sale").status), [410, 302]);
}

#[test]
fn a_hostname_belongs_to_one_thing_and_no_link_leads_to_one() {
    let (_app, admin) = site();
    set(&admin, A, json!({"also": ["old.test"]})).expect(200);
    for (host, status) in
        [("localhost", 422), ("a.test", 409), ("old.test", 409), ("a.test:80", 422), ("10.0.0.1", 422), ("", 422)]
    {
        admin.call("POST", "/v1/domains", json!({"host": host})).expect(status);
        set(&admin, B, json!({"also": [host, "localhost"]})).expect(if host.is_empty() { 422 } else { status });
    }
    for url in ["http://a.test/x", "https://OLD.test.:8443/"] {
        admin.post_link(json!({"long_url": url})).expect(422);
        set(&admin, B, json!({"not_found_redirect": url})).expect(422);
    }
    set(&admin, B, json!({"root_redirect": "https://www.b.test/", "also": ["www.b.test"]})).expect(422);
    assert_eq!(admin.get("/v1/domains?limit=2")["items"].as_array().unwrap().len(), 2);
    assert_eq!(admin.get("/v1/domains?limit=2&cursor=a.test")["items"][0]["host"], B);
}

#[test]
fn a_domain_with_links_can_only_be_closed() {
    let (app, admin) = site();
    claim(&admin, A, "spring-sale").expect(201);
    claim(&admin, A, "autumn-sale").expect(201);
    admin.delete("autumn-sale").expect(204);
    set(&admin, A, json!({"closed": true})).expect(200);
    assert_eq!(claim(&admin, A, "winter-sale").expect(422).json()["field"], "domain");
    assert_eq!(app.visit_on(A, "spring-sale").status, 302);
    admin.delete("spring-sale").expect(204);
    admin.call("POST", "/v1/domains", json!({"host": "c.test", "fallback_to_main": true})).expect(201);
    for (host, status) in [(A, 409), (MAIN, 409), ("c.test", 409), (B, 204), (B, 404)] {
        admin.call("DELETE", &format!("/v1/domains/{host}"), Value::Null).expect(status);
    }
    claim(&admin, B, "winter-sale").expect(422);
}

#[test]
fn root_and_not_found_destinations_are_screened_and_never_hide_a_stopped_link() {
    let (app, admin) = site();
    let settings = json!({"root_redirect": "https://home.example/", "not_found_redirect": "https://lost.example/"});
    set(&admin, A, settings.clone()).expect(200);
    claim(&admin, A, "spring-sale").expect(201);
    admin.decide("spring-sale", "takedown").expect(200);
    let answers = || ["", "never-made", "zzzzzzz"].map(|path| app.visit_on(A, path).location().to_owned());
    assert_eq!(answers(), ["https://home.example/", "https://lost.example/", "https://lost.example/"]);
    for (path, status) in
        [("spring-sale", 410), ("never-made+", 404), (".well-known/assetlinks.json", 404), ("v1/links", 404)]
    {
        app.visit_on(A, path).expect(status);
    }
    assert_eq!(app.visit_on(B, "never-made").status, 404);

    let (browser, rule) =
        (admin.browser(), [("pattern", "lost.example"), ("confirmed", "true"), ("allows", "false"), ("reason", "x")]);
    browser.call("add_rule", &rule).expect(200);
    assert_eq!(answers(), ["https://home.example/", "", ""]);
    assert!(browser.page("/domains/a.test").contains("Visitors are not sent there now"));
    assert_eq!(set(&admin, B, settings).expect(422).json()["field"], "not_found_redirect");
    browser.call("remove_rule", &rule[..2]).expect(200);
    assert_eq!(answers()[1], "https://lost.example/");
}

#[test]
fn a_feed_that_comes_to_list_a_root_destination_stops_it() {
    let mut app = App::stopped(&[("threat_feeds", "feed.txt"), ("feed_refresh_secs", "1")]);
    std::fs::write(app.path("feed.txt"), "https://other.example/x\n").unwrap();
    app.serve();
    set(&app.user("admin", "admin"), MAIN, json!({"root_redirect": "https://home.example/"})).expect(200);
    assert_eq!(app.visit("").status, 302);
    std::fs::write(app.path("feed.txt"), "https://other.example/x\nhttps://home.example/\n").unwrap();
    eventually("the root stays put", || app.visit("").status == 200);
}

#[test]
fn a_domain_serves_its_name_logo_and_association_files() {
    let (app, admin) = site();
    let files = json!({"apple": {"applinks": {"details": []}}, "android": [{"relation": []}]});
    let svg = "data:image/png;base64,PHN2Zy8+";
    let domain = set(&admin, A, json!({"name": "<Acme>", "logo": svg, "app_links": files})).expect(200).json();
    assert_eq!(domain["app_links"], files);
    for (path, name) in
        [(".well-known/apple-app-site-association", "apple"), (".well-known/assetlinks.json", "android")]
    {
        let file = app.visit_on(A, path).expect(200);
        assert_eq!((file.header("content-type"), &file.json()), ("application/json", &files[name]));
        app.visit_on(B, path).expect(404);
    }
    let page = app.visit_on(A, "never-made").text();
    assert!(page.contains("&lt;Acme&gt;") && page.contains("/.well-known/linkwren-logo"), "{page}");
    assert!(!app.visit("never-made").text().contains("Acme"));
    let logo = app.visit_on(A, ".well-known/linkwren-logo");
    assert_eq!((logo.header("content-type"), logo.text().as_str()), ("image/svg+xml", "<svg/>"));
    assert!(logo.header("content-security-policy").contains("sandbox"));
    for bad in [json!({"logo": "data:image/png;base64,aGk="}), json!({"app_links": {"apple": []}}), json!({"host": B})]
    {
        set(&admin, A, bad).expect(422);
    }
    set(&admin, A, json!({"app_links": null})).expect(200);
    app.visit_on(A, ".well-known/assetlinks.json").expect(404);
}

#[test]
fn falling_back_finds_the_main_link_and_no_new_alias_takes_its_visitors() {
    let (app, admin) = site();
    let creator = app.creator();
    for (host, alias) in [(MAIN, "spring-sale"), (MAIN, "own-first"), (A, "own-first"), (MAIN, "imported")] {
        claim(&admin, host, alias).expect(201);
    }
    set(&admin, A, json!({"fallback_to_main": true})).expect(200);
    let leads = |alias: &str| app.visit_on(A, alias).location().to_owned();
    assert_eq!(["spring-sale", "own-first", "imported"].map(leads), [to(MAIN), to(A), to(MAIN)]);
    claim(&creator, A, "Spring-Sale").expect(409);
    // What an admin brings from another shortener is in print, and holds from the next click.
    app.import(&admin, "code,domain,url", [format!("imported,{A},{}", to(A))].into_iter());
    assert_eq!(leads("imported"), to(A));

    report(&app, "http://a.test/spring-sale", "spam", "192.0.2.1").expect(202);
    assert_eq!(admin.get(QUEUE)["items"][0]["domain"], MAIN);
    admin.decide("spring-sale", "takedown").expect(200);
    assert_eq!(app.visit_on(A, "spring-sale").status, 410);
    set(&admin, A, json!({"fallback_to_main": false})).expect(200);
    assert_eq!(app.visit_on(A, "spring-sale").status, 404);
}

#[test]
fn free_aliases_are_of_any_shape_and_capture_no_code() {
    let (app, admin) = site();
    let creator = app.creator();
    claim(&creator, A, "jobs").expect(422);
    assert_eq!(set(&admin, A, json!({"workspaces": [creator.email]})).expect(200).json()["free_aliases"], true);
    for alias in ["a", "pricing", "docs/setup", "menu.pdf", "café", "straße", "login", "paypal"] {
        claim(&creator, A, alias).expect(201);
    }
    for typed in ["A", "PRICING", "Pricing.", "docs/setup/", "MENU.pdf", "CAF%C3%89", "cafe%CC%81", "STRASSE"] {
        assert_eq!(app.visit_on(A, typed).location(), to(A), "{typed}");
    }
    assert_eq!(creator.link("docs%2Fsetup")["code"], "docs/setup");
    let code = creator.create(json!({"long_url": URL, "domain": A}));
    for (alias, status) in
        [("cafe\u{301}", 409), (&code.to_lowercase(), 409), ("health", 422), ("p\u{430}ypal", 422), ("a/shit", 422)]
    {
        claim(&creator, A, alias).expect(status);
    }

    // The next generated code, as an alias in another case.
    let key = app.bytes("SELECT value FROM secrets WHERE name = 'codes'");
    let cipher = linkwren_domain::links::cipher::CodeCipher::new(key[..].try_into().unwrap());
    let last = cipher.decode(&creator.create(json!({"long_url": URL, "domain": A}))).unwrap();
    claim(&creator, A, &cipher.encode(last + 2).unwrap().to_uppercase()).expect(201);
    assert_eq!(cipher.decode(&creator.create(json!({"long_url": URL, "domain": A}))), Some(last + 3));

    claim(&app.user("stranger", "creator"), A, "spring-sale").expect(403);
    assert_eq!(set(&admin, A, json!({"workspaces": []})).json()["free_aliases"], false);
    assert_eq!(app.visit_on(A, "Pricing").status, 302);
}

#[test]
fn an_export_keeps_each_link_on_its_domain_and_a_doubt_is_refused() {
    let (app, admin) = site();
    set(&admin, A, json!({"free_aliases": true})).expect(200);
    for (host, alias) in [(A, "café"), (A, "spring-sale"), (MAIN, "spring-sale")] {
        claim(&admin, host, alias).expect(201);
    }
    app.import(&admin, "short link,url", [format!("https://b.test/Q1,{URL}")].into_iter());
    assert_eq!([B, MAIN].map(|host| app.visit_on(host, "Q1").status), [302, 404]);
    std::fs::write(app.path("typo.csv"), format!("code,domain,url\nq2,a.tset,{URL}\n")).unwrap();
    let refusal = app.run(&["import", "typo.csv", "--owner", &admin.email]).stdout;
    assert!(String::from_utf8_lossy(&refusal).contains("“a.tset” is not a domain here"));

    let other = App::with(&[("short_url", "http://renamed.test")]);
    let heir = other.creator();
    std::fs::write(other.path("all.csv"), app.cli(&["export"])).unwrap();
    let import = ["import", "all.csv", "--owner", &heir.email];
    other.refusal(&import);
    assert_eq!(heir.codes("/v1/links"), ["spring-sale"]);
    for host in [A, B] {
        other.cli(&["domain", "add", host]);
    }
    assert!(other.cli(&import).contains("3 links added, 1 here already"));
    assert_eq!(
        [(A, "CAF%C3%89"), (A, "spring-sale"), ("renamed.test", "spring-sale")]
            .map(|(host, code)| other.visit_on(host, code).location().to_owned()),
        [to(A), to(A), to(MAIN)]
    );
}

#[test]
fn the_main_domain_keeps_its_earlier_name_and_takes_no_other_s() {
    let mut app = App::with(&[("short_url", "http://old.test")]);
    let admin = app.user("admin", "admin");
    let code = admin.shorten(URL);
    app.cli(&["domain", "add", A]);
    app.stop();
    app.set("short_url", "http://a.test");
    assert!(app.refusal(&["serve"]).contains("belongs to the domain a.test"));
    app.set("short_url", "http://new.test");
    app.set("api_url", "http://old.test");
    assert!(app.refusal(&["serve"]).contains("`api_url` names old.test"));
    app.set("api_url", "");
    app.serve();
    assert_eq!(admin.get("/v1/domains/new.test")["also"], json!(["old.test"]));
    assert_eq!(app.visit_on("old.test", &code).location(), URL);
    admin.call("POST", "/v1/domains", json!({"host": "old.test"})).expect(409);
}

#[test]
fn a_stale_form_never_reaches_the_same_code_on_another_domain() {
    let app = App::start();
    let [owner, editor] = ["owner", "editor"].map(|name| app.user(name, "creator"));
    app.team("team", &[(&owner, "owner"), (&editor, "editor")]);
    app.cli(&["domain", "add", "go.test"]);
    let owner = app.key(&owner, &["--workspace", "team"]);
    for domain in ["127.0.0.1", "go.test"] {
        owner.create(json!({"long_url": URL, "alias": "twin-one", "domain": domain}));
    }
    assert_eq!(owner.codes("/v1/links?q=go.test/twin-one").len(), 1);
    let browser = editor.browser().within("team");
    let page = browser.page("/links/twin-one/settings");
    let code = page.split("name=\"code\" value=\"").nth(1).unwrap().split('"').next().unwrap();
    owner.patch("twin-one", json!({"workspace": owner.email})).expect(200);
    browser.call("delete_link", &[("code", code)]).expect(404);
    app.visit_on("go.test", "twin-one").expect(302);
}

#[test]
fn a_stale_page_drops_no_hostname_and_a_preview_holds_for_its_domain_alone() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    app.cli(&["domain", "add", "go.test"]);
    admin.call("PATCH", "/v1/domains/go.test", json!({"also": ["other.test"]})).expect(200);
    let browser = admin.browser();
    let said = browser.call("save_domain", &[("host", "go.test"), ("also", "mine.test")]).expect(409).text();
    assert!(said.contains("other.test has been added"));

    browser.call("set_default_domain", &[("domain", "go.test")]).expect(200);
    let upload = browser.upload(URL).location().to_owned();
    crate::support::eventually("the preview", || browser.page(&upload).contains("Import 1 link"));
    admin.call("PATCH", "/v1/domains/go.test", json!({"closed": true})).expect(200);
    browser.call("import_upload", &[("id", upload.rsplit('/').next().unwrap())]).expect(409);
}
