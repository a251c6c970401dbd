use std::collections::HashSet;

use crate::support::{App, URL, at_once};

#[test]
fn nodes_never_issue_the_same_code_and_see_each_other_s_at_once() {
    let one = App::start();
    let two = one.peer(&[]);
    let creator = one.creator();
    let codes = at_once(4, |n| {
        let (maker, visitor) = if n % 2 == 0 { (&one, &two) } else { (&two, &one) };
        (0..20)
            .map(|_| creator.on(maker).shorten(URL))
            .inspect(|code| drop(visitor.visit(code).expect(302)))
            .collect::<Vec<_>>()
    });
    assert_eq!(codes.concat().into_iter().collect::<HashSet<_>>().len(), 80);
}

#[test]
fn restoring_one_copy_twice_reissues_no_code() {
    let mut app = App::start();
    let creator = app.creator();
    app.stop();
    app.sql("CREATE TABLE copy AS SELECT * FROM counter");
    let mut issued = HashSet::new();
    for _ in 0..3 {
        app.sql("DELETE FROM links; DELETE FROM listings; DELETE FROM counter; INSERT INTO counter SELECT * FROM copy");
        app.serve();
        (0..20).for_each(|_| assert!(issued.insert(creator.shorten(URL))));
        app.kill();
    }
}

#[test]
fn an_acknowledged_link_survives_a_kill() {
    let mut app = App::start();
    let creator = app.creator();
    let codes = at_once(16, |_| creator.shorten(URL));
    app.kill();
    app.serve();
    assert!(codes.iter().all(|code| app.visit(code).location() == URL));
}

#[test]
fn a_clock_that_was_wrong_does_not_stop_creation() {
    let mut app = App::start();
    let creator = app.creator();
    for alive_at in [0, 9_000_000_000_000_i64] {
        app.stop();
        app.sql(&format!("UPDATE counter SET alive_at = {alive_at}"));
        app.serve();
        app.visit(&creator.shorten(URL)).expect(302);
    }
}
