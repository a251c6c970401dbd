//! Kept-alive connections that have had enough requests to be answered in batches.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpStream},
    thread::sleep,
    time::Duration,
};

use serde_json::json;

use crate::support::{App, BROWSER, URL, at_once, eventually, free_address};

/// More than a connection has before it is lent.
const MANY: usize = 12;

struct Connection(BufReader<TcpStream>);

fn request(method: &str, path: &str, more: &str) -> String {
    format!("{method} /{path} HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: {BROWSER}\r\n{more}\r\n")
}

impl Connection {
    fn fresh(app: &App) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", app.port)).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        Self(BufReader::new(stream))
    }

    fn busy(app: &App, code: &str) -> Self {
        let mut connection = Self::fresh(app);
        (0..MANY).for_each(|_| assert_eq!(connection.status(code), "302"));
        connection
    }

    fn send(&mut self, bytes: &str) {
        self.0.get_mut().write_all(bytes.as_bytes()).unwrap();
    }

    /// To a `GET`, without its date.
    fn answer(&mut self) -> String {
        let lines = self.0.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head = Vec::from_iter(lines.filter(|line| !line.starts_with("date: ")));
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = vec![0; length.parse().unwrap()];
        self.0.read_exact(&mut body).unwrap();
        head.join("\n") + "\n\n" + &String::from_utf8(body).unwrap()
    }

    fn status(&mut self, code: &str) -> String {
        self.send(&request("GET", code, ""));
        self.answer()[9..12].to_owned()
    }

    /// All that is said until it is closed, without dates.
    fn rest(self) -> Vec<String> {
        self.0.lines().map(Result::unwrap).filter(|line| !line.starts_with("date: ")).collect()
    }
}

/// With one loop, however many cores there are.
fn on_one_core() -> App {
    let mut app = App::stopped(&[("metrics_listen", &free_address())]);
    app.environment.push(("TOKIO_WORKER_THREADS", "1".into()));
    app.serve();
    app
}

#[test]
fn only_a_busy_connection_is_answered_in_batches() {
    let app = on_one_core();
    let code = app.creator().shorten(URL);
    let has_batched = || !app.metrics().contains("\nlinkwren_batched_answers_total 0\n");
    (0..MANY).for_each(|_| drop(app.visit(&code).expect(302)));
    assert!(!has_batched());
    let mut busy = Connection::busy(&app, &code);
    eventually("it is answered in a batch", || busy.status(&code) == "302" && has_batched());
}

#[test]
fn each_of_many_connections_gets_its_own_answers_and_every_click_counts_once() {
    let app = on_one_core();
    let creator = app.creator();
    let destination = |n: usize| format!("{URL}{}", "/more".repeat(n));
    let codes = Vec::from_iter((0..10).map(|n| creator.shorten(&destination(n))));
    let mut connections = Vec::from_iter((0..300).map(|_| Connection::fresh(&app)));
    for round in 0..20 {
        // Frozen meanwhile, it finds more of them ready than one batch holds.
        app.signal("STOP");
        let link = |at: usize| (at + round) % 11;
        for (at, connection) in connections.iter_mut().enumerate() {
            connection.send(&request("GET", codes.get(link(at)).map_or("no-such", String::as_str), ""));
        }
        app.signal("CONT");
        for (at, connection) in connections.iter_mut().enumerate() {
            let expected =
                if link(at) < 10 { format!("location: {}\n", destination(link(at))) } else { " 404 ".into() };
            assert!(connection.answer().contains(&expected), "{round} {at}");
        }
    }
    for (n, code) in codes.iter().enumerate() {
        let sent = (0..20).flat_map(|round| (0..300).filter(move |at| (at + round) % 11 == n)).count();
        eventually("its clicks are counted", || creator.link(code)["clicks"] == sent);
    }
}

#[test]
fn a_busy_connection_answers_anything_as_a_fresh_one_does() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    admin.call("POST", "/v1/domains", json!({"host": "b.test"})).expect(201);
    let [live, warned, gone] =
        ["live-link", "warned-link", "gone-link"].map(|alias| admin.create(json!({"long_url": URL, "alias": alias})));
    admin.create(json!({"long_url": "https://example.com/other", "alias": live, "domain": "b.test"}));
    admin.decide(&warned, "warn").expect(200);
    admin.decide(&gone, "takedown").expect(200);
    let rules = json!([{"when": {"device": ["desktop"]}, "long_url": "https://example.com/desk"}]);
    let routed = admin.create(json!({"long_url": URL, "rules": rules}));

    let get = |path: &str| request("GET", path, "");
    let plain = get(&live);
    let of_length = |length: usize| request("GET", &live, &format!("X: {}\r\n", "y".repeat(length - plain.len() - 5)));
    let paths =
        [&*live, &warned, &gone, &routed, "live-link+", "live%2Dlink", "LIVE-link.", "no-such", "", "robots.txt"];
    let mut cases = Vec::from_iter(paths.map(|path| vec![get(path)]));
    cases.extend([4095, 4096, 4097, 9000].map(|length| vec![of_length(length)]));
    cases.extend([
        vec![request("HEAD", &live, "")],
        vec![request("HEAD", &warned, "")],
        vec![request("POST", &live, "Content-Length: 0\r\n")],
        vec![plain.replace("127.0.0.1", "b.test")],
        vec![plain.replace("127.0.0.1", "localhost").replace("live-link", "v1/links")],
        vec![plain.repeat(3)],
        vec![plain[..30].to_owned(), plain[30..].to_owned()],
        vec![plain.clone() + &plain[..30], plain[30..].to_owned()],
    ]);
    for pieces in cases {
        let [fresh, busy] = [Connection::fresh(&app), Connection::busy(&app, &live)].map(|mut connection| {
            for piece in &pieces {
                connection.send(piece);
                sleep(Duration::from_millis(20));
            }
            connection.send(&request("GET", &live, "Connection: close\r\n"));
            connection.rest()
        });
        assert!(fresh.iter().filter(|line| line.contains("HTTP/1.1 ")).count() > 1, "{pieces:?}");
        assert_eq!(fresh, busy, "{pieces:?}");
    }
}

#[test]
fn a_takedown_and_each_limit_hold_from_the_next_request() {
    let app = App::with(&[("visits_per_minute", "30")]);
    let admin = app.user("admin", "admin");
    let (code, limited) = (admin.shorten(URL), admin.create(json!({"long_url": URL, "max_clicks": 20})));
    let statuses = |code: &str, address: &str, times: usize| {
        let mut connection = Connection::fresh(&app);
        Vec::from_iter((0..times).map(|_| {
            connection.send(&request("GET", code, &format!("X-Forwarded-For: {address}\r\n")));
            connection.answer()[9..12].to_owned()
        }))
    };
    assert_eq!(statuses(&limited, "192.0.2.1", 22), [vec!["302"; 20], vec!["410"; 2]].concat());
    let visits = statuses(&code, "192.0.2.2", 60);
    assert!(visits[..30].iter().all(|status| status == "302") && visits.contains(&"429".to_owned()), "{visits:?}");
    let admitted = visits.iter().filter(|status| *status == "302").count();
    eventually("only those are counted", || admin.link(&code)["clicks"] == admitted);

    let mut connection = Connection::busy(&app, &code);
    admin.decide(&code, "takedown").expect(200);
    assert_eq!([(); 2].map(|()| connection.status(&code)), ["410"; 2]);
}

#[test]
fn a_node_that_was_frozen_during_a_takedown_does_not_answer_from_memory() {
    let app = App::start();
    let admin = app.user("admin", "admin");
    let (code, peer) = (admin.shorten(URL), app.peer(&[]));
    let mut connection = Connection::busy(&peer, &code);
    peer.signal("STOP");
    admin.decide(&code, "takedown").expect(200);
    sleep(Duration::from_secs(1));
    connection.send(&request("GET", &code, ""));
    peer.signal("CONT");
    assert!(connection.answer().starts_with("HTTP/1.1 410"));
}

#[test]
fn a_client_that_reads_late_gets_every_answer_whole_and_holds_up_nobody() {
    const REQUESTS: usize = 1500;
    let app = App::start();
    let long = format!("{URL}{}", "a".repeat(7000));
    let code = app.creator().shorten(&long);
    let (mut late, mut others) = (Connection::busy(&app, &code), [(); 4].map(|()| Connection::busy(&app, &code)));
    for sent in 0..REQUESTS {
        late.send(&format!("GET /{code} HTTP/1.1\r\nHost: a\r\n\r\n"));
        assert_eq!(others[sent % others.len()].status(&code), "302");
    }
    (0..REQUESTS).for_each(|_| assert!(late.answer().contains(&format!("location: {long}\n"))));
}

#[test]
fn a_busy_connection_outlasts_a_pause_and_ends_with_its_client_or_the_server() {
    let mut app = on_one_core();
    let code = app.creator().shorten(URL);
    at_once(8, |pause| {
        let mut connection = Connection::busy(&app, &code);
        sleep(Duration::from_millis(400) * pause as u32);
        assert_eq!(connection.status(&code), "302");
    });

    let mut half_closed = Connection::busy(&app, &code);
    app.signal("STOP");
    half_closed.send(&request("GET", &code, ""));
    half_closed.0.get_ref().shutdown(Shutdown::Write).unwrap();
    app.signal("CONT");
    assert_eq!(half_closed.rest()[0], "HTTP/1.1 302 Found");

    // All but the first have a request waiting when the signal comes, and none is quiet enough to be on its way back.
    let mut open = Vec::from_iter((0..200).map(|_| Connection::busy(&app, &code)));
    open.iter_mut().for_each(|connection| assert_eq!(connection.status(&code), "302"));
    app.signal("STOP");
    open[1..].iter_mut().for_each(|connection| connection.send(&request("GET", &code, "")));
    app.signal("TERM");
    app.signal("CONT");
    let answers = open.into_iter().map(|connection| connection.rest().first().cloned());
    assert!(answers.eq([None].into_iter().chain(vec![Some("HTTP/1.1 302 Found".to_owned()); 199])));
    app.stop();
}
