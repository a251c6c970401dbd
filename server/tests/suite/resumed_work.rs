//! Long work that is cut short.

use std::{io::Write, net::TcpStream, time::Duration};

use crate::support::{App, Mock, Program, URL, eventually};

const ROWS: i64 = 12_000;

fn many_rows() -> String {
    (0..ROWS).map(|n| format!("https://a.example/{n}\n")).collect()
}

fn links(app: &App) -> i64 {
    app.number("SELECT COUNT(*) FROM listings")
}

#[test]
fn a_killed_import_goes_on_from_where_it_stopped() {
    let app = App::stopped(&[]);
    let creator = app.creator();
    std::fs::write(app.path("links.txt"), many_rows()).unwrap();
    let import = ["import", "links.txt", "--owner", &creator.email];
    let first = Program::spawn(app.command().args(import));
    eventually("some are in", || links(&app) > 0);
    drop(first);
    assert!(links(&app) < ROWS);

    let said = app.cli(&[&import[..], &["--result", "result.csv"]].concat());
    assert_eq!(links(&app), ROWS);
    assert_eq!(app.number("SELECT COUNT(DISTINCT destination) FROM links"), ROWS);
    let sheet = std::fs::read_to_string(app.path("result.csv")).unwrap();
    assert_eq!(sheet.matches("http://127.0.0.1").count() as i64, ROWS);
    let added = sheet.matches(",Added").count();
    assert!(added < ROWS as usize);
    assert!(said.replace(',', "").contains(&format!("{added} links")), "{said}");
}

#[test]
fn an_import_stops_with_its_owner_and_shows_the_true_count() {
    let app = App::with(&[("import_rows_per_day", "100000")]);
    let (creator, admin) = (app.creator(), app.user("admin", "admin").browser());
    let browser = creator.browser();
    let path = browser.upload(many_rows()).location().to_owned();
    eventually("it is previewed", || browser.page(&path).contains("Nothing has been added yet"));
    browser.call("import_upload", &[("id", path.trim_start_matches("/import/"))]).expect(200);
    eventually("some are in", || links(&app) > 0);
    let deactivate =
        |on: &str| admin.call("set_deactivated", &[("email", &creator.email), ("deactivated", on)]).expect(200);
    deactivate("true");
    eventually("it stops", || app.number("SELECT COUNT(*) FROM uploads WHERE stage = 'stopped'") == 1);
    assert!(links(&app) < ROWS);
    deactivate("false");
    assert!(
        creator.browser().page(&path).replace(',', "").contains(&format!("This run had added {} links", links(&app)))
    );
}

#[test]
fn a_worker_finishes_a_hand_over_unless_its_admin_is_one_no_longer() {
    let app = App::with(&[("roles", "redirect,web")]);
    let (admin, heir) = (app.user("admin", "admin").browser(), app.user("heir", "creator"));
    let (leaver, stayer) = (app.creator(), app.user("stayer", "creator"));
    app.import(&leaver, "url,tags", (0..2500).map(|n| format!("a.example/{n},print")));
    stayer.shorten(URL);
    // As a kill leaves them.
    let id = |name: &str| format!("(SELECT id FROM accounts WHERE email = '{name}@example.com')");
    for (from, by, total) in [("creator", "admin", 2500), ("stayer", "heir", 1)] {
        app.sql(&format!(
            "INSERT INTO hand_overs VALUES ({}, {}, {}, 0, {total}, FALSE, NULL, NULL)",
            id(from),
            id("heir"),
            id(by)
        ));
    }
    heir.shorten(URL);
    let page = |name: &str| admin.page(&format!("/people/account?email={name}@example.com"));
    assert!(page("creator").contains("0 of 2,500 so far"));
    admin.call("hand_over_links", &[("email", &heir.email), ("to", &leaver.email), ("confirmed", "true")]).expect(409);

    let _worker = app.peer(&[("roles", "worker")]);
    eventually("it is finished", || page("creator").contains("Handed 2,500 links to heir@example.com"));
    assert!(leaver.codes("/v1/links?tag=print").is_empty());
    assert_eq!(heir.codes("/v1/links?tag=print&limit=1000").len(), 1000);
    eventually("the other is stopped", || page("stayer").contains("no longer an admin"));
    assert_eq!(stayer.codes("/v1/links").len(), 1);
}

#[test]
fn links_are_released_after_a_kill_that_follows_the_removal_of_their_rule() {
    let mut app = App::start();
    let admin = app.user("admin", "admin");
    let (code, browser) = (admin.shorten("https://blocked.example/"), admin.browser());
    let rule = [("pattern", "blocked.example"), ("confirmed", "true"), ("allows", "false"), ("reason", "spam")];
    browser.call("add_rule", &rule).expect(200);
    app.stop();

    // The release waits for this feed.
    let feed = Mock::start();
    feed.handle(|_| std::thread::sleep(Duration::from_secs(5)));
    app.set("threat_feeds", &feed.url("/"));
    app.serve();
    let (mut socket, form) =
        (TcpStream::connect(("127.0.0.1", app.port)).unwrap(), "pattern=blocked.example&confirmed=true");
    let head =
        format!("Host: localhost\r\nCookie: {}\r\nContent-Length: {}", browser.cookie.lock().unwrap(), form.len());
    write!(socket, "POST /fn/remove_rule HTTP/1.1\r\n{head}\r\n\r\n{form}").unwrap();
    eventually("the rule is gone", || app.number("SELECT COUNT(*) FROM rules") == 0);
    app.kill();

    app.set("threat_feeds", "");
    app.serve();
    eventually("its link is released", || app.visit(&code).status == 302);
}
