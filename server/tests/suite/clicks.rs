use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::{App, Mock, URL, at_once, eventually, figures::by};

const PHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 Instagram 390.0";

fn archived_events(app: &App) -> Vec<Value> {
    let days = std::fs::read_dir(app.path("data/clicks")).unwrap();
    let files = days.flat_map(|day| std::fs::read_dir(day.unwrap().path()).unwrap());
    let text: Vec<u8> =
        files.flat_map(|file| zstd::decode_all(std::fs::File::open(file.unwrap().path()).unwrap()).unwrap()).collect();
    String::from_utf8(text).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn people_are_broken_down_and_machines_counted_apart() {
    let mut app = App::with(&[("country_header", "CF-IPCountry")]);
    let creator = app.creator();
    let code = creator.shorten(URL);
    for _ in 0..3 {
        // The address is only ever text in a header. The registries list its range under the United States.
        app.visit_with(&code, &[("x-forwarded-for", "8.8.8.8"), ("referer", "https://News.example.org/private?q=1")]);
    }
    app.visit_with(&code, &[("x-forwarded-for", "192.0.2.77"), ("user-agent", PHONE), ("cf-ipcountry", "se")]);
    app.visit_with(&code, &[("cf-ipcountry", "XX"), ("referer", "=cmd|' /C calc'")]);
    for header in [
        ("user-agent", "curl/8.5.0"),
        ("user-agent", "Slackbot 1.0"),
        ("sec-purpose", "prefetch;prerender"),
        ("user-agent", "Neverseenbot/1"),
    ] {
        app.visit_with(&code, &[header]).expect(302);
    }
    app.request("HEAD", "127.0.0.1", &format!("/{code}"), &[]).expect(302);

    let stats = creator.stats_at(&code, 10);
    assert_eq!([&stats["clicks"], &stats["bots"], &stats["unique_visitors"]], [5, 5, 3]);
    assert_eq!(by(&stats, "countries"), json!({"US": 3, "SE": 1, "unknown": 1}));
    assert_eq!(by(&stats, "referrers"), json!({"news.example.org": 3, "direct": 2}));
    assert_eq!(by(&stats, "devices"), json!({"desktop": 4, "mobile": 1}));
    assert_eq!(by(&stats, "browsers"), json!({"Chrome": 4, "Instagram": 1}));
    assert_eq!(by(&stats, "systems"), json!({"Windows": 4, "iOS": 1}));
    assert_eq!(by(&stats, "bot_kinds"), json!({"preview": 2, "tool": 2, "crawler": 1}));
    eventually("the list has them too", || creator.link(&code)["clicks"] == 5);

    app.stop();
    let events = archived_events(&app);
    assert_eq!(events.iter().map(|event| (event["id"].to_string(), ())).collect::<BTreeMap<_, _>>().len(), 10);
    let archive = json!(events).to_string();
    assert!(archive.contains("curl/8.5.0"));
    assert!(!["8.8.8.8", "192.0.2.77", "private"].iter().any(|secret| archive.contains(secret)));
}

#[test]
fn only_a_trusted_proxy_can_name_the_country() {
    let app = App::with(&[("country_header", "CF-IPCountry"), ("trusted_proxies", "")]);
    let creator = app.creator();
    let code = creator.shorten(URL);
    app.visit_with(&code, &[("cf-ipcountry", "SE"), ("x-forwarded-for", "8.8.8.8")]);
    assert_eq!(by(&creator.stats_at(&code, 1), "countries"), json!({"unknown": 1}));
    assert!(App::stopped(&[("geoip_db", "missing.mmdb")]).refusal(&["serve"]).contains("`geoip_db`"));
}

#[test]
fn every_view_of_a_capped_breakdown_adds_up() {
    let app = App::start();
    let creator = app.creator();
    let codes = [(); 2].map(|()| creator.create(json!({"long_url": URL, "tags": ["Spring"]})));
    app.visit(&creator.shorten(URL));
    at_once(4, |thread| {
        (0..75).for_each(|n| {
            drop(app.visit_with(&codes[thread % 2], &[("referer", &format!("https://-{thread}-{n}.example/"))]))
        })
    });
    let [one, _] = codes.each_ref().map(|code| creator.stats_at(code, 150));
    eventually("the workspace has them too", || creator.get("/v1/stats")["clicks"] == 301);
    for (stats, total) in [(one, 150), (creator.get("/v1/stats?tag=spring"), 300)] {
        assert_eq!(
            (stats["referrers"].as_array().unwrap().len(), &by(&stats, "referrers")["other"]),
            (101, &json!(total - 100))
        );
        for view in ["days", "hours", "countries", "referrers", "devices", "browsers", "systems"] {
            assert_eq!(
                stats[view].as_array().unwrap().iter().map(|row| row["clicks"].as_i64().unwrap()).sum::<i64>(),
                total,
                "{view}"
            );
        }
    }
    let sheet = creator.browser().page("/overview/stats.csv?tag=spring");
    assert!(sheet.contains(",300,0,2\n"), "{sheet}");
    assert!(sheet.contains("\nreferrer,'-0-"), "{sheet}");
    assert!(sheet.contains("\nreferrer,other,200,,\n"), "{sheet}");
}

#[test]
fn crawler_ranges_are_refreshed_and_kept_while_their_source_is_down() {
    let source = Mock::start();
    let publish = |range: &str| source.answer(200, json!({"prefixes": [{"ipv4Prefix": range}]}).to_string());
    publish("192.0.2.0/24");
    let mut app = App::with(&[("crawler_ranges", &source.url("/secret-key/ranges.json")), ("feed_refresh_secs", "1")]);
    let creator = app.creator();
    let is_crawler = |app: &App, address: &str| {
        let code = creator.shorten(URL);
        app.visit_with(&code, &[("x-forwarded-for", address)]).expect(302);
        creator.stats_at(&code, 1)["bots"] == 1
    };
    assert!(is_crawler(&app, "192.0.2.9"));
    assert!(!is_crawler(&app, "198.51.100.9"));
    publish("198.51.100.0/24");
    eventually("the new list is loaded", || is_crawler(&app, "198.51.100.9"));

    source.answer(503, "");
    app.stop();
    app.serve();
    assert!(is_crawler(&app, "198.51.100.9"));
    eventually("the failure is logged", || app.log().contains("503"));
    assert!(!app.log().contains("secret-key"));
}

#[test]
fn reprocessing_restores_figures_and_refuses_what_would_harm_them() {
    let mut app = App::start();
    let creator = app.creator();
    let code = creator.shorten(URL);
    (0..4).for_each(|_| drop(app.visit(&code)));
    let before = creator.stats_at(&code, 4);
    let (first, last) = (before["days"][0]["day"].as_str().unwrap(), Timestamp::now().strftime("%F").to_string());
    let reprocess = ["clicks", "reprocess", "--from", first, "--to", &last];
    assert!(app.cli(&reprocess).contains("still counting"));

    app.stop();
    app.forget_figures();
    assert!(app.cli(&reprocess).contains("rebuilt from"));
    std::fs::remove_dir_all(app.path("data/clicks")).unwrap();
    assert!(app.refusal(&reprocess).contains("kept the old figures"));
    app.serve();
    assert_eq!((creator.stats(&code), &creator.link(&code)["clicks"]), (before, &json!(4)));
}

#[test]
fn a_closed_day_that_lost_events_is_rebuilt_by_itself_and_old_days_are_dropped() {
    let mut app = App::start();
    let creator = app.creator();
    let code = creator.shorten(URL);
    app.visit(&code);
    app.stop();
    let mut event = archived_events(&app).remove(0);
    let days =
        [2, 91].map(|back| (Timestamp::now() - jiff::SignedDuration::from_hours(24 * back)).strftime("%F").to_string());
    for day in &days {
        event["time"] = json!(format!("{day}T12:00:00Z"));
        std::fs::create_dir(app.path(&format!("data/clicks/day={day}"))).unwrap();
        let file = zstd::encode_all(format!("{event}\n").as_bytes(), 1).unwrap();
        std::fs::write(app.path(&format!("data/clicks/day={day}/1-1-1.jsonl.zst")), file).unwrap();
    }
    app.serve();
    eventually("the oldest day is dropped", || !app.path(&format!("data/clicks/day={}", days[1])).exists());
    eventually("the other is counted", || {
        creator.get(&format!("/v1/links/{code}/stats?from={}", days[0]))["clicks"] == 2
    });
    assert!(app.path(&format!("data/clicks/day={}", days[0])).exists());
}

#[test]
fn counting_goes_on_while_the_archive_is_broken_and_the_archive_catches_up() {
    let mut app = App::start();
    let creator = app.creator();
    let code = creator.shorten(URL);
    std::fs::remove_dir(app.path("data/clicks")).unwrap();
    std::fs::write(app.path("data/clicks"), "in the way").unwrap();
    (0..3).for_each(|_| drop(app.visit(&code)));
    assert_eq!(creator.stats_at(&code, 3)["clicks"], 3);
    eventually("a write fails", || app.log().contains("waiting for the archive"));
    assert_eq!(app.visit("health").json()["clicks_dropped"]["archive_backlog"], 0);
    std::fs::remove_file(app.path("data/clicks")).unwrap();
    app.stop();
    assert_eq!(archived_events(&app).len(), 3);
}

#[test]
fn a_share_link_shows_figures_only_and_can_be_revoked() {
    let app = App::start();
    let creator = app.creator();
    let (owner, colleague, code) = (creator.browser(), app.browser(), creator.shorten(URL));
    let first = owner.share(&code);
    let page = colleague.page(&format!("/shared/{first}"));
    assert!(page.contains(&code));
    assert!(!page.contains("shop.example.com"));
    assert!(!page.contains(&creator.email));
    owner.call("set_shared", &[("code", &code), ("shared", "false")]).expect(200);
    let second = owner.share(&code);
    assert_eq!([&first, &second].map(|token| colleague.get(&format!("/shared/{token}")).status), [404, 200]);
    creator.delete(&code).expect(204);
    colleague.get(&format!("/shared/{second}/stats.csv")).expect(404);
}
