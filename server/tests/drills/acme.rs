//! Automatic certificates, from Pebble, which really validates each hostname.

use std::process::Command;

use serde_json::json;

use crate::support::{App, Program, eventually, free_address, free_port, https_client, self_signed};

#[test]
fn each_hostname_gets_a_certificate_that_outlasts_a_restart_and_a_change_of_another() {
    let mut app = App::stopped(&[("acme", "true"), ("acme_root", "pebble.crt"), ("acme_email", "admin@example.com")]);
    assert!(app.refusal(&["serve"]).contains("public hostnames"));
    let [directory, management, dns, dns_management] = [(); 4].map(|()| free_port());
    let (at, own) = (|port: u16| format!("127.0.0.1:{port}"), self_signed(&app.path(""), "pebble"));
    let config = json!({"pebble": {
        "listenAddress": at(directory), "managementListenAddress": at(management),
        "certificate": "pebble.crt", "privateKey": "pebble.key", "httpPort": free_port(), "tlsPort": app.port,
    }});
    std::fs::write(app.path("pebble.json"), config.to_string()).unwrap();
    let mut names = Command::new("pebble-challtestsrv");
    names.args(["-dns01", &at(dns), "-management", &at(dns_management), "-defaultIPv4", "127.0.0.1"]);
    let _names = Program::start(names.args(["-defaultIPv6=", "-http01=", "-https01=", "-tlsalpn01="]), dns_management);
    let mut pebble = Command::new("pebble");
    pebble.current_dir(app.path("")).args(["-config", "pebble.json", "-dnsserver", &at(dns)]);
    let pebble = Program::start(pebble.envs([("PEBBLE_VA_NOSLEEP", "1"), ("PEBBLE_WFE_NONCEREJECT", "0")]), management);
    let root = https_client(&own)
        .build()
        .unwrap()
        .get(format!("https://localhost:{management}/roots/0"))
        .send()
        .unwrap()
        .bytes()
        .unwrap();

    app.set("acme_directory", &format!("https://{}/dir", at(directory)));
    let urls =
        ["dashboard", "api", "short"].map(|name| (format!("{name}_url"), format!("https://{name}.test:{}", app.port)));
    urls.iter().for_each(|(name, url)| app.set(name, url));
    let client = https_client(&root).build().unwrap();
    let is_trusted = |url: &str| client.get(format!("{url}/health")).send().is_ok_and(|reply| reply.status() == 200);
    app.set("metrics_listen", &free_address());
    app.serve();
    eventually("the certificates are issued", || urls.iter().all(|(_, url)| is_trusted(url)));
    assert_eq!(app.log().matches("got a certificate").count(), 3);
    assert!(app.metrics().contains("linkwren_certificate_expiry_timestamp_seconds{name=\"short.test\"} "));

    let at_name = |name: &str| format!("https://{name}:{}", app.port);
    let (brand, renamed) = (at_name("go.brand.test"), at_name("new.test"));
    app.cli(&["domain", "add", "go.brand.test"]);
    eventually("a new domain gets its own, with no restart", || is_trusted(&brand));
    app.stop();
    app.set("short_url", &renamed);
    app.serve();
    assert!(is_trusted(&urls[2].1), "the old name keeps its certificate");
    eventually("the new name gets one too", || is_trusted(&renamed));

    drop(pebble);
    app.stop();
    app.set("api_url", &format!("https://renamed.test:{}", app.port));
    app.serve();
    assert!(is_trusted(&urls[0].1));
    assert!(is_trusted(&brand));
    assert!(is_trusted(&urls[2].1));
    eventually("the new name alone fails", || app.metrics().contains("name=\"renamed.test\"} 0"));
    assert!(app.metrics().contains("linkwren_dependency_up{dependency=\"certificate\",name=\"short.test\"} 1"));
}
