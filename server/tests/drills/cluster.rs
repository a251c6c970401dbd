//! Many nodes on Postgres, through outages, a paused replica and a promotion.

use serde_json::json;

use crate::{
    postgres::{Cable, Postgres},
    support::{App, URL, eventually},
};

#[test]
fn cached_links_outlive_the_database_and_the_outage_s_clicks_are_counted() {
    let postgres = Postgres::start();
    let web = App::with(&[("database_url", &postgres.url()), ("roles", "web,worker")]);
    let (edge, admin) = (web.peer(&[("roles", "redirect")]), web.user("admin", "admin"));
    let [cached, stopped, cold] = [(); 3].map(|()| admin.shorten(URL));
    admin.decide(&stopped, "takedown").expect(200);
    let statuses = || [&cached, &stopped].map(|code| edge.visit(code).status);
    assert_eq!(statuses(), [302, 410]);

    postgres.crash();
    eventually("the node says so", || edge.visit("health").expect(200).text().contains("change feed is lost"));
    web.visit("health").expect(503);
    (1..20).for_each(|_| assert_eq!(statuses(), [302, 410]));
    edge.visit(&cold).expect(503);
    postgres.resume();
    eventually("everything resumes", || admin.try_shorten(URL).is_some() && edge.visit(&cold).status == 302);
    assert_eq!(admin.stats_at(&cached, 20)["clicks"], 20);
}

#[test]
fn a_node_that_was_frozen_shows_as_behind_and_catches_up_before_it_answers() {
    let postgres = Postgres::start();
    let app = App::with(&[("database_url", &postgres.url())]);
    let (edge, admin) = (app.peer(&[("roles", "redirect")]), app.user("admin", "admin"));
    let (code, browser) = (admin.shorten(URL), admin.browser());
    edge.visit(&code).expect(302);
    edge.signal("STOP");
    admin.decide(&code, "takedown").expect(200);
    let case = format!("/moderation/case?subject=link:{}", app.number("SELECT MAX(id) FROM links"));
    assert!(browser.page(&case).contains("enforced on 1 of 2 nodes"));
    assert!(browser.page("/system").contains("1 change behind"));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| edge.visit(&code).status);
        edge.signal("CONT");
        assert_eq!(waiting.join().unwrap(), 410);
    });
}

#[test]
fn a_paused_replica_hides_no_link_and_undoes_no_takedown_even_when_promoted() {
    let primary = Postgres::start();
    let cable = Cable::to(&primary);
    let web = App::with(&[("database_url", &cable.url), ("roles", "web,worker")]);
    let admin = web.user("admin", "admin");
    let [stopped, only_on_replica] = [(); 2].map(|()| admin.shorten(URL));
    let replica = primary.replica();
    let (edge, standby) = (
        web.peer(&[("roles", "redirect"), ("replica_url", &replica.url())]),
        App::stopped(&[("database_url", &replica.url())]),
    );
    standby.sql("SELECT pg_wal_replay_pause()");
    // Shows which server was asked.
    web.sql(&format!("UPDATE links SET destination = 'https://primary.example/' WHERE code = '{only_on_replica}'"));
    eventually("the replica is used", || {
        edge.visit(&format!("{only_on_replica}{}", ".".repeat(rand::random_range(0..99)))).location() == URL
    });

    let fresh = admin.shorten(URL);
    edge.visit(&fresh).expect(302);
    admin.decide(&stopped, "takedown").expect(200);
    edge.visit(&stopped).expect(410);
    let written = web.number("SELECT CAST(pg_current_wal_lsn() - '0/0' AS BIGINT)");
    eventually("the replica has received it", || {
        standby.number("SELECT CAST(pg_last_wal_receive_lsn() - '0/0' AS BIGINT)") >= written
    });

    primary.crash();
    assert_eq!(
        [edge.visit(&stopped).status, edge.visit(&format!("{stopped}/")).status, edge.visit("no-such-link").status],
        [410, 503, 503]
    );
    let counter = standby.number("SELECT next_value FROM counter");
    assert!(replica.run("pg_ctl -D data -w promote"));
    cable.move_to(&replica);
    eventually("links can be made again", || {
        admin.try_shorten(URL).is_some_and(|code| edge.visit(&code).status == 302)
    });
    assert_eq!([edge.visit(&format!("{stopped}/")).status, edge.visit(&fresh).status], [410, 302]);
    eventually("the counter jumps, as after any restore", || {
        standby.number("SELECT next_value FROM counter") > counter + 20_000
    });
}

#[test]
fn a_sqlite_installation_is_copied_into_postgres_whole() {
    let (postgres, mut app) = (Postgres::start(), App::with(&[("database_url", "")]));
    let admin = app.user("admin", "admin");
    let codes = crate::support::at_once(8, |_| (0..70).map(|_| admin.shorten(URL)).collect::<Vec<_>>()).concat();
    admin.create(json!({"long_url": "http://192.0.2.1/", "alias": "My-Alias", "title": "Größe", "tags": ["print"]}));
    admin.decide(&codes[0], "takedown").expect(200);
    app.visit("my-alias");
    admin.stats_at("my-alias", 1);
    let everything = || {
        ["/v1/links?limit=1000", "/v1/links?tag=print", "/v1/links/my-alias/stats", "/v1/moderation/queue"]
            .map(|path| admin.get(path))
    };
    let (before, session, copy) = (everything(), admin.browser(), ["copy-to-postgres", &postgres.url()]);
    assert!(app.refusal(&copy).contains("Stop it first"));
    app.stop();
    assert!(app.cli(&copy).contains("links: 561 rows"));
    assert!(app.refusal(&copy).contains("in use"));

    app.set("database_url", &postgres.url());
    app.serve();
    assert_eq!(everything(), before);
    assert!(session.is_signed_in());
    assert_eq!(app.visit(&codes[0]).status, 410);
    assert_eq!(app.visit(&codes[1]).location(), URL);
    let code = app.creator().shorten(URL);
    assert!(!codes.contains(&code));
    assert_eq!(admin.decide(&code, "warn").status, 200);
}

#[test]
fn rate_limits_hold_across_web_nodes() {
    let postgres = Postgres::start();
    let nodes = [(); 2].map(|()| App::with(&[("database_url", &postgres.url()), ("create_per_minute", "2")]));
    let (creator, other) = (nodes[0].creator(), nodes[0].user("other", "creator"));
    let on = |node: usize| crate::support::User { port: nodes[node % 2].port, ..creator.clone() };
    let replies = crate::support::at_once(8, |n| on(n).call("POST", "/v1/links", json!({"long_url": URL})));
    assert_eq!(replies.iter().filter(|reply| reply.status == 201).count(), 2);
    let refusal = on(1).call("POST", "/v1/links", json!({"long_url": URL})).expect(429);
    assert!((1..=30).contains(&refusal.header("retry-after").parse::<i32>().unwrap()));
    other.shorten(URL);
    for change in ["- 30000000", "+ 3600000000"] {
        nodes[0].sql(&format!("UPDATE rate_limits SET whole_at = whole_at {change}"));
        on(1).shorten(URL);
    }
}
