//! Automatic certificates, from Pebble, which really validates each hostname.

use std::process::Command;

use serde_json::json;

use crate::support::{App, Program, eventually, free_port, https_client, self_signed};

#[test]
fn all_three_hostnames_get_a_certificate_that_outlasts_a_restart() {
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
    let all_trusted = || {
        urls.iter().all(|(_, url)| client.get(format!("{url}/health")).send().is_ok_and(|reply| reply.status() == 200))
    };
    app.serve();
    eventually("the certificate is issued and kept", || all_trusted() && app.log().contains("CertCacheStore"));

    drop(pebble);
    app.stop();
    app.serve();
    eventually("the kept certificate is served", all_trusted);
}
