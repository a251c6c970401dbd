//! Every breakdown as a filter, a workspace's own rollups, and days across time zones.

use serde_json::{Value, json};

use crate::support::{
    App, BROWSER, URL, User, eventually,
    figures::{IPHONE, by, click_on, days_ago},
};

fn sum(stats: &Value, view: &str) -> i64 {
    stats[view].as_array().unwrap().iter().filter_map(|row| row["clicks"].as_i64()).sum()
}

#[test]
fn filters_combine_on_a_link_a_tag_a_domain_and_a_workspace() {
    let app = App::with(&[("country_header", "CF-IPCountry")]);
    let admin = app.user("admin", "admin");
    admin.call("POST", "/v1/domains", json!({"host": "b.test"})).expect(201);
    let rules = json!([{"when": {"country": ["GB"]}, "long_url": URL}]);
    let poster = admin.create(json!({"long_url": URL, "tags": ["Spring"], "rules": rules}));
    let branded = admin.create(json!({"long_url": URL, "domain": "b.test"}));
    for (times, query, country, agent) in
        [(4, "?qr", "SE", IPHONE), (3, "?a=1&qr", "GB", IPHONE), (2, "", "SE", BROWSER), (1, "?qr", "SE", "curl/8")]
    {
        (0..times).for_each(|_| {
            drop(app.visit_with(&format!("{poster}{query}"), &[("cf-ipcountry", country), ("user-agent", agent)]))
        });
    }
    app.request(
        "GET",
        "b.test",
        &format!("/{branded}"),
        &[("cf-ipcountry", "SE"), ("referer", "https://www.news.example/")],
    )
    .expect(302);
    eventually("all are counted", || admin.get("/v1/stats")["clicks"] == 10 && admin.get("/v1/stats")["bots"] == 1);

    let one = format!("/v1/links/{poster}/stats?");
    for (path, view, expected) in [
        (one.clone(), "sources", json!({"qr": 7, "link": 2})),
        (one.clone(), "routes", json!({"default": 6, "rule-1": 3})),
        (format!("{one}country=se&source=QR&system=ios"), "browsers", json!({"Safari": 4})),
        (format!("{one}route=rule-1"), "countries", json!({"GB": 3})),
        (format!("{one}country=GB&device=desktop"), "countries", json!({})),
        ("/v1/stats?tag=spring&country=SE".into(), "devices", json!({"mobile": 4, "desktop": 2})),
        ("/v1/stats?domain=B.test".into(), "referrers", json!({"news.example": 1})),
        ("/v1/stats?referrer=WWW.news.example&country=SE".into(), "sources", json!({"link": 1})),
    ] {
        let stats = admin.get(&path);
        assert_eq!(by(&stats, view), expected, "{path}");
        assert_eq!(
            json!([stats["clicks"], sum(&stats, "days"), stats["unsorted"]]),
            json!([sum(&stats, view), sum(&stats, view), 0]),
            "{path}"
        );
    }
    let filtered = admin.get("/v1/stats?country=SE");
    for figure in [
        &filtered["bots"],
        &filtered["unique_visitors"],
        &filtered["hours"],
        &filtered["bot_kinds"],
        &filtered["days"][0]["bots"],
    ] {
        assert_eq!(*figure, Value::Null);
    }
    assert_eq!(admin.get("/v1/stats?domain=b.test")["unique_visitors"], 1);
    for field in ["device", "source", "domain", "country"] {
        let refusal = admin.call("GET", &format!("/v1/stats?{field}=nothing"), Value::Null).expect(422);
        assert!(refusal.text().contains("nothing"), "{}", refusal.text());
    }
    let sheet = admin.browser().page("/overview/stats.csv?country=se&source=qr");
    for line in [",4,,\n", "\nsystem,iOS,4,,\n", "\nfilter,country=SE,,,\n", "\ntime zone,UTC,,,\n"] {
        assert!(sheet.contains(line), "{line} in {sheet}");
    }
}

#[test]
fn when_the_cap_bites_the_rest_is_owned_up_to() {
    let app = App::start();
    let creator = app.creator();
    let (code, country) = (creator.shorten(URL), |n: u8| format!("A{}", char::from(b'A' + n)));
    let each = (0..26)
        .flat_map(|n| (0..50).map(move |site| json!({"country": country(n), "referrer": format!("{site}.example")})));
    click_on(&app, &days_ago(3), each.map(|click| (code.clone(), click)));

    let alone = creator.get(&format!("/v1/links/{code}/stats?country=AA"));
    assert_eq!(json!([alone["clicks"], alone["unsorted"], by(&alone, "referrers")]), json!([50, 0, {"other": 50}]));
    let kept = creator.get(&format!("/v1/links/{code}/stats?country=AZ&referrer=1.example"));
    assert_eq!(kept["clicks"], 1);
    let lost = creator.get(&format!("/v1/links/{code}/stats?country=AA&referrer=1.example"));
    assert_eq!(
        json!([lost["clicks"], lost["days"][0]["clicks"], lost["days"][1]["clicks"], lost["unsorted"]]),
        json!([null, null, 0, 26])
    );
    assert_eq!(lost["devices"], Value::Null);
    let page = creator.browser().page("/overview?country=AA&referrer=1.example");
    assert!(page.contains("more combinations than are kept") && !page.contains("None in this range"));
    assert!(!creator.browser().page(&format!("/links/{code}")).contains("more combinations"));
}

/// A tag's figures are added up link by link, and a workspace's are not.
#[track_caller]
fn assert_totals(user: &User, clicks: i64) {
    for filters in ["", "&country=SE&source=link"] {
        let [kept, walked] =
            ["", "all"].map(|tag| user.get(&format!("/v1/stats?from={}&tag={tag}{filters}", days_ago(5))));
        assert_eq!(kept, walked);
    }
    assert_eq!(user.get("/v1/stats")["clicks"], clicks);
}

#[test]
fn a_workspace_s_rollups_follow_clicks_rebuilds_and_moves() {
    let app = App::with(&[("country_header", "CF-IPCountry")]);
    let owner = app.creator();
    app.team("team", &[(&owner, "owner")]);
    let team = app.key(&owner, &["--workspace", "team"]);
    let codes: Vec<String> = (0..40).map(|_| owner.create(json!({"long_url": URL, "tags": ["all"]}))).collect();
    let count = |kind: &str| app.number(&format!("SELECT COUNT(*) FROM workspace_rollups WHERE {kind} IS NOT NULL"));
    for (round, (links, total)) in [(3, 3), (3, 6), (40, 46), (40, 86)].into_iter().enumerate() {
        codes[..links].iter().for_each(|code| drop(app.visit_with(code, &[("cf-ipcountry", ["SE", "GB"][round % 2])])));
        eventually("they are counted", || owner.get("/v1/stats")["clicks"] == total);
        assert_totals(&owner, total);
    }
    // No link has clicks from before it was made, which a move relies on.
    app.sql("UPDATE listings SET created_at = 0");
    click_on(&app, &days_ago(3), codes.iter().map(|code| (code.clone(), json!({"country": "SE"}))));
    click_on(&app, &days_ago(4), [(codes[0].clone(), json!({}))]);
    assert_totals(&owner, 127);
    assert_eq!([count("stale"), count("links").min(1), count("detail").min(2)], [0, 1, 2]);

    owner.browser().call("move_link", &[("code", &codes[0]), ("to", "team")]).expect(200);
    for _ in 0..2 {
        assert_totals(&owner, 121);
        assert_totals(&team, 6);
        let closed = days_ago(2).replace('-', "");
        eventually("closed days are added up again", || count(&format!("day <= {closed} AND stale")) == 0);
    }
    app.visit(&codes[0]);
    eventually("a stale day goes on counting", || team.get("/v1/stats")["clicks"] == 7);
    assert_totals(&owner, 121);
}

#[test]
fn a_change_of_time_zone_hides_no_clicks() {
    // These are 25 hours apart, so they are never on the same day.
    for [before, after] in [["Pacific/Kiritimati", "Pacific/Pago_Pago"], ["Pacific/Pago_Pago", "Pacific/Kiritimati"]] {
        let mut app = App::with(&[("time_zone", before)]);
        let creator = app.creator();
        let code = creator.shorten(URL);
        app.visit(&code);
        app.stop();
        app.set("time_zone", after);
        app.serve();
        eventually("ClickHouse has folded the last flush", || app.number("SELECT COUNT(*) FROM click_batches") == 0);
        for stats in [creator.stats(&code), creator.get("/v1/stats")] {
            assert_eq!([stats["clicks"].as_i64().unwrap(), sum(&stats, "hours")], [1, 1], "{after}");
        }
        for range in ["7", "all"] {
            assert!(
                creator.browser().page(&format!("/links/{code}/stats.csv?range={range}")).contains(",1,0,1\n"),
                "{after}"
            );
        }
    }
}

#[test]
fn each_person_reads_and_types_times_in_their_own_zone() {
    let app = App::start();
    let creator = app.creator();
    let (browser, code) = (creator.browser(), creator.shorten(URL));
    browser.call("set_time_zone", &[("time_zone", "Mars/Olympus")]).expect(422);
    browser.call("set_time_zone", &[("time_zone", "asia/kolkata")]).expect(200);
    browser.call("change_expiry", &[("code", &code), ("expires_at", "2099-01-01T12:00")]).expect(200);
    assert_eq!(creator.link(&code)["expires_at"], "2099-01-01T06:30:00Z");
    let page = browser.page(&format!("/links/{code}"));
    for words in ["1 Jan 2099, 12:00 IST", "Days are cut in UTC", "Times are shown in Asia/Kolkata", ":30 IST"] {
        assert!(page.contains(words), "{words}");
    }
    browser.call("set_time_zone", &[("time_zone", "")]).expect(200);
    assert!(browser.page(&format!("/links/{code}")).contains("1 Jan 2099, 06:30 UTC"));
}
