//! A clock that is wrong. To the server, records from the past are the same as a clock that is ahead.

use jiff::{SignedDuration, Timestamp};

use crate::support::{App, URL, eventually, free_address};

const YEAR_MS: i64 = 365 * 86_400_000;

#[test]
fn a_leap_ahead_removes_nothing_until_it_is_confirmed() {
    let mut app = App::with(&[("metrics_listen", &free_address())]);
    let admin = app.user("admin", "admin");
    eventually("the clock is recorded", || app.number("SELECT COUNT(*) FROM clock") == 1);
    app.stop();
    app.sql(&format!("UPDATE clock SET seen_at = seen_at - {YEAR_MS}"));
    let [recent, old] = [370, 500].map(|days| {
        let day = (Timestamp::now() - SignedDuration::from_hours(24 * days)).strftime("%F");
        let file = app.path(&format!("data/clicks/day={day}/1-1-0.jsonl.zst"));
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, zstd::encode_all(&b""[..], 1).unwrap()).unwrap();
        file
    });
    app.serve();
    eventually("what was old before the leap is dropped", || !old.exists());
    assert!(app.ailment().contains("the clock is in doubt"));
    assert!(app.metrics().contains("linkwren_clock_in_doubt 1"));
    assert!(recent.exists());

    let browser = admin.browser();
    assert!(browser.page("/system").contains("The clock is right"));
    (0..2).for_each(|_| drop(browser.submit("/system", "confirm_clock", &[]).expect(303)));
    eventually("the doubt ends", || app.ailment().is_empty());
    app.stop();
    app.serve();
    eventually("the rest is dropped", || !recent.exists());
}

#[test]
fn what_a_clock_ahead_left_behind_holds_up_no_job_and_no_takedown() {
    let mut app = App::start();
    let admin = app.user("admin", "admin");
    let (code, browser) = (admin.shorten(URL), admin.browser());
    eventually("it leads", || app.log().contains("now runs the scheduled jobs"));
    app.kill();
    app.sql(&format!(
        "UPDATE leases SET holder = 'other', expires_at = expires_at + {YEAR_MS};
         UPDATE nodes SET name = 'other', seen_at = seen_at + {YEAR_MS};
         UPDATE clock SET seen_at = seen_at + {YEAR_MS}"
    ));
    app.serve();
    eventually("it leads again", || app.log().contains("now runs the scheduled jobs"));
    admin.decide(&code, "takedown").expect(200);
    let case = format!(
        "/moderation/case?subject=link:{}",
        app.number(&format!("SELECT id FROM whole_links WHERE code = '{code}'"))
    );
    assert!(!browser.page(&case).contains("of 2 nodes"));
    assert_eq!(app.ailment(), "the clock is in doubt: it has been set back");
    app.cli(&["recovery", "confirm-clock"]);
    eventually("the doubt ends", || app.ailment().is_empty());
}
