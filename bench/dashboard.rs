//! How long the dashboard takes to answer an account with 100,000 links. Run it with `cargo bench --bench dashboard`.

#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../server/tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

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
    ] {
        measure(&browser, what, path);
    }
}
