//! What the dashboard says is made from what happened.

use serde_json::json;

use crate::support::{App, Browser, URL};

fn said(browser: &Browser, action: &str, fields: &[(&str, &str)]) -> String {
    browser.call(action, fields).text()
}

#[test]
fn an_edit_says_how_the_link_answers_now() {
    let app = App::start();
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let (browser, code) = (creator.browser(), creator.shorten(URL));
    let moved = |to: &str| said(&browser, "save_link", &[("code", &code), ("long_url", to)]);
    let switched = |disabled: &str| said(&browser, "set_disabled", &[("code", &code), ("disabled", disabled)]);
    assert!(moved("example.com/a").contains("The next visitor goes there"));
    assert!(moved("https://example.com/a").contains("Nothing was changed"));
    assert!(switched("false").contains("It was not disabled"));
    switched("true");
    assert!(switched("true").contains("disabled already"));
    assert!(moved("example.com/b").contains("still answers 410"));

    moderator.decide(&code, "warn").expect(200);
    assert!(!browser.page(&format!("/links/{code}")).contains("Visitors to this link see a warning"));
    assert!(switched("false").contains("Visitors see a warning"));
    switched("true");
    app.sql("UPDATE link_state SET expires_at = 1");
    assert!(switched("false").contains("still answers 410"));
}

#[test]
fn a_bulk_action_counts_what_changed_and_names_what_it_could_not() {
    let app = App::start();
    let creator = app.creator();
    let (browser, [live, disabled, deleted]) = (creator.browser(), [(); 3].map(|()| creator.shorten(URL)));
    creator.patch(&disabled, json!({"disabled": true})).expect(200);
    creator.delete(&deleted).expect(204);
    let ticked = |what: &str| {
        let codes = [("codes[0]", live.as_str()), ("codes[1]", &disabled), ("codes[2]", &deleted)];
        said(&browser, "update_links", &[&codes[..], &[("what", what), ("tags", "more")]].concat())
    };
    assert!(ticked("enable").contains("Enabled 1 link; 1 was so already; 1 is deleted."));
    assert!(ticked("enable").contains("Nothing changed; 2 were so already"));
    creator.patch(&disabled, json!({"tags": (0..20).map(|tag| tag.to_string()).collect::<Vec<_>>()})).expect(200);
    assert!(ticked("tag").contains(&format!("Nothing was changed, because of {disabled}.")));
}

#[test]
fn a_dead_link_is_not_offered_for_copying_or_print() {
    let app = App::start();
    let creator = app.creator();
    let (browser, code) = (creator.browser(), creator.shorten(URL));
    let offered = || {
        [(format!("/?created={code}"), "Your new link"), (format!("/links/{code}/qr"), "Ready for print")]
            .map(|(path, words)| browser.page(&path).contains(words))
    };
    assert_eq!(offered(), [true; 2]);
    let share = browser.share(&code);
    creator.delete(&code).expect(204);
    assert_eq!(offered(), [false; 2]);
    assert!(!app.browser().get(&format!("/shared/{share}")).expect(404).text().contains("/login"));
}

#[test]
fn a_history_that_is_cut_says_so() {
    let app = App::start();
    let creator = app.creator();
    let (browser, code) = (creator.browser(), creator.shorten(URL));
    for edit in 1..=101 {
        creator.patch(&code, json!({"title": edit.to_string()})).expect(200);
        if edit >= 100 {
            assert_eq!(browser.page(&format!("/links/{code}/settings")).contains("latest 100"), edit == 101);
        }
    }
}
