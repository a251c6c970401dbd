//! How long the dashboard takes to answer an account with 100,000 links. Run it with `cargo bench --bench dashboard`.

#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../server/tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use support::{App, Browser, User, at_once};

const LINKS: usize = 100_000;
const WRITERS: usize = 32;
const SAMPLES: usize = 21;

fn seed(creator: &User) {
    at_once(WRITERS, |writer: usize| {
        for n in (writer..LINKS).step_by(WRITERS) {
            creator.create(json!({
                "long_url": format!("https://shop.example.com/spring/sale/item-{n}?utm_source=newsletter&utm_medium=email"),
                "title": format!("Spring sale, item {n}"),
                "tags": [format!("campaign-{}", n % 100), if n % 2 == 0 { "print" } else { "web" }],
            }));
        }
    });
}

/// A link with 1,000 visitors on each day of a year, from enough referrers to fill every day's breakdown.
fn seed_busy_link(app: &App, creator: &User) -> String {
    let code = creator.shorten("https://shop.example.com/");
    let link: i64 = app.number(&format!("SELECT id FROM links WHERE code = '{code}'"));
    let days: Vec<String> = (2..367)
        .map(|back: i64| (Timestamp::now() - SignedDuration::from_hours(24 * back)).strftime("%F").to_string())
        .collect();
    for (batch, day) in days.iter().enumerate() {
        let line = |n: usize| -> String {
            let event = json!({
                "id": format!("{batch:x}-{n:x}"), "time": format!("{day}T{:02}:00:00Z", n % 24), "link_id": link, "code": code,
                "visitor": batch * 500 + n, "country": format!("{}{}", (b'A' + (n % 10) as u8) as char, (b'A' + (n / 10 % 15) as u8) as char),
                "referrer": format!("site-{}.example", batch + n % 150), "user_agent": support::BROWSER,
                "head": false, "prefetch": false, "crawler_range": false, "scanning": false,
            });
            format!("{event}\n")
        };
        let folder = app.path(&format!("data/clicks/day={day}"));
        std::fs::create_dir_all(&folder).unwrap();
        let lines: String = (0..1000).map(line).collect();
        std::fs::write(folder.join("1-1-1000.jsonl.zst"), zstd::encode_all(lines.as_bytes(), 1).unwrap()).unwrap();
    }
    app.cli(&["clicks", "reprocess", "--from", &days[days.len() - 1], "--to", &days[0]]);
    code
}

fn measure(browser: &Browser, what: &str, path: &str) {
    let once = |_: usize| -> Duration {
        let began = Instant::now();
        browser.page(path);
        began.elapsed()
    };
    let mut times: Vec<Duration> = (0..SAMPLES).map(once).collect();
    times.sort();
    println!("{what:<44} median {:>7.1?}   slowest {:>7.1?}", times[SAMPLES / 2], times[SAMPLES - 1]);
}

fn main() {
    let app = App::start();
    let creator = app.creator();
    seed(&creator);
    let year = format!("/links/{}?range=365", seed_busy_link(&app, &creator));
    if app.database().starts_with("postgres") {
        // What autovacuum does by itself within a minute or two of so many new rows.
        app.sql("VACUUM ANALYZE");
    }
    let browser = creator.browser();
    for (what, path) in [
        ("First page", "/"),
        ("Most clicked", "/?sort=clicks"),
        ("Tag on 1% of links", "/?tag=campaign-7"),
        ("Tag on half the links", "/?tag=print"),
        ("Status that no link has", "/?status=disabled"),
        ("Search that every link matches", "/?q=spring"),
        ("Search that one old link matches", "/?q=item-7%3F"),
        ("Search, tag and status, matching nothing", "/?q=autumn&tag=print&status=live"),
        ("Overview, 30 days", "/overview"),
        ("A year of a busy link", &year),
    ] {
        measure(&browser, what, path);
    }
}
