//! Several processes on one database.

use serde_json::json;

use crate::support::{App, Mock, URL, at_once, eventually};

#[test]
fn nodes_that_start_together_agree_on_codes_sessions_keys_and_aliases() {
    let first = App::stopped(&[]);
    let nodes = at_once(3, |_| first.peer(&[]));
    let creator = nodes[0].creator();
    let replies = at_once(6, |n| {
        creator
            .on(&nodes[n % 3])
            .send("POST", "/v1/links", &[("idempotency-key", "k")], Some(json!({"long_url": URL}).to_string().into()))
            .json()
    });
    assert!(replies.iter().all(|reply| reply["code"] == replies[0]["code"]));
    assert!(nodes.iter().all(|node| node.visit(replies[0]["code"].as_str().unwrap()).location() == URL));
    let claims =
        at_once(6, |n| creator.on(&nodes[n % 3]).post_link(json!({"long_url": URL, "alias": "superbowl"})).status);
    assert_eq!(claims.iter().filter(|status| **status == 201).count(), 1);
    let cookie = creator.browser().cookie.into_inner().unwrap();
    nodes[2].request("GET", "localhost", "/account", &[("cookie", &cookie)]).expect(200);
}

#[test]
fn scheduled_jobs_run_on_one_worker_and_move_when_it_dies() {
    let hook = Mock::start();
    let app = App::with(&[("roles", "redirect,web")]);
    let worker = |name: &str| app.peer(&[("roles", "worker"), ("moderation_webhook", &hook.url(name))]);
    let mut leader = worker("/first");
    eventually("the first leads", || leader.log().contains("now runs the scheduled jobs"));
    let (_standby, creator) = (worker("/second"), app.creator());
    let announce = |total: usize| {
        creator.shorten("http://192.0.2.1/");
        eventually("it is announced", || {
            hook.received().len() == total && app.number("SELECT COUNT(*) FROM deliveries") == 0
        });
    };
    (1..=2).for_each(announce);
    leader.kill();
    announce(3);
    assert_eq!(
        hook.received().iter().map(|request| request.uri.as_str()).collect::<Vec<_>>(),
        ["/first", "/first", "/second"]
    );
}

#[test]
fn concurrent_takedowns_are_all_enforced_everywhere() {
    let app = App::start();
    let (other, edge) = (app.peer(&[]), app.peer(&[("roles", "redirect")]));
    let admin = app.user("admin", "admin");
    let codes: Vec<String> =
        (0..24).map(|_| admin.shorten(URL)).inspect(|code| drop(edge.visit(code).expect(302))).collect();
    at_once(24, |n| admin.on([&app, &other][n % 2]).decide(&codes[n], "takedown").expect(200));
    assert!(codes.iter().all(|code| edge.visit(code).status == 410));
    assert_eq!(app.number("SELECT MAX(seq) - COUNT(*) FROM changes"), -1);
    let case = format!("/moderation/case?subject=link:{}", app.number("SELECT MAX(id) FROM links"));
    let browser = admin.browser();
    eventually("all have reported", || browser.page(&case).contains("enforced on 3 of 3 nodes"));
}

#[test]
fn reprocessing_refuses_an_archive_that_holds_only_some_nodes_events() {
    let mut one = App::start();
    let mut two = one.peer(&[]);
    let creator = one.creator();
    let code = creator.shorten(URL);
    [&one, &two, &two].iter().for_each(|node| drop(node.visit(&code)));
    let days = creator.stats_at(&code, 3)["days"].clone();
    one.stop();
    two.stop();
    let day = |entry: Option<&serde_json::Value>| entry.unwrap()["day"].as_str().unwrap().to_owned();
    let (first, last) = (day(days.get(0)), day(days.as_array().unwrap().last()));
    assert!(one.refusal(&["clicks", "reprocess", "--from", &first, "--to", &last]).contains("kept the old figures"));
}
