//! Rules, splits, forwarded queries and schedules, and the screening of every destination.

use serde_json::{Value, json};

use crate::support::{
    App, URL, eventually,
    moderation::{decide, report, seen},
};

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) \
    Version/18.0 Mobile/15E148 Safari/604.1";
const LATER: &str = "2099-01-01T00:00:00Z";

fn to(path: &str) -> String {
    format!("https://example.com/{path}")
}

fn rule(when: Value, path: &str) -> Value {
    json!({"when": when, "long_url": to(path)})
}

fn block(app: &App, pattern: &str) {
    let rule = [("pattern", pattern), ("allows", "false"), ("reason", "phishing"), ("confirmed", "true")];
    app.user(&pattern.replace('/', "-"), "moderator").browser().call("add_rule", &rule).expect(200);
}

#[test]
fn the_first_rule_that_holds_decides_on_every_node_and_no_cache_may_keep_it() {
    let app = App::with(&[("country_header", "x-country"), ("redirect_max_age", "60")]);
    let (owner, peer) = (app.creator(), app.peer(&[("roles", "redirect")]));
    let rules = [
        rule(json!({"query": {"src": "a b", "ref": null}}), "query"),
        rule(json!({"system": ["ios"], "country": ["se"]}), "ios-se"),
        rule(json!({"device": ["mobile"], "browser": ["Safari"]}), "phone"),
        rule(json!({"language": ["de"]}), "de"),
        rule(json!({"network": ["192.0.2.0/24", "2001:db8::/32"]}), "office"),
        rule(json!({"from": LATER}), "later"),
    ];
    let code = owner.create(json!({"long_url": URL, "rules": rules}));
    assert_eq!(owner.link(&code)["rules"][1], rule(json!({"system": ["iOS"], "country": ["SE"]}), "ios-se"));
    for (query, headers, expected) in [
        ("?src=a+b", vec![], URL.to_owned()),
        ("?ref&src=a%20b", vec![("user-agent", IPHONE)], to("query")),
        ("", vec![("user-agent", IPHONE), ("x-country", "SE")], to("ios-se")),
        ("", vec![("user-agent", IPHONE), ("x-country", "GB")], to("phone")),
        ("", vec![("accept-language", "fr,de-CH;q=0.9")], to("de")),
        ("", vec![("x-forwarded-for", "2001:db8::7")], to("office")),
    ] {
        let reply = app.visit_with(&format!("{code}{query}"), &headers);
        assert_eq!((reply.location(), reply.header("cache-control")), (&*expected, "no-store"));
    }
    assert_eq!(owner.stats_at(&code, 6)["clicks"], 6);
    let preview = app.visit(&format!("{code}+")).expect(200).text();
    assert!(rules.iter().all(|rule| preview.contains(rule["long_url"].as_str().unwrap())));

    assert_eq!(peer.visit_with(&code, &[("user-agent", IPHONE)]).location(), to("phone"));
    owner.patch(&code, json!({"rules": null})).expect(200);
    assert_eq!(peer.visit_with(&code, &[("user-agent", IPHONE)]).location(), URL);
    assert!(app.visit(&code).header("cache-control").contains("max-age=60"));
}

#[test]
fn a_refusal_names_the_rule_and_the_field() {
    let app = App::start();
    let owner = app.creator();
    let second = |when: Value| json!({"rules": [rule(json!({"system": ["iOS"]}), "a"), rule(when, "b")]});
    let side = |weight: i64| json!({"long_url": URL, "weight": weight});
    let own = format!("http://127.0.0.1:{}/x", app.port);
    for (mut fields, cause) in [
        (second(json!({"contry": ["SE"]})), "rules[1].when.contry"),
        (second(json!({"country": ["UK"]})), "Rule 2, country: “UK”"),
        (second(json!({"country": []})), "Rule 2, country: Give 1 to 250"),
        (second(json!({"device": ["phone"]})), "Rule 2, device: “phone” is not one of: desktop, mobile"),
        (second(json!({"language": ["german"]})), "Rule 2, language"),
        (second(json!({"language": ["jp"]})), "Rule 2, language"),
        (second(json!({"network": ["10.0.0.0/33"]})), "rules[1].when.network[0]"),
        (second(json!({"from": LATER, "until": LATER})), "Rule 2, until"),
        (second(json!({})), "Rule 2, when"),
        (
            json!({"rules": [{"when": {"system": ["iOS"]}, "long_url": own}]}),
            "Rule 1, long_url: This is already a short",
        ),
        (json!({"rules": vec![rule(json!({"system": ["iOS"]}), "a"); 51]}), "at most 50 rules"),
        (json!({"rules": vec![rule(json!({"system": ["iOS"]}), &"a".repeat(8000)); 3]}), "the limit is 24,000"),
        (json!({"split": [side(1)]}), "2 to 10 sides"),
        (json!({"split": [side(1), side(0)]}), "Side 2, weight"),
        (json!({"max_clicks": 0}), "A limit is from 1"),
        (json!({"password": ""}), "1 to 256 characters"),
        (json!({"fallback_url": "javascript:alert(1)"}), "Only URLs"),
        (json!({"starts_at": LATER, "expires_at": "2098-01-01T00:00:00Z"}), "expire before it starts"),
    ] {
        let field = fields.as_object().unwrap().keys().next().unwrap().clone();
        fields["long_url"] = json!(URL);
        let problem = owner.post_link(fields).expect(422).json();
        assert!(problem["detail"].as_str().unwrap().contains(cause) && problem["field"] == field, "{problem}");
    }
}

#[test]
fn a_split_follows_its_weights_and_a_visitor_keeps_their_side_on_every_node() {
    let app = App::start();
    let split = json!([{"long_url": to("a"), "weight": 3}, {"long_url": to("b"), "weight": 1}]);
    let code = app.creator().create(json!({"long_url": URL, "split": split, "forward_query": true}));
    let sides = |node: &App| {
        let from =
            |n: u32| node.visit_with(&format!("{code}?x=1+2&qr"), &[("x-forwarded-for", &format!("2001:db8:{n}::1"))]);
        (0..400).map(|n| from(n).location().to_owned()).collect::<Vec<_>>()
    };
    let first = sides(&app);
    let [a, b] = ["a?x=1+2", "b?x=1+2"].map(|path| first.iter().filter(|url| **url == to(path)).count());
    assert!((250..=350).contains(&a) && a + b == 400, "{a} and {b}");
    assert_eq!(sides(&app.peer(&[])), first);
}

#[test]
fn a_fallback_answers_only_while_the_link_is_shut_by_time_and_hides_what_is_to_come() {
    let app = App::start();
    let (owner, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let code = owner.create(json!({"long_url": to("launch"), "starts_at": LATER}));
    let hides = |reply: crate::support::Reply| assert!(!reply.text().contains("/launch"));
    hides(app.visit(&code).expect(404));
    hides(app.visit(&format!("{code}+")).expect(200));
    assert_eq!([owner.codes("/v1/links?status=scheduled").len(), owner.codes("/v1/links?status=live").len()], [1, 0]);

    owner.patch(&code, json!({"fallback_url": to("soon")})).expect(200);
    assert_eq!(app.visit(&code).expect(302).location(), to("soon"));
    moderator.decide(&code, "warn").expect(200);
    assert!(app.visit(&code).expect(200).text().contains("/soon"));
    hides(app.visit(&code));
    moderator.decide(&code, "takedown").expect(200);
    app.visit(&code).expect(410);
    moderator.decide(&code, "reinstate").expect(200);
    owner.patch(&code, json!({"disabled": true})).expect(200);
    app.visit(&code).expect(410);

    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(2);
    owner.patch(&code, json!({"disabled": false, "starts_at": soon})).expect(200);
    eventually("it opens", || app.visit(&code).location() == to("launch"));
    owner.patch(&code, json!({"expires_at": jiff::Timestamp::now() + jiff::SignedDuration::from_secs(2)})).expect(200);
    eventually("it falls back again", || app.visit(&code).location() == to("soon"));
}

#[test]
fn a_hit_on_any_destination_stops_the_whole_link_and_deletion_erases_them_all() {
    let app = App::start();
    let (owner, moderator) = (app.creator(), app.user("moderator", "moderator").browser());
    let places = |url: &str| {
        [
            json!({"long_url": URL, "rules": [{"when": {"country": ["SE"]}, "long_url": url}]}),
            json!({"long_url": URL, "split": [{"long_url": URL, "weight": 9}, {"long_url": url, "weight": 1}]}),
            json!({"long_url": URL, "fallback_url": url}),
            json!({"long_url": url, "fallback_url": URL}),
        ]
    };
    let codes = places("https://later.example/x").map(|link| owner.create(link));
    let id = seen(&app, &codes[0]).split_once(' ').unwrap().1.to_owned();
    assert!(moderator.page(&format!("/moderation/case?subject={id}")).contains("https://later.example/x"));
    assert!(
        decide(&moderator, &[seen(&app, &codes[0])], "block_domain").expect(409).text().contains("several domains")
    );

    report(&app, &codes[0], "phishing", "192.0.2.1");
    assert!(moderator.page("/moderation?q=later.example").contains(&codes[0]));
    assert!(!moderator.page("/moderation?q=sooner.example").contains(&codes[0]));
    let swapped = owner.shorten("https://later.example/y");
    report(&app, &swapped, "phishing", "192.0.2.1");
    owner.patch(&swapped, json!({"long_url": "https://innocent.example/"})).expect(200);
    assert!(decide(&moderator, &[seen(&app, &swapped)], "block_domain").expect(409).text().contains("several domains"));

    let deleted = owner.create(places("https://later.example/x")[0].clone());
    report(&app, &deleted, "phishing", "192.0.2.1");
    owner.delete(&deleted).expect(204);
    assert!(decide(&moderator, &[seen(&app, &deleted)], "block_domain").expect(409).text().contains("several domains"));
    assert!(moderator.page("/moderation/audit").contains("It also led to https://later.example/x"));

    block(&app, "later.example");
    assert_eq!(codes.each_ref().map(|code| app.visit(code).status), [410; 4]);
    let plain = owner.shorten(URL);
    for (link, field) in
        places("https://later.example/y").into_iter().zip(["rules", "split", "fallback_url", "long_url"])
    {
        assert_eq!(owner.post_link(link.clone()).expect(422).json()["field"], field);
        assert_eq!(owner.patch(&plain, link).expect(422).json()["field"], field);
    }
    moderator.call("remove_rule", &[("pattern", "later.example"), ("confirmed", "true")]).expect(200);
    assert_eq!(app.visit(&codes[0]).location(), URL);

    for link in places("https://private.example/") {
        let code = owner.shorten(URL);
        owner.patch(&code, link).expect(200);
        assert_eq!(owner.codes("/v1/links?q=private.example"), [&*code]);
        assert!(owner.browser().page(&format!("/links/{code}/settings")).contains("private.example"));
        owner.delete(&code).expect(204);
    }
    for (table, column) in
        [("link_state", "routing"), ("link_history", "new_value"), ("listings", "search"), ("link_targets", "target")]
    {
        assert_eq!(app.number(&format!("SELECT COUNT(*) FROM {table} WHERE {column} LIKE '%private%'")), 0, "{table}");
    }
}

#[test]
fn a_sweep_of_many_pages_meets_each_link_whichever_of_its_destinations_is_listed() {
    let app = App::start();
    let owner = app.creator();
    let row = |n: u32| match n % 3 {
        0 => format!("bad.example/{n},"),
        1 => format!("good.example/{n},bad.example/{n}"),
        _ => format!("bad.example/z{n},a.bad.example/{n}"),
    };
    app.import(&owner, "url,fallback_url", (0..330).map(row));
    block(&app, "bad.example");
    assert_eq!(owner.codes("/v1/links?status=taken_down&limit=1000").len(), 330);
}

#[test]
fn an_allow_rule_for_one_destination_does_not_release_another() {
    let app = App::start();
    let code =
        app.creator().create(json!({"long_url": "https://bad.example/fine", "fallback_url": "https://bad.example/x"}));
    block(&app, "bad.example");
    let rule = [
        ("pattern", "bad.example/fine"),
        ("allows", "true"),
        ("release", "true"),
        ("reason", "x"),
        ("confirmed", "true"),
    ];
    app.user("admin", "admin").browser().call("add_rule", &rule).expect(200);
    app.visit(&code).expect(410);
}

#[test]
fn an_export_brings_every_field_and_only_the_operator_s_has_the_password() {
    let app = App::start();
    let owner = app.creator();
    let rules = [rule(json!({"query": {"a": "x,\"y\"|z", "b": null}, "until": LATER, "network": ["10.0.0.0/8"]}), "a")];
    let split = json!([{"long_url": to("a"), "weight": 3}, {"long_url": to("b"), "weight": 1}]);
    let links = [
        json!({"rules": rules, "split": split, "forward_query": true, "locked": true}),
        json!({"starts_at": LATER, "fallback_url": to("soon")}),
        json!({"max_clicks": 1}),
        json!({"password": "tulip"}),
    ];
    let codes = links.map(|mut link| {
        link["long_url"] = json!(URL);
        owner.create(link)
    });
    app.visit(&codes[2]).expect(302);
    let fields = "status rules split forward_query starts_at max_clicks clicks_left has_password fallback_url locked";
    let moved_in = |file: String| {
        let other = App::start();
        let heir = other.creator();
        std::fs::write(other.path("links"), file).unwrap();
        other.cli(&["import", "links", "--owner", &heir.email]);
        (other, heir)
    };
    for format in ["csv", "json"] {
        let (other, heir) = moved_in(app.cli(&["export", "--format", format]));
        for (code, field) in codes.iter().flat_map(|code| fields.split(' ').map(move |field| (code, field))) {
            assert_eq!(heir.link(code)[field], owner.link(code)[field], "{field} in {format}");
        }
        other.submit(&codes[3], "password=tulip", &[]).expect(303);
    }
    let download = owner.call("GET", "/v1/export", Value::Null).expect(200).text();
    assert!(!download.contains("argon2"));
    let (other, heir) = moved_in(download);
    assert_eq!(heir.link(&codes[3])["status"], "disabled");
    let fresh = App::stopped(&[]);
    let dry_run = ["import", other.path("links").to_str().unwrap(), "--owner", &fresh.creator().email, "--dry-run"]
        .map(str::to_owned);
    let output = fresh.run(&dry_run.each_ref().map(String::as_str));
    assert!(String::from_utf8([output.stdout, output.stderr].concat()).unwrap().contains("The password of 1 row"));

    let costly = app.cli(&["export"]).replace("m=19456", "m=4000000");
    std::fs::write(app.path("links"), costly).unwrap();
    let output = app.run(&["import", "links", "--owner", &owner.email]);
    assert!(String::from_utf8([output.stdout, output.stderr].concat()).unwrap().contains("password_hash is not one"));
}

#[test]
fn the_rules_page_tries_a_visitor_points_out_dead_rules_and_refuses_a_stale_form() {
    let app = App::start();
    let owner = app.creator();
    let (code, browser) = (owner.shorten(URL), owner.browser());
    let page = format!("/links/{code}/rules");
    let stores = [("code", &*code), ("ios", "example.com/ios"), ("android", "example.com/play")];
    assert!(browser.call("add_app_stores", &stores).expect(200).text().contains("Added rules 1 and 2"));
    assert!(browser.call("add_app_stores", &stores).expect(200).text().contains("has that already"));
    let swedes =
        [("code", &*code), ("when[system][3]", "iOS"), ("when[country]", "sweden"), ("long_url", "example.com/se")];
    browser.call("save_rule", &swedes).expect(200);
    let shown = browser.page(&page);
    assert!(shown.contains("iOS in Sweden") && shown.contains("Never reached: rule 1 takes all"));

    let version = &shown.split("name=\"version\" value=\"").nth(1).unwrap()[..16];
    let arrange =
        |what| browser.call("arrange_rule", &[("code", &code), ("version", version), ("number", "1"), ("what", what)]);
    arrange("remove").expect(200);
    arrange("remove").expect(409);
    let tried = |query: &str| browser.page(&format!("{page}?{query}"));
    assert!(tried("device=iPhone&country=SE").contains("Rule 2 decides"));
    assert!(tried("device=iPad&country=SE").contains("No rule fits"));
    let access = [("code", &*code), ("password", "tulip"), ("fallback_url", "not a url")];
    let refused = browser.submit(&format!("/links/{code}/settings"), "save_access", &access).expect(422).text();
    assert!(refused.contains("Type it again") && !refused.contains("tulip"));
    assert!(tried("device=Mac&country=Atlantis").contains("Give a country"));
}
