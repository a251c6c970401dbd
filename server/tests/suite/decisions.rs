//! What a decision settles, says beforehand, and gives back.

use serde_json::{Value, json};

use crate::support::{
    App, Browser, Reply, URL, at_once, eventually,
    moderation::{QUEUE, decide, report, seen},
};

fn undo(desk: &Browser, decided: Reply) -> Reply {
    desk.call("undo_decision", &[("id", &decided.expect(200).json()["Go"]["undo"].to_string()), ("confirmed", "true")])
}

fn rule(desk: &Browser, pattern: &str, more: &[(&str, &str)]) -> Reply {
    desk.call("add_rule", &[&[("pattern", pattern), ("reason", "Checked"), ("confirmed", "true")], more].concat())
}

fn with_feed() -> App {
    let mut app = App::stopped(&[("threat_feeds", "feed.txt"), ("feed_refresh_secs", "1")]);
    std::fs::write(app.path("feed.txt"), "first.example").unwrap();
    app.serve();
    app
}

#[test]
fn a_revision_keeps_new_evidence_from_being_settled_and_no_report_holds_up_a_takedown() {
    let app = App::start();
    let moderator = app.user("moderator", "moderator");
    let code = moderator.shorten(URL);
    report(&app, &code, "spam", "192.0.2.1").expect(202);
    let body = json!({"reason": "Read", "revision": moderator.get(QUEUE)["items"][0]["revision"]});
    report(&app, &code, "malware", "192.0.2.2").expect(202);
    let send = |decision: &str| moderator.call("POST", &format!("/v1/links/{code}/{decision}"), body.clone());
    assert!(send("dismiss").expect(409).text().contains("a report (malware)"));

    let id = send("takedown").expect(200).header("linkwren-decision").to_owned();
    assert!(moderator.codes(QUEUE).is_empty());
    assert_eq!(app.number("SELECT COUNT(*) FROM reports WHERE NOT settled"), 1);
    assert_eq!(moderator.get("/v1/moderation/decisions")["items"][0]["summary"], format!("took down {code}"));
    let undone = moderator.call("POST", &format!("/v1/moderation/decisions/{id}/undo"), Value::Null).expect(200);
    assert_eq!(undone.json()["undone_by"], moderator.email);
    assert_eq!(moderator.get(QUEUE)["items"][0]["reporters"], 2);
    moderator.call("POST", "/v1/moderation/decisions/x/undo", Value::Null).expect(404);

    moderator.decide(&code, "warn").expect(200);
    let closed = seen(&app, &code);
    report(&app, &code, "spam", "192.0.2.3").expect(202);
    decide(&moderator.browser(), &[closed], "take_down").expect(200);
}

#[test]
fn decisions_on_a_wide_entry_are_counted_truly_and_undone_in_turn() {
    let app = with_feed();
    let moderator = app.user("moderator", "moderator");
    let (desk, codes) = (moderator.browser(), at_once(60, |n| moderator.shorten(&format!("https://wide.example/{n}"))));
    moderator.decide(&codes[0], "takedown").expect(200);
    std::fs::write(app.path("feed.txt"), "wide.example").unwrap();
    let statuses = || codes[1..].iter().map(|code| app.visit(code).status).collect::<std::collections::BTreeSet<u16>>();
    eventually("all are stopped", || statuses() == [410].into());
    let case = || {
        let revision = app.number("SELECT revision FROM cases WHERE link_id IS NULL");
        [format!("{revision} entry:feed:wide.example")]
    };
    assert!(desk.secret("decide", &[("cases[0]", &case()[0]), ("decision", "warn")]).contains("opens 59 links"));
    let refusal = decide(&desk, &[seen(&app, &codes[1]), case()[0].clone()], "suspend").expect(422);
    assert!(refusal.text().contains("wide.example is not one"));

    let warning = decide(&desk, &case(), "warn");
    assert_eq!(statuses(), [200].into());
    assert!(desk.page(&format!("/links/{}", codes[1])).contains("against the rules · A threat feed has listed"));
    let dismissal = decide(&desk, &case(), "dismiss");
    assert_eq!(statuses(), [302].into());
    let on_one = decide(&desk, &[seen(&app, &codes[1])], "take_down");
    let id = dismissal.json()["Go"]["undo"].to_string();
    desk.call("undo_decision", &[("id", &id), ("confirmed", "true")]).expect(409);
    undo(&desk, on_one).expect(200);
    undo(&desk, dismissal).expect(200);
    assert_eq!(statuses(), [200].into());
    undo(&desk, warning).expect(200);
    assert_eq!(statuses(), [410].into());
    assert_eq!(moderator.get(QUEUE)["items"][0]["title"], "wide.example");
}

#[test]
fn an_allow_rule_overrides_only_while_it_stands_and_only_what_is_wider() {
    let app = with_feed();
    let moderator = app.user("moderator", "moderator");
    let desk = moderator.browser();
    let codes = ["ours.example/listed", "ours.example/bad/1", "ours.example/"]
        .map(|url| moderator.shorten(&format!("https://{url}")));
    let statuses = || codes.each_ref().map(|code| app.visit(code).status);
    rule(&desk, "ours.example/bad/", &[("allows", "false")]).expect(200);
    std::fs::write(app.path("feed.txt"), "https://ours.example/listed").unwrap();
    eventually("the feed stops one", || statuses() == [410, 410, 302]);

    let plain = rule(&desk, "ours.example", &[("allows", "true")]);
    let late = moderator.shorten("https://ours.example/listed?late");
    let remove = [("pattern", "ours.example"), ("confirmed", "true")];
    assert!(desk.secret("remove_rule", &remove[..1]).contains("stops 1 link"));
    desk.call("remove_rule", &[&remove[..], &[("rule", "1")]].concat()).expect(409);
    let removal = desk.call("remove_rule", &remove);
    app.visit(&late).expect(410);
    undo(&desk, removal).expect(200);
    assert_eq!((statuses(), app.visit(&late).status), ([410, 410, 302], 302));
    undo(&desk, plain).expect(200);

    rule(&desk, "ours.example", &[("allows", "true"), ("release", "true")]).expect(200);
    assert_eq!((statuses(), moderator.codes(QUEUE).len()), ([302, 410, 302], 0));
    assert!(decide(&desk, &[seen(&app, &codes[2])], "block_domain").expect(409).text().contains("allow rule"));
    desk.call("remove_rule", &remove).expect(200);
    assert_eq!((statuses(), moderator.codes(QUEUE).len()), ([410, 410, 302], 2));
}

#[test]
fn a_released_link_that_has_moved_is_stopped_again_with_its_new_destination() {
    let app = App::start();
    let moderator = app.user("moderator", "moderator");
    let (desk, code) = (moderator.browser(), moderator.shorten("https://a.example/one"));
    rule(&desk, "a.example", &[("allows", "false")]).expect(200);
    for pattern in ["a.example/one", "a.example/two"] {
        rule(&desk, pattern, &[("allows", "true"), ("release", "true")]).expect(200);
    }
    moderator.patch(&code, json!({"long_url": "https://a.example/two"})).expect(200);
    app.visit(&code).expect(302);
    desk.call("remove_rule", &[("pattern", "a.example/two"), ("confirmed", "true")]).expect(200);
    app.visit(&code).expect(410);
}

#[test]
fn a_turned_down_appeal_is_taken_up_again_and_a_blank_reason_replaces_none() {
    let app = App::start();
    let (creator, moderator) = (app.creator(), app.user("moderator", "moderator"));
    let (owner, desk, code) = (creator.browser(), moderator.browser(), creator.shorten(URL));
    decide(&desk, &[seen(&app, &code)], "take_down").expect(200);
    owner.call("appeal", &[("code", &code), ("details", "It is a menu")]).expect(200);
    let again = desk.call("decide", &[("cases[0]", &seen(&app, &code)), ("decision", "take_down")]);
    let says = |text: &str| owner.page(&format!("/links/{code}")).contains(text);
    assert_eq!(["Reason: <bdi>against the rules", "was turned down", "is waiting"].map(says), [true, true, false]);
    undo(&desk, again).expect(200);
    assert_eq!(["Reason: <bdi>against the rules", "was turned down", "is waiting"].map(says), [true, false, true]);
    assert_eq!(moderator.codes(QUEUE), [code]);
}

#[test]
fn only_our_destinations_refuses_what_has_no_allow_rule_by_every_door() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    let (desk, old) = (admin.browser(), admin.shorten("https://elsewhere.example/"));
    rule(&desk, "ours.example", &[("allows", "true")]).expect(200);
    desk.call("set_allow_list_only", &[("on", "true")]).expect(200);
    let ours = admin.shorten("https://shop.ours.example/");
    let elsewhere = json!({"long_url": "https://ours.example.elsewhere.example/"});
    assert!(admin.post_link(elsewhere.clone()).expect(422).text().contains("only to approved sites"));
    admin.patch(&ours, elsewhere.clone()).expect(422);
    std::fs::write(app.path("links.txt"), "https://elsewhere.example/").unwrap();
    assert!(app.refusal(&["import", "links.txt", "--owner", &admin.email]).contains("not every row"));
    app.visit(&old).expect(302);
    desk.call("set_allow_list_only", &[("on", "false")]).expect(200);
    admin.post_link(elsewhere).expect(201);
}

#[test]
fn a_grant_that_could_not_be_claimed_is_refused() {
    let app = App::start();
    let (creator, admin) = (app.creator(), app.user("admin", "admin"));
    admin.create(json!({"long_url": URL, "alias": "Taken-Already"}));
    let desk = admin.browser();
    let grant = |name: &str| desk.call("grant_name", &[("name", name), ("email", &creator.email), ("granted", "true")]);
    for (name, cause) in [("sale", "at least 8"), ("support", "at least 8"), ("taken-already", "has it already")] {
        assert!(grant(name).expect(422).text().contains(cause), "{name}");
    }
    for (name, alias) in [("security", "security"), ("dhl", "dhl-login")] {
        grant(name).expect(200);
        creator.create(json!({"long_url": URL, "alias": alias}));
    }
}

#[test]
fn the_command_can_insist_that_every_node_confirms() {
    let app = App::start();
    let code = app.creator().shorten(URL);
    let takedown = ["takedown", &code, "--reason", "phishing", "--require-all-nodes"];
    eventually("the node has reported", || app.number("SELECT COUNT(*) FROM nodes") == 1);
    app.sql("INSERT INTO nodes SELECT 'cut off', seq, seen_at - 60000 FROM nodes");
    assert!(app.refusal(&takedown).contains("only 1 of 2 nodes"));
    app.visit(&code).expect(410);
    app.cli(&takedown[..4]);
    app.sql("DELETE FROM nodes WHERE name = 'cut off'");
    app.cli(&takedown);
}
