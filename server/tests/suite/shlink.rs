//! What Shlink's own SDK cannot send. The browser tests go through each of its methods.

use serde_json::{Value, json};

use crate::support::{App, Reply, URL, User, send};

fn call(user: &User, method: &str, path: &str, body: Value) -> Reply {
    let body = (!body.is_null()).then(|| body.to_string().into());
    send(user.port, method, "localhost", &format!("/rest/v3{path}"), &[("x-api-key", &user.key)], body)
}

fn problem(reply: Reply) -> (u16, String) {
    assert_eq!(reply.header("content-type"), "application/problem+json", "{}", reply.text());
    (reply.status, reply.json()["type"].as_str().unwrap().replace("https://shlink.io/api/error/", ""))
}

#[test]
fn it_is_on_the_short_hosts_only_when_asked_for() {
    let app = App::start();
    app.visit("rest/health").expect(404);
    let other = app.peer(&[("shlink_on_short_hosts", "true")]);
    assert_eq!(other.visit("rest/v2/health").json()["status"], "pass");
    other.visit("v1/openapi.json").expect(404);
    assert_eq!(problem(other.visit("rest/v1/tags")), (401, "missing-authentication".into()));
}

#[test]
fn forms_and_the_one_step_route_make_links() {
    let app = App::start();
    let creator = app.creator();
    let headers = [("x-api-key", &*creator.key), ("content-type", "application/x-www-form-urlencoded")];
    let form = "longUrl=https://example.com/&tags[]=a&tags%5B%5D=b&maxVisits=3&forwardQuery=false&customSlug=two+words";
    let link =
        send(app.port, "POST", "localhost", "/rest/v2/short-urls", &headers, Some(form.into())).expect(200).json();
    let fields = json!([link["shortCode"], link["tags"], link["meta"]["maxVisits"], link["forwardQuery"]]);
    assert_eq!(fields, json!(["two-words", ["a", "b"], 3, false]));
    let path = format!("/rest/v3/short-urls/shorten?apiKey={}&longUrl=https://example.com/&format=txt", creator.key);
    let short = app.request("GET", "localhost", &path, &[]).expect(200).text();
    assert_eq!(app.visit(&format!("{}?a=1", short.rsplit('/').next().unwrap())).location(), "https://example.com/?a=1");
}

#[test]
fn nothing_that_would_change_a_visit_is_ignored() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    let code = admin.shorten(URL);
    let (link, rules) = (format!("/short-urls/{code}"), format!("/short-urls/{code}/redirect-rules"));
    let when = |all: &[(&str, &str)]| {
        let conditions: Value = all.iter().map(|(kind, value)| json!({"type": kind, "matchValue": value})).collect();
        json!({"redirectRules": [{"longUrl": URL, "conditions": conditions}]})
    };
    let domain = |name: &str, url: &str| json!({"domain": "DEFAULT", "regular404Redirect": null, name: url});
    for (method, path, body) in [
        ("POST", "/short-urls", json!({"longUrl": URL, "pathPrefix": "go-"})),
        ("POST", "/short-urls", json!({"longUrl": URL, "domain": "unknown.test"})),
        ("POST", "/short-urls", json!({"longUrl": URL, "validUntil": "soon"})),
        ("PATCH", &link, json!({"deviceLongUrls": {"ios": URL}})),
        ("POST", &rules, when(&[("geolocation-city-name", "Oslo")])),
        ("POST", &rules, when(&[("browser", "android_browser")])),
        ("POST", &rules, when(&[("ip-address", "10.*.0.1")])),
        ("POST", &rules, when(&[("language", "de"), ("language", "fr")])),
        ("POST", &rules, when(&[])),
        ("PATCH", "/domains/redirects", domain("baseUrlRedirect", "https://example.com/{ORIGINAL_PATH}")),
        ("PATCH", "/domains/redirects", domain("invalidShortUrlRedirect", URL)),
    ] {
        assert_eq!(problem(call(&admin, method, path, body.clone())), (400, "invalid-data".into()), "{body}");
    }
    let made = call(
        &admin,
        "POST",
        "/short-urls",
        json!({"longUrl": URL, "deviceLongUrls": {"desktop": "https://example.com/d", "ios": null}}),
    );
    assert_eq!(app.visit(made.json()["shortCode"].as_str().unwrap()).location(), "https://example.com/d");
}

#[test]
fn rules_that_only_we_have_come_back_whole() {
    let app = App::start();
    let creator = app.creator();
    let when = json!({"device": ["tablet"], "system": ["Android", "Linux"], "browser": ["Instagram"], "country": ["SE", "NO"],
        "language": ["de"], "network": ["10.0.0.1/32", "2001:db8::/32"], "query": {"a": null, "b": "", "c": "1"},
        "from": "2030-01-01T00:00:00Z", "until": "2031-01-01T00:00:00Z"});
    let code = creator.create(json!({"long_url": URL, "rules": [{"when": when, "long_url": URL}]}));
    let path = format!("/short-urls/{code}/redirect-rules");
    call(&creator, "POST", &path, call(&creator, "GET", &path, Value::Null).json()).expect(200);
    assert_eq!(creator.link(&code)["rules"][0]["when"], when);
}

#[test]
fn lists_are_filtered_and_ordered() {
    let app = App::start();
    let creator = app.creator();
    for (alias, tags, title) in
        [("link-b", json!(["x"]), "1"), ("link-a", json!(["x", "Y"]), "3"), ("link-c", json!([]), "2")]
    {
        creator.create(json!({"long_url": format!("https://example.com/{title}"), "alias": alias, "tags": tags, "title": title, "max_clicks": 1}));
    }
    app.visit("link-c").expect(302);
    for (query, expected) in [
        ("", "cab"),
        ("orderBy=shortCode-ASC", "abc"),
        ("orderBy=longUrl-DESC&itemsPerPage=-1", "acb"),
        ("orderBy=title-ASC&itemsPerPage=2&page=2", "a"),
        ("tags[]=x&tags[]=y", "ab"),
        ("tags[]=x&tags[]=y&tagsMode=all", "a"),
        ("excludeTags[]=x&excludeTags[]=y", "c"),
        ("excludeTags[]=x&excludeTags[]=y&excludeTagsMode=all", "cb"),
        ("excludeMaxVisitsReached=true&excludePastValidUntil=true&domain=DEFAULT", "ab"),
        ("searchTerm=com/2&startDate=2020-01-01T00:00:00+00:00", "c"),
        ("endDate=2020-01-01", ""),
    ] {
        let page = call(&creator, "GET", &format!("/short-urls?{query}"), Value::Null).expect(200).json();
        let codes =
            page["shortUrls"]["data"].as_array().unwrap().iter().map(|link| &link["shortCode"].as_str().unwrap()[5..]);
        assert_eq!(codes.collect::<String>(), expected, "{query}");
    }
}

#[test]
fn a_key_reaches_no_further_than_in_our_own_api() {
    let app = App::start();
    let (creator, other) = (app.creator(), app.user("other", "creator"));
    let (code, reader) =
        (creator.create(json!({"long_url": URL, "tags": ["x"]})), app.key(&creator, &["--scope", "read"]));
    for (method, path, body, statuses) in [
        ("GET", format!("/short-urls/{code}"), Value::Null, [404, 200]),
        ("GET", format!("/short-urls/{code}/visits"), Value::Null, [404, 200]),
        ("GET", "/tags/x/visits".to_owned(), Value::Null, [404, 200]),
        ("PATCH", format!("/short-urls/{code}"), json!({"title": "x"}), [404, 403]),
        ("POST", format!("/short-urls/{code}/redirect-rules"), json!({"redirectRules": []}), [404, 403]),
        ("DELETE", format!("/short-urls/{code}"), Value::Null, [404, 403]),
        ("PUT", "/tags".to_owned(), json!({"oldName": "x", "newName": "y"}), [404, 403]),
        ("DELETE", "/tags?tags[]=x".to_owned(), Value::Null, [204, 403]),
        ("PATCH", "/domains/redirects".to_owned(), json!({"domain": "DEFAULT", "baseUrlRedirect": URL}), [403, 403]),
    ] {
        assert_eq!(
            [&other, &reader].map(|user| call(user, method, &path, body.clone()).status),
            statuses,
            "{method} {path}"
        );
    }
    assert_eq!(creator.link(&code)["tags"], json!(["x"]));
}

#[test]
fn a_limit_counts_earlier_visits_and_a_split_is_never_passed_over() {
    let app = App::start();
    let creator = app.creator();
    let code = creator.create(json!({"long_url": URL, "expires_at": "2090-01-01T00:00:00Z"}));
    let find = |url: &str| call(&creator, "POST", "/short-urls", json!({"longUrl": url, "findIfExists": true})).json();
    assert_eq!(find(URL)["shortCode"], code);
    app.visit(&code).expect(302);
    crate::support::eventually("it is counted", || creator.link(&code)["clicks"] == 1);
    call(&creator, "PATCH", &format!("/short-urls/{code}"), json!({"maxVisits": 2})).expect(200);
    assert_eq!([(); 2].map(|()| app.visit(&code).status), [302, 410]);

    let side = json!({"long_url": URL, "weight": 1});
    let split = creator.create(json!({"long_url": "https://example.com/own", "split": [side, side]}));
    call(&creator, "PATCH", &format!("/short-urls/{split}"), json!({"longUrl": "https://example.com/new"})).expect(400);
    assert_ne!(find("https://example.com/own")["shortCode"], split);
}

#[test]
fn a_workspace_s_default_domain_stands_for_shlink_s() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    admin.call("POST", "/v1/domains", json!({"host": "go.test"})).expect(201);
    admin.call("PATCH", &format!("/v1/workspaces/{}", admin.email), json!({"default_domain": "go.test"})).expect(200);
    let made = call(&admin, "POST", "/short-urls", json!({"longUrl": URL, "customSlug": "shorten-it"})).json();
    assert_eq!(made["domain"], Value::Null);
    app.visit_on("go.test", "shorten-it").expect(302);
    assert_eq!(call(&admin, "GET", "/short-urls/shorten-it", Value::Null).json(), made);
}
