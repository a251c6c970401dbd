//! Behind nginx and Caddy, with the configurations of deploy/.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{App, PASSWORD, Program, eventually, free_port, https_client, self_signed};

/// `start` is given the installation, whose folder holds `site.crt` and `site.key`, and the port to listen on.
fn works_behind(start: impl FnOnce(&App, u16) -> Command) {
    let port = free_port();
    let (dashboard, short) = (format!("https://localhost:{port}"), format!("https://127.0.0.1:{port}"));
    let app = App::with(&[("dashboard_url", &dashboard), ("short_url", &short)]);
    let (creator, client) = (app.creator(), https_client(&self_signed(&app.path(""), "site")).build().unwrap());
    let _proxy = Program::start(&mut start(&app, port), port);
    eventually("the proxy answers", || client.get(format!("{short}/health")).send().is_ok());

    let body = json!({"long_url": "https://example.com/".to_owned() + &"a".repeat(8000)});
    let made =
        client.post(format!("{dashboard}/v1/links")).bearer_auth(&creator.key).body(body.to_string()).send().unwrap();
    let link: Value = serde_json::from_slice(&made.bytes().unwrap()).unwrap();
    let reply = client.get(link["short_url"].as_str().unwrap()).send().unwrap();
    assert_eq!(reply.headers()["location"], body["long_url"].as_str().unwrap());
    assert!(reply.headers().contains_key("strict-transport-security"));
    let form = format!("_action=sign_in&email={}&password={PASSWORD}", creator.email);
    let signed_in = client.post(format!("{dashboard}/login")).header("origin", &dashboard).body(form).send().unwrap();
    assert_eq!(signed_in.status(), 303);

    let cookies = signed_in.headers().get_all("set-cookie").iter().map(|cookie| cookie.to_str().unwrap());
    let cookies = cookies.map(|cookie| cookie.split(';').next().unwrap()).collect::<Vec<_>>().join("; ");
    let file = "https://example.com/\n".repeat(150_000);
    let upload = client
        .post(format!("{dashboard}/import"))
        .header("cookie", cookies)
        .header("content-type", "multipart/form-data; boundary=x")
        .body(format!(
            "--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.csv\"\r\n\r\n{file}\r\n--x--\r\n"
        ));
    assert!(upload.send().unwrap().headers()["location"].to_str().unwrap().starts_with("/import/"));
}

#[test]
fn nginx() {
    works_behind(|app, port| {
        let site = include_str!("../../../deploy/nginx.conf")
            .replace("listen 443", &format!("listen 127.0.0.1:{port}"))
            .replace("127.0.0.1:3000", &format!("127.0.0.1:{}", app.port))
            .replace("/etc/ssl/linkwren", "site");
        let folders =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path .;")).concat();
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders} {site} }}"
        );
        std::fs::write(app.path("nginx.conf"), config).unwrap();
        let mut nginx = Command::new("nginx");
        nginx.args(["-e", "nginx.log", "-c", "nginx.conf", "-p"]).arg(app.path(""));
        nginx
    });
}

#[test]
fn caddy() {
    works_behind(|app, port| {
        let site = include_str!("../../../deploy/Caddyfile")
            .replace(
                "links.example.com, go.example.com {",
                &format!("https://:{port} {{\nbind 127.0.0.1\ntls site.crt site.key"),
            )
            .replace("127.0.0.1:3000", &format!("127.0.0.1:{}", app.port));
        std::fs::write(app.path("Caddyfile"), format!("{{\nadmin off\nauto_https disable_redirects\n}}\n{site}"))
            .unwrap();
        let mut caddy = Command::new("caddy");
        caddy.arg("run").current_dir(app.path("")).env("HOME", app.path(""));
        caddy
    });
}
