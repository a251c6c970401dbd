//! Imports through the dashboard.

use crate::support::{App, Browser, eventually};

fn page_when(browser: &Browser, path: &str, text: &str) -> String {
    eventually(text, || browser.page(path).contains(text));
    browser.page(path)
}

fn finish(browser: &Browser, path: &str) -> String {
    page_when(browser, path, "has been added yet");
    browser.call("import_upload", &[("id", path.trim_start_matches("/import/"))]).expect(200);
    page_when(browser, path, "Import finished");
    browser.page(&format!("{path}/result.csv"))
}

#[test]
fn a_creator_is_held_to_the_alias_rules_and_the_quota() {
    let app = App::with(&[("import_rows_per_day", "3"), ("create_per_minute", "1")]);
    let (creator, admin) = (app.creator(), app.user("admin", "admin"));
    let file = "keyword,url,title\nMy-Menu,a.example,=1+1\nAb3dE9x,a.example,\npaypal-login,a.example,\n\
        ,b.example,\n,c.example,\n,d.example,";
    let browser = creator.browser();
    let path = browser.upload(file).expect(303).location().to_owned();
    let preview = page_when(&browser, &path, "Import 3 links");
    assert!(["Only an admin", "well-known brand", "3 links a day"].iter().all(|cause| preview.contains(cause)));
    assert!(creator.codes("/v1/links").is_empty());

    let sheet = finish(&browser, &path);
    assert!(sheet.contains(&format!("My-Menu,a.example,'=1+1,http://127.0.0.1:{}/My-Menu,Added", app.port)), "{sheet}");
    assert_eq!((creator.codes("/v1/links").len(), app.visit("my-menu").status), (3, 302));
    browser.call("import_upload", &[("id", path.trim_start_matches("/import/"))]).expect(409);
    page_when(&browser, browser.upload("e.example").location(), "3 links a day");

    let browser = admin.browser();
    finish(&browser, browser.upload(file).location());
    assert_eq!((admin.codes("/v1/links").len(), app.visit("Ab3dE9x").status), (5, 302));
}

#[test]
fn a_large_upload_begun_on_one_node_is_finished_on_another() {
    let app = App::start();
    let (admin, peer) = (app.user("admin", "admin"), app.peer(&[]));
    let rows: String = (0..300).map(|n| format!("a.example/{n},{}\n", "x".repeat(5000))).collect();
    let path = admin.browser().upload(format!("url,memo\n{rows}")).expect(303).location().to_owned();
    let sheet = finish(&admin.on(&peer).browser(), &path);
    assert_eq!(sheet.lines().filter(|line| line.ends_with(",Added")).count(), 300);
}

#[test]
fn what_cannot_be_used_says_why() {
    let app = App::start();
    let browser = app.creator().browser();
    page_when(&browser, browser.upload("name,phone\nA,1").location(), "no column of destinations");
    let path = browser.upload("url,expires\na.example,03/04/2031").location().to_owned();
    page_when(&browser, &path, "is ambiguous");
    browser.call("preview_upload", &[("id", path.trim_start_matches("/import/")), ("date_order", "mdy")]).expect(200);
    page_when(&browser, &path, "4 Mar 2031");

    app.sql("UPDATE uploads SET stage = 'importing', updated_at = updated_at - 60000");
    assert!(browser.page(&path).contains("was interrupted"));
    assert!(app.browser().upload("a.example").location().starts_with("/login"));
    let claimed = [("content-type", "multipart/form-data; boundary=x"), ("content-length", "300000000")];
    assert!(browser.send("POST", "/import", &claimed, None).expect(413).text().contains("256 MiB"));
}

#[test]
fn an_upload_stops_when_its_sheet_no_longer_fits() {
    let app = App::start();
    let browser = app.creator().browser();
    let rows: String = (0..3000).map(|n| format!("a.example/{n}\n")).collect();
    let path = browser.upload(&rows).expect(303).location().to_owned();
    page_when(&browser, &path, "Nothing has been added yet");
    app.sql(
        "INSERT INTO uploads (id, account_id, name, bytes, stage, report, created_at, updated_at)
         SELECT 'other', account_id, name, 5000000000, stage, report, created_at, updated_at FROM uploads",
    );
    browser.call("import_upload", &[("id", path.trim_start_matches("/import/"))]).expect(200);
    page_when(&browser, &path, "too many uploads");
    assert!(app.number("SELECT COUNT(*) FROM listings") < 3000);
}

#[test]
fn a_deleted_link_s_destination_leaves_its_upload() {
    let app = App::start();
    let creator = app.creator();
    let browser = creator.browser();
    let path = browser.upload("url,alias\nsecret.example,my-secret\nopen.example,my-other").location().to_owned();
    assert!(finish(&browser, &path).contains("secret.example"));
    creator.delete("my-secret").expect(204);
    for text in [browser.page(&path), browser.page(&format!("{path}/result.csv"))] {
        assert!(!text.contains("secret.example"));
        assert!(text.contains("open.example"));
    }
}

#[test]
fn a_choice_that_was_not_previewed_is_previewed_first() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    let browser = admin.browser();
    let path = browser.upload("code,url,domain\nx,a.example,go.test").location().to_owned();
    page_when(&browser, &path, "Add 1 domain (go.test)");
    let fields = [("id", path.trim_start_matches("/import/")), ("add_missing", "true")];
    browser.call("import_upload", &fields).expect(200);
    page_when(&browser, &path, "would add 1 domain");
    assert!(admin.codes("/v1/links").is_empty());
    browser.call("import_upload", &fields).expect(200);
    page_when(&browser, &path, "Import finished");
    assert_eq!([app.visit_on("go.test", "x").status, app.visit("x").status], [302, 404]);
}
