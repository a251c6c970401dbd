//! One account's worst is its own trouble.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::atomic::{AtomicBool, Ordering},
};

use serde_json::json;

use crate::support::{App, URL, at_once, eventually, workbook};

const ROW: &str = r#"<row><c t="str"><v>a.example</v></c><c t="s"><v>0</v></c></row>"#;

/// Its one long number format is parsed again for each style, which takes minutes on any machine.
/// As the format's id is no number, no style keeps a copy of it, so memory never runs out first.
fn slow_workbook() -> Vec<u8> {
    let (format, styles) = ("0".repeat(1 << 20), r#"<xf numFmtId="x"/>"#.repeat(50_000));
    let styles =
        format!(r#"<numFmts><numFmt numFmtId="x" formatCode="{format}"/></numFmts><cellXfs>{styles}</cellXfs>"#);
    workbook(ROW, "<si><t>a</t></si>", &styles)
}

/// Each of its styles keeps a copy of a font's name, which is a mebibyte long.
fn heavy_workbook(mebibytes: usize) -> Vec<u8> {
    let (font, styles) = ("A".repeat(1 << 20), r#"<xf fontId="0"/>"#.repeat(mebibytes));
    let styles = format!(r#"<fonts><font><name val="{font}"/></font></fonts><cellXfs>{styles}</cellXfs>"#);
    workbook(ROW, "<si><t>a</t></si>", &styles)
}

fn children(app: &App) -> usize {
    let threads = std::fs::read_dir(format!("/proc/{}/task", app.pid())).unwrap().flatten();
    threads
        .filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok())
        .filter(|ids| !ids.is_empty())
        .count()
}

#[test]
fn a_small_file_that_unfolds_into_gigabytes_harms_only_itself() {
    let app = App::start();
    let creator = app.creator();
    let (code, browser) = (creator.shorten(URL), creator.browser());
    let wide: serde_json::Map<_, _> = (0..20_000).map(|n| (n.to_string(), json!(0))).collect();
    let long_text = format!("<si><t>{}</t></si>", "a".repeat(1 << 20));
    for (file, outcome) in [
        (heavy_workbook(2000), "within 320 MiB of memory"),
        (workbook(&ROW.repeat(2000), &long_text, ""), "longer than 64 KiB"),
        (json!([{"url": URL, "k".repeat(200_000): wide}]).to_string().into(), "Import 1 link"),
    ] {
        let path = browser.upload(file).expect(303).location().to_owned();
        eventually(outcome, || browser.page(&path).contains(outcome));
        app.visit(&code).expect(302);
    }
}

#[test]
fn a_file_just_under_the_memory_limit_is_read_every_time_and_one_just_over_is_not() {
    let app = App::stopped(&[]);
    let creator = app.creator();
    let import = ["import", "heavy.xlsx", "--owner", &creator.email, "--dry-run"];
    std::fs::write(app.path("heavy.xlsx"), heavy_workbook(280)).unwrap();
    for _ in 0..6 {
        let said = app.cli(&import);
        assert!(said.contains("1 link would be added"), "{said}");
    }
    std::fs::write(app.path("heavy.xlsx"), heavy_workbook(321)).unwrap();
    let said = app.refusal(&import);
    assert!(said.contains("within 320 MiB of memory"), "{said}");
}

#[test]
fn a_file_that_needs_too_much_time_says_so() {
    let app = App::stopped(&[]);
    let creator = app.creator();
    std::fs::write(app.path("slow.xlsx"), slow_workbook()).unwrap();
    let said = app.refusal(&["import", "slow.xlsx", "--owner", &creator.email]);
    assert!(said.contains("seconds of processor time"), "{said}");
}

#[test]
fn slow_files_hold_up_no_other_account_and_end_when_cancelled() {
    let mut app = App::start();
    let (creator, other, file) = (app.creator().browser(), app.user("other", "creator").browser(), slow_workbook());
    let slow = [(); 2].map(|()| creator.upload(&file).expect(303).location().to_owned());
    eventually("one is being read", || children(&app) == 1);
    let path = other.upload("a.example").expect(303).location().to_owned();
    eventually("the other's is read", || other.page(&path).contains("Nothing has been added yet"));
    for path in slow {
        creator.call("discard_upload", &[("id", path.trim_start_matches("/import/"))]).expect(200);
    }
    eventually("no reader is left", || children(&app) == 0);

    creator.upload(&file).expect(303);
    eventually("it is being read", || children(&app) == 1);
    app.stop();
}

#[test]
fn bulk_edits_are_bounded_in_size_and_in_rate() {
    let app = App::start();
    let creator = app.creator();
    let ([one, two], browser) = ([(); 2].map(|()| creator.shorten(URL)), creator.browser());
    let untag = |tags: &str| {
        browser.call("update_links", &[("codes[0]", &one), ("codes[1]", &two), ("what", "untag"), ("tags", tags)])
    };
    assert!(untag(&"a,".repeat(150_000)).expect(422).text().contains("tags"));
    let mut replies = (0..100).map(|_| untag("a"));
    assert!(replies.by_ref().take(30).all(|reply| reply.status == 200));
    assert!(replies.find(|reply| reply.status == 429).unwrap().text().contains("30 times a minute"));
    creator.patch(&one, json!({"disabled": true})).expect(200);
}

#[test]
fn takedowns_and_health_are_untouched_by_one_account_s_searches() {
    let app = App::start();
    let (creator, admin, done) = (app.creator(), app.user("admin", "admin"), AtomicBool::new(false));
    app.import(&creator, "url", (0..4000).map(|n| format!("{URL}{n}")));
    let seen = at_once(101, |thread| {
        if thread == 0 {
            let round = |_| {
                let made = admin.post_link(json!({"long_url": URL})).json();
                (admin.decide(made["code"].as_str().unwrap_or_default(), "takedown").status, app.ailment())
            };
            let rounds: Vec<(u16, String)> = (0..5).map(round).collect();
            done.store(true, Ordering::Relaxed);
            return rounds;
        }
        for _ in (0..20).take_while(|_| !done.load(Ordering::Relaxed)) {
            let status = creator.send("GET", "/v1/links?q=shop+spring+nothing", &[], None).status;
            assert!([200, 429].contains(&status), "{status}");
        }
        Vec::new()
    });
    assert_eq!(seen[0], vec![(200, String::new()); 5]);
}

#[test]
fn answers_that_nobody_reads_are_given_up() {
    let app = App::start();
    let creator = app.creator();
    let tags = (0..20).map(|n| format!("{n:0200}")).collect::<Vec<_>>().join("|");
    app.import(&creator, "url,tags", (0..1000).map(|n| format!("https://a.example/{n:08000},{tags}")));
    let request = format!(
        "GET /v1/links?limit=1000 HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nConnection: close\r\n\r\n",
        creator.key
    );
    let stall = |_| {
        let mut socket = TcpStream::connect(("127.0.0.1", app.port)).unwrap();
        socket.write_all(request.as_bytes()).unwrap();
        socket.read_exact(&mut [0; 12]).unwrap();
        socket
    };
    let stalled: Vec<TcpStream> = (0..10).map(stall).collect();
    let is_whole = |mut socket: &TcpStream| {
        let mut rest = Vec::new();
        socket.read_to_end(&mut rest).is_ok() && rest.ends_with(b"null}")
    };
    assert!(!is_whole(&stalled[0]));
    assert!(is_whole(&stalled[9]));
}

#[test]
fn visits_can_be_limited_for_each_address() {
    let app = App::with(&[("visits_per_minute", "3")]);
    let code = app.creator().shorten(URL);
    let from = |address: &str| app.visit_with(&code, &[("x-forwarded-for", address)]);
    assert_eq!([1, 2, 3, 4].map(|n| from(&format!("2001:db8::{n}")).status), [302, 302, 302, 429]);
    let refusal = from("2001:db8::1");
    assert!(refusal.header("retry-after").parse::<u32>().unwrap() > 0);
    assert_eq!(refusal.header("cache-control"), "no-store");
    from("192.0.2.1").expect(302);
    app.visit_with("health", &[("x-forwarded-for", "2001:db8::1")]).expect(200);
}
