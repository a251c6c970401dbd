//! Importing from a running shortener, and verifying against it. The stand-ins follow Shlink 5, YOURLS 1.10 and Kutt 3.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use serde_json::{Value, json};

use crate::support::{
    App, BROWSER, Mock, Received, URL, eventually,
    figures::{IPHONE, by, days_ago},
};

const KEY: &str = "the-old-key";

fn pairs(text: &[u8]) -> HashMap<String, String> {
    url::form_urlencoded::parse(text).into_owned().collect()
}

fn parts(request: &Received) -> (&str, HashMap<String, String>) {
    let (path, query) = request.uri.split_once('?').unwrap_or((&request.uri, ""));
    (path, pairs(query.as_bytes()))
}

fn visit(back: i64, agent: &str) -> Value {
    json!({"date": format!("{}T12:00:00+00:00", days_ago(back)), "userAgent": agent, "potentialBot": agent == "bot",
        "referer": "https://news.example/today", "visitLocation": {"countryCode": "SE", "cityName": "Lund"}})
}

/// It gives two of anything on a page, and one 429. `visits` are those of `promo` on go.test.
fn shlink(visits: Arc<Mutex<Vec<Value>>>) -> Mock {
    let (mock, has_refused) = (Mock::start(), AtomicBool::new(false));
    mock.handle(move |request| -> Response {
        let ((path, query), visits) = (parts(request), visits.lock().unwrap().clone());
        if request.headers.get("x-api-key").is_none_or(|key| key != KEY) {
            return StatusCode::UNAUTHORIZED.into_response();
        }
        let page = |name: &str, all: &[Value]| {
            let data = all.chunks(2).nth(query["page"].parse::<usize>().unwrap() - 1).unwrap_or_default();
            json!({name: {"data": data, "pagination": {"pagesCount": all.len().div_ceil(2), "totalItems": all.len()}}})
        };
        let link = |code: &str, domain: Option<&str>, visits: &[Value]| {
            let bots = visits.iter().filter(|it| it["potentialBot"] == true).count();
            json!({"shortCode": code, "shortUrl": format!("https://{}/{code}", domain.unwrap_or("s.test")), "domain": domain,
                "longUrl": format!("https://example.com/{code}"), "dateCreated": "2020-01-01T00:00:00+00:00", "title": null,
                "tags": ["old"], "forwardQuery": true, "hasRedirectRules": code != "promo",
                "meta": {"validSince": null, "validUntil": null, "maxVisits": null},
                "visitsSummary": {"total": visits.len(), "nonBots": visits.len() - bots, "bots": bots}})
        };
        let rule = |kind: &str, value: &str| {
            let conditions = [json!({"type": kind, "matchKey": null, "matchValue": value})];
            json!({"redirectRules": [{"longUrl": "https://apps.example/", "conditions": conditions, "priority": 1}]})
        };
        Json(match path.strip_prefix("/rest/v3/").unwrap() {
            "domains" => json!({"domains": {"defaultRedirects": {"baseUrlRedirect": URL}, "data": [
                {"domain": "s.test", "isDefault": true, "redirects": {"regular404Redirect": "https://go.test/promo"}},
                {"domain": "go.test", "isDefault": false, "redirects": {"invalidShortUrlRedirect": "https://a.example/{DOMAIN}"}},
            ]}}),
            "short-urls" if query["page"] == "2" && !has_refused.swap(true, Ordering::SeqCst) => {
                return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "2")]).into_response();
            }
            "short-urls" => {
                let all = [link("app", None, &[]), link("city", None, &[]), link("promo", None, &[]), link("promo", Some("go.test"), &visits)];
                page("shortUrls", &all)
            }
            "short-urls/app/redirect-rules" => rule("device", "ios"),
            "short-urls/city/redirect-rules" => rule("geolocation-city-name", "Lund"),
            "short-urls/promo/visits" if query["domain"] == "go.test" => page("visits", &visits),
            _ => return StatusCode::NOT_FOUND.into_response(),
        })
        .into_response()
    });
    mock
}

#[test]
fn shlink_s_domains_rules_and_visits_come_in_and_a_second_run_adds_what_is_new() {
    let visits = Arc::new(Mutex::new(vec![visit(2, IPHONE), visit(2, "bot"), visit(9, BROWSER)]));
    let (mut app, old) = (App::start(), shlink(visits.clone()));
    let (owner, url) = (app.creator(), old.url(""));
    let command = ["import", "--from", "shlink", &url, "--owner", &owner.email];
    assert!(app.refusal(&command).contains("set SHLINK_API_KEY"));
    app.environment.push(("SHLINK_API_KEY", "wrong".to_owned()));
    assert!(app.refusal(&command).contains("does not accept the key"));

    app.environment.push(("SHLINK_API_KEY", KEY.to_owned()));
    let (began, said) = (Instant::now(), app.cli(&command));
    assert!(began.elapsed() >= Duration::from_secs(2));
    for part in [
        "4 links added",
        "1 domain (go.test)",
        "has a placeholder",
        "to https://go.test/promo is left out",
        "/city comes in disabled: its rules cannot be kept",
    ] {
        assert!(said.contains(part), "{part}: {said}");
    }
    assert_eq!(app.visit_with("app", &[("user-agent", IPHONE)]).location(), "https://apps.example/");
    assert_eq!(
        [app.visit_on("go.test", "app").location(), app.visit_on("go.test", "").location()],
        ["https://example.com/app", URL]
    );
    assert_eq!(app.visit("city").status, 410);
    let stats = || owner.get(&format!("/v1/links/promo/stats?domain=go.test&from={}", days_ago(20)));
    eventually("the visits are counted", || stats()["clicks"] == 2);
    assert_eq!([by(&stats(), "countries"), by(&stats(), "referrers")], [json!({"SE": 2}), json!({"news.example": 2})]);

    visits.lock().unwrap().extend([visit(2, BROWSER), visit(0, BROWSER)]);
    app.visit_on("go.test", "promo");
    assert!(app.cli(&command).contains("0 links added, 1 updated, 3 here already"));
    assert!(app.cli(&[&command[..], &["--update"]].concat()).contains("0 links added, 4 here already"));
    let link = || owner.link("promo?domain=go.test");
    eventually("each is counted once", || stats()["clicks"] == 5 && link()["clicks"] == 5);
    assert_eq!([&stats()["bots"], &link()["imported_clicks"], &link()["imported_bots"]], [1, 0, 0]);
    eventually("the workspace has them", || {
        owner.get(&format!("/v1/stats?domain=go.test&from={}", days_ago(20)))["clicks"] == 5
    });
}

#[test]
fn an_admin_fetches_on_the_import_page_within_the_outbound_guard() {
    let old = shlink(Arc::default());
    let fetch = |app: &App| {
        let browser = app.user("admin", "admin").browser();
        let reply =
            browser.submit("/import", "fetch_upload", &[("kind", "shlink"), ("url", &old.url("/")), ("key", KEY)]);
        (reply.expect(303).location().to_owned(), browser)
    };
    let guarded = App::start();
    let (path, browser) = fetch(&guarded);
    eventually("it is refused", || browser.page(&path).contains("its address is not public"));
    assert!(old.received().is_empty());

    let app = App::with(&[("outbound_allow", "127.0.0.1")]);
    let (path, browser) = fetch(&app);
    eventually("it is previewed", || browser.page(&path).contains("Import 4 links"));
    assert!(!app.cli(&["domain", "list"]).contains("go.test"));
    browser.call("import_upload", &[("id", path.trim_start_matches("/import/"))]).expect(200);
    eventually("it is imported", || browser.page(&path).contains("Import finished"));
    assert_eq!(app.visit_on("go.test", "promo").status, 302);
    assert!(!app.log().contains(KEY));
}

#[test]
fn yourls_is_paged_to_its_end_and_one_that_ignores_start_is_found_out() {
    let (mut app, old) = (App::start(), Mock::start());
    app.environment.push(("YOURLS_SIGNATURE", KEY.to_owned()));
    let serve = |heeds_start: bool| {
        old.handle(move |request| {
            let form = pairs(&request.body);
            assert_eq!([&*request.uri, &form["action"], &form["signature"]], ["/go/yourls-api.php", "stats", KEY]);
            let start = if heeds_start { form["start"].parse().unwrap() } else { 0 };
            let link = |n| json!({"shorturl": format!("https://y.test/go/k{n}"), "url": URL, "title": "", "timestamp": "2020-01-01 10:00:00", "ip": "192.0.2.1", "clicks": "4"});
            let links: Value = (start..5).take(2).zip(1..).map(|(n, at)| (format!("link_{at}"), link(n))).collect();
            Json(json!({"links": links, "stats": {"total_links": "5", "total_clicks": "20"}, "statusCode": "200"}))
        })
    };
    let owner = app.creator();
    let import = |path: &str| app.outcome(&["import", "--from", "yourls", &old.url(path), "--owner", &owner.email]);
    serve(false);
    let (is_whole, said) = import("/go");
    assert!(!is_whole && said.contains("Only 2 of the 5 links"), "{said}");
    serve(true);
    let (is_whole, said) = import("/go/yourls-api.php");
    assert!(is_whole && said.contains("3 links added, 2 here already"), "{said}");
    assert_eq!((app.visit("go/k4").location(), &owner.link("go%2Fk0")["clicks"]), (URL, &json!(4)));
    old.answer(200, "<html>Welcome</html>");
    assert!(import("/").1.contains("is not that of YOURLS's API"));
}

#[test]
fn kutt_gives_an_admin_everyone_s_links_and_a_user_their_own() {
    let (mut app, old) = (App::start(), Mock::start());
    old.handle(|request| -> Response {
        let ((path, query), is_admin) = (parts(request), request.headers["x-api-key"] == KEY);
        let link = |n: usize| {
            let mut link = json!({"address": format!("k{n}"), "target": URL, "banned": n == 1, "password": n == 2, "visit_count": 1200,
                "domain": (n == 3).then_some("own.test"), "expire_in": null, "created_at": "2020-01-01T00:00:00.000Z"});
            if is_admin {
                let more = json!({"visit_count": "1,200", "banned": u8::from(n == 1), "domain_id": (n == 3).then_some(1),
                    "domain": if n == 3 { "own.test" } else { "kutt.test" }, "email": "ann@example.com", "link": {"url": URL}});
                link.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            }
            link
        };
        let total = match path {
            "/api/v2/links/admin" if is_admin => 120,
            "/api/v2/links" => 1,
            _ => return StatusCode::UNAUTHORIZED.into_response(),
        };
        let number = |name: &str| query.get(name).map_or(0, |it| it.parse().unwrap());
        Json(json!({"total": total, "data": Vec::from_iter((number("skip")..total).take(number("limit").min(50)).map(link))})).into_response()
    });
    let (admin, url) = (app.user("admin", "admin"), old.url(""));
    app.environment.push(("KUTT_API_KEY", "a-user-s".to_owned()));
    let said = app.cli(&["import", "--from", "kutt", &url, "--owner", &admin.email, "--dry-run"]);
    assert!(said.contains("use an admin's key") && said.contains("1 link would be added"), "{said}");
    app.environment.push(("KUTT_API_KEY", KEY.to_owned()));
    assert!(app.cli(&["import", "--from", "kutt", &url, "--keep-owners"]).contains("120 links added"));
    assert_eq!(["k119", "k1", "k2", "k3"].map(|code| app.visit(code).status), [302, 410, 410, 404]);
    assert_eq!(app.visit_on("own.test", "k3").status, 302);
    assert_eq!(
        [&admin.link("k0")["workspace"], &admin.link("k0")["clicks"]],
        [&json!("ann@example.com"), &json!(1200)]
    );
    assert!(!app.cli(&["domain", "list"]).contains("kutt.test"));
}

#[test]
fn verify_lists_each_answer_that_differs_and_leaves_limited_links_alone() {
    let (app, old) = (App::start(), Mock::start());
    let (owner, url) = (app.creator(), old.url(""));
    let verify = || app.outcome(&["import", "verify", "--against", &url, "--rate", "20"]);
    assert!(verify().1.contains("no import to verify"));
    let rule = |when: Value, to: &str| json!({"when": when, "long_url": format!("https://{to}.example/")});
    let rules = [
        rule(json!({"system": ["iOS", "Android"]}), "app"),
        rule(json!({"language": ["de"], "query": {"a": "b c"}}), "de"),
    ];
    let links = [
        json!({"code": "same", "domain": "go.test", "long_url": "https://a.example/?q=a+b"}),
        json!({"code": "moved"}),
        json!({"code": "ruled", "rules": rules}),
        json!({"code": "placed", "rules": [rule(json!({"country": ["SE"]}), "se")]}),
        json!({"code": "once", "max_clicks": 1}),
        json!({"code": "off", "disabled": true}),
        json!({"code": "open-there", "disabled": true}),
    ];
    let file = links.map(|mut link| {
        (link["long_url"], link["ignores_case"]) =
            (json!(link["long_url"].as_str().unwrap_or("https://a.example/")), json!(false));
        link
    });
    assert!(app.import_file(&json!(file).to_string(), &["--owner", &owner.email, "--add-missing"]).0);
    owner.shorten(URL);
    old.handle(|request| -> Response {
        let header = |name: &str| request.headers.get(name).map_or("", |value| value.to_str().unwrap());
        Redirect::temporary(match (header("host"), &*request.uri) {
            ("go.test", "/same") => "https://a.example/?q=a%20b",
            (_, "/moved") => "https://b.example/",
            (_, "/ruled") if header("user-agent").contains("iPhone") => "https://app.example/",
            (_, "/ruled?a=b+c") if header("accept-language") == "de" => "https://de.example/",
            (_, "/ruled" | "/placed" | "/open-there") => "https://a.example/",
            _ => return StatusCode::NOT_FOUND.into_response(),
        })
        .into_response()
    });
    let (began, (is_same, said)) = (Instant::now(), verify());
    assert!(!is_same);
    for part in [
        "/moved: there it leads to https://b.example/, and here it leads to https://a.example/",
        "/ruled: for Chrome on Android, there it leads to https://a.example/, and here it leads to https://app.example/",
        "/open-there: there it leads to https://a.example/, and here it answers 410, because it is disabled",
        "/once: skipped",
        "Some rules of 1 link were not tried",
        "Of 7 links: 3 the same, 3 different, 1 skipped",
    ] {
        assert!(said.contains(part), "{part}: {said}");
    }
    assert_eq!((said.matches("/ruled").count(), old.received().len()), (1, 9));
    assert!(began.elapsed() >= Duration::from_millis(8 * 50));
}
