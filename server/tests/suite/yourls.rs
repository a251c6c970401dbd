//! `/yourls-api.php`, as ShareX and the other YOURLS tools call it.

use linkwren_domain::urls::decode_path;
use serde_json::{Value, json};

use crate::support::{App, Reply, URL, User};

fn call(user: &User, query: &str) -> Reply {
    User { key: String::new(), ..user.clone() }.send(
        "GET",
        &format!("/yourls-api.php?signature={}&{query}", user.key),
        &[],
        None,
    )
}

#[test]
fn it_shortens_expands_and_counts() {
    let mut app = App::stopped(&[]);
    app.environment.push(("RUST_LOG", "debug".into()));
    app.serve();
    let user = app.creator();
    let ask = |query: &str| -> Value { call(&user, &format!("format=json&{query}")).expect(200).json() };
    let made = ask("action=shorturl&url=https://a.example/?x=1%262&keyword=my-menu&title=Fish+%26+%3Cchips%3E");
    let short = format!("http://127.0.0.1:{}/my-menu", app.port);
    assert_eq!([&made["status"], &made["shorturl"], &made["url"]["keyword"]], ["success", &short, "my-menu"]);
    assert!(jiff::civil::DateTime::strptime("%Y-%m-%d %H:%M:%S", made["url"]["date"].as_str().unwrap()).is_ok());
    let taken = ask("action=shorturl&url=b.example&keyword=MY-MENU");
    assert_eq!([&taken["status"], &taken["code"]], ["fail", "error:keyword"]);
    assert_eq!(ask(&format!("action=expand&shorturl={short}"))["longurl"], "https://a.example/?x=1&2");

    let other = call(&user, "format=simple&action=shorturl&url=b.example").expect(200).text();
    app.visit("my-menu");
    user.stats_at("my-menu", 1);
    assert_eq!(ask("action=url-stats&shorturl=my-menu")["link"]["clicks"], 1);
    assert_eq!(ask("action=db-stats")["db-stats"], json!({"total_links": 2, "total_clicks": 1}));
    for (filter, first) in [("top", &short), ("bottom", &other), ("last", &other)] {
        assert_eq!(ask(&format!("action=stats&filter={filter}&limit=1"))["links"]["link_1"]["shorturl"], **first);
    }
    assert_eq!(ask("action=stats&filter=top&start=1")["links"]["link_1"]["shorturl"], *other);
    assert_eq!(ask("action=stats&filter=top&start=2")["links"], json!({}));
    assert_eq!(ask("action=stats&filter=rand")["links"].as_object().unwrap().len(), 2);
    assert!(call(&user, "action=expand&shorturl=my-menu").text().contains("<title>Fish &amp; &lt;chips&gt;</title>"));

    let stranger = User { key: "lw_wrong".into(), ..user.clone() };
    for (who, query, status) in [
        (&stranger, "action=version", 403),
        (&app.user("other", "creator"), "action=expand&shorturl=my-menu", 404),
        (&user, "action=delete", 400),
        (&user, "action=shorturl&url=javascript:1", 400),
    ] {
        assert_eq!(call(who, &format!("format=json&{query}")).expect(status).json()["errorCode"], status);
    }
    assert!(!app.log().contains(&user.key));
    assert!(!app.log().contains("lw_wrong"));
}

#[test]
fn the_sharex_configuration_works_as_it_is_offered() {
    let app = App::start();
    let page = app
        .creator()
        .browser()
        .submit("/keys", "configure_sharex", &[("current", crate::support::PASSWORD)])
        .expect(200)
        .text();
    let file = page.split("data:application/json,").nth(1).unwrap().split('"').next().unwrap();
    let configuration: Value = serde_json::from_str(&decode_path(file).unwrap()).unwrap();
    assert_eq!(configuration["RequestURL"], format!("http://localhost:{}/yourls-api.php", app.port));
    let parts = configuration["Arguments"].as_object().unwrap().iter().map(|(name, value)| {
        let value = value.as_str().unwrap().replace("{input}", URL);
        format!("--x\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    });
    let body = format!("{}--x--\r\n", parts.collect::<String>());
    let kind = [("content-type", "multipart/form-data; boundary=x")];
    let reply = app.anonymous().send("POST", "/yourls-api.php", &kind, Some(body.into())).expect(200).json();
    assert_eq!(app.visit(reply["shorturl"].as_str().unwrap().rsplit('/').next().unwrap()).location(), URL);
}
