//! Clicks through NATS brokers.

use std::{path::Path, process::Command};

use crate::{
    postgres::Postgres,
    support::{App, Program, URL, eventually, free_address, free_port},
};

#[test]
fn every_click_counts_once_through_the_loss_of_a_worker_and_a_broker() {
    let (postgres, folder) = (Postgres::start(), tempfile::tempdir().unwrap());
    let ports = [(); 3].map(|()| (free_port(), free_port()));
    let urls = |port: fn(&(u16, u16)) -> u16| {
        ports.iter().map(|pair| format!("nats://127.0.0.1:{}", port(pair))).collect::<Vec<_>>().join(",")
    };
    let broker = |n: usize| {
        let line = format!(
            "-a 127.0.0.1 -p {} -js -sd {n} -n broker{n} --cluster_name drill --cluster nats://127.0.0.1:{} --routes {}",
            ports[n].0,
            ports[n].1,
            urls(|pair| pair.1)
        );
        Program::start(Command::new("nats-server").args(line.split(' ')).current_dir(folder.path()), ports[n].0)
    };
    let (nats, archive) = (urls(|pair| pair.0), folder.path().join("archive"));
    let node = |roles: &str| {
        App::with(&[
            ("database_url", &postgres.url()),
            ("roles", roles),
            ("nats_url", &nats),
            ("archive_url", archive.to_str().unwrap()),
        ])
    };
    let (mut app, mut doomed) = (node("redirect,web"), node("worker"));
    let creator = app.creator();
    let code = creator.shorten(URL);
    let click = |times: usize| (0..times).for_each(|_| drop(app.visit(&code).expect(302)));

    // No broker is up yet.
    click(10);
    eventually("the node says so", || app.log().contains("waiting for the broker"));
    eventually("and so does its health", || app.ailment().contains("the click broker is failing"));
    let mut brokers: Vec<Program> = (0..3).map(broker).collect();
    assert_eq!(creator.stats_at(&code, 10)["clicks"], 10);

    app.while_locked(|| {
        click(20);
        let blocked = "SELECT COUNT(*) FROM pg_locks WHERE NOT granted AND relation = 'rollups'::regclass";
        eventually("the worker is in the middle of a batch", || app.number(blocked) > 0);
        doomed.kill();
    });
    doomed.set("metrics_listen", &free_address());
    let mut worker = doomed;
    worker.serve();
    brokers.remove(0);
    click(30);
    assert_eq!(creator.stats_at(&code, 60)["clicks"], 60);

    let days = creator.stats(&code)["days"].as_array().unwrap().clone();
    let (first, last) = (days[0]["day"].as_str().unwrap(), days[days.len() - 1]["day"].as_str().unwrap());
    app.stop();
    eventually("the archive has them all too", || {
        app.run(&["clicks", "reprocess", "--from", first, "--to", last]).status.success()
    });
    eventually("nothing is left in the log", || {
        worker.metrics().contains("linkwren_click_log_backlog{consumer=\"rollups\"} 0")
    });
    worker.stop();
    assert_eq!(app.number("SELECT clicks FROM listings"), 60);
}

fn broker(folder: &Path, name: &str, port: u16, more: &str) -> Program {
    let config = format!("server_name: {name}\nlisten: 127.0.0.1:{port}\njetstream {{ store_dir: {name}\n{more}\n");
    std::fs::write(folder.join(format!("{name}.conf")), config).unwrap();
    Program::start(Command::new("nats-server").args(["-c", &format!("{name}.conf")]).current_dir(folder), port)
}

fn counts_through(port: u16) {
    let app = App::with(&[("nats_url", &format!("nats://127.0.0.1:{port}"))]);
    let creator = app.creator();
    let code = creator.shorten(URL);
    app.visit(&code).expect(302);
    assert_eq!(creator.stats_at(&code, 1)["clicks"], 1);
    eventually("it is healthy", || app.ailment().is_empty());
}

#[test]
fn a_cluster_of_two_gets_its_stream() {
    let (folder, [one, two, route_one, route_two]) = (tempfile::tempdir().unwrap(), [(); 4].map(|()| free_port()));
    let cluster = |own: u16, other: u16| {
        format!("}}\ncluster {{ name: pair, listen: 127.0.0.1:{own}, routes: [\"nats://127.0.0.1:{other}\"] }}")
    };
    let _one = broker(folder.path(), "one", one, &cluster(route_one, route_two));
    let _two = broker(folder.path(), "two", two, &cluster(route_two, route_one));
    counts_through(one);
}

#[test]
fn a_leaf_node_gets_its_stream() {
    let (folder, [hub, leaf, link]) = (tempfile::tempdir().unwrap(), [(); 3].map(|()| free_port()));
    let _hub = broker(folder.path(), "hub", hub, &format!("domain: hub }}\nleafnodes {{ listen: 127.0.0.1:{link} }}"));
    let remote = format!("domain: leaf }}\nleafnodes {{ remotes: [{{ url: \"nats://127.0.0.1:{link}\" }}] }}");
    let _leaf = broker(folder.path(), "leaf", leaf, &remote);
    counts_through(leaf);
}
