//! Mail, as a real server receives it.

use std::{path::Path, process::Command};

use serde_json::{Value, json};

use crate::support::{App, Authenticator, Mock, PASSWORD, Program, URL, eventually, free_port, self_signed, send};

struct Mailpit {
    web: u16,
    _program: Program,
}

impl Mailpit {
    fn start(smtp: u16, folder: &Path, more: &str) -> Self {
        let web = free_port();
        let line = format!(
            "--smtp 127.0.0.1:{smtp} --listen 127.0.0.1:{web} --disable-version-check --smtp-disable-rdns --database mail.db {more}"
        );
        Self {
            web,
            _program: Program::start(Command::new("mailpit").args(line.split_whitespace()).current_dir(folder), web),
        }
    }

    fn get(&self, path: &str) -> Value {
        send(self.web, "GET", "127.0.0.1", &format!("/api/v1/{path}"), &[], None).expect(200).json()
    }

    /// Oldest first.
    fn to(&self, name: &str) -> Vec<Value> {
        let all = self.get("messages?limit=500")["messages"].as_array().unwrap().clone();
        let own = all.iter().rev().filter(|mail| mail["To"][0]["Address"].as_str().unwrap().starts_with(name));
        own.map(|mail| self.get(&format!("message/{}", mail["ID"].as_str().unwrap()))).collect()
    }

    /// Waits for the one of this number, counted from 1.
    #[track_caller]
    fn nth(&self, name: &str, number: usize) -> Value {
        eventually("the mail arrives", || self.to(name).len() >= number);
        self.to(name).remove(number - 1)
    }
}

fn token(mail: &Value) -> &str {
    &mail["Text"].as_str().unwrap().split("token=").nth(1).unwrap()[..43]
}

fn start(more: &[(&str, &str)]) -> (App, Mailpit) {
    let smtp = free_port();
    let app = App::with(
        &[&[("smtp_url", &*format!("smtp://127.0.0.1:{smtp}")), ("mail_from", "Links <links@example.com>")], more]
            .concat(),
    );
    let mailpit = Mailpit::start(smtp, &app.path(""), "");
    (app, mailpit)
}

fn settle(app: &App) {
    eventually("the outbox is empty", || app.number("SELECT COUNT(*) FROM outbox WHERE due_at IS NOT NULL") == 0);
}

#[test]
fn owners_hear_of_a_webhook_that_was_switched_off() {
    let ((app, mailpit), endpoint) = (start(&[("outbound_allow", "127.0.0.1")]), Mock::start());
    endpoint.answer(410, "");
    let creator = app.creator();
    creator
        .call("POST", "/v1/webhooks", json!({"url": endpoint.url("/s3cret"), "events": ["link.created"]}))
        .expect(201);
    creator.shorten(URL);
    let mail = mailpit.nth("creator", 1);
    assert_eq!(mail["Subject"], "The webhook to 127.0.0.1 was switched off");
    assert!(!mail.to_string().contains("s3cret"));
}

#[test]
fn an_invitation_waits_for_a_server_that_can_be_trusted() {
    let (smtp, folder) = (free_port(), tempfile::tempdir().unwrap());
    self_signed(folder.path(), "mail");
    let mut app = App::with(&[
        ("smtp_url", &format!("smtp://user:p%40ss@localhost:{smtp}?tls=required")),
        ("mail_from", "links@example.com"),
    ]);
    let admin = app.user("admin", "admin").browser();
    for name in ["new", "withdrawn"] {
        assert!(
            admin
                .call("invite", &[("email", &format!("{name}@example.com")), ("role", "moderator")])
                .text()
                .contains("on its way")
        );
    }
    admin.call("withdraw_invitation", &[("id", &app.number("SELECT MAX(id) FROM passes").to_string())]).expect(200);
    eventually("its health says so", || app.ailment().contains("the mail server is failing"));
    let plain = Mailpit::start(smtp, folder.path(), "");
    assert!(admin.call("test_mail", &[]).expect(409).text().contains("STARTTLS"));
    drop(plain);
    std::fs::write(folder.path().join("users"), "user:p@ss\n").unwrap();
    let mailpit = Mailpit::start(
        smtp,
        folder.path(),
        "--smtp-tls-cert mail.crt --smtp-tls-key mail.key --smtp-require-starttls --smtp-auth-file users",
    );
    assert!(admin.call("test_mail", &[]).expect(409).text().contains("certificate"));
    assert_eq!(app.number("SELECT COUNT(*) FROM passes WHERE purpose = 'invite'"), 1);

    app.stop();
    app.environment.push(("SSL_CERT_FILE", folder.path().join("mail.crt").display().to_string()));
    app.serve();
    let mail = mailpit.nth("new@", 1);
    assert!(mail["HTML"].as_str().unwrap().contains(token(&mail)));
    app.browser().call("redeem", &[("token", token(&mail)), ("password", PASSWORD)]).expect(200);
    settle(&app);
    assert_eq!(mailpit.to("").len(), 1);
}

#[test]
fn a_mistyped_address_is_no_fault_of_the_server() {
    let smtp = free_port();
    let app = App::with(&[("smtp_url", &format!("smtp://127.0.0.1:{smtp}")), ("mail_from", "links@example.com")]);
    let mailpit = Mailpit::start(smtp, &app.path(""), "--smtp-allowed-recipients @example.com$");
    let admin = app.user("admin", "admin").browser();
    let invite = |email: &str| admin.call("invite", &[("email", email), ("role", "creator")]).text();
    assert!(invite("typo@example.con").contains("on its way"));
    settle(&app);
    assert!(app.log().contains("a mail was not sent") && mailpit.to("").is_empty());
    assert_eq!(app.number("SELECT COUNT(*) FROM dependency_failures"), 0);
    assert!(!app.ailment().contains("mail"));
    assert!(invite("josé@example.com").contains("token="));
}

#[test]
fn strangers_learn_nothing_and_flood_nobody() {
    let (app, mailpit) = start(&[]);
    let (admin, creator) = (app.user("admin", "admin").browser(), app.creator());
    admin.call("set_sign_up", &[("open", "true")]).expect(200);
    let (authenticator, by_hand) =
        (Authenticator::enrol(&creator.browser()), admin.secret("issue_reset_link", &[("email", &creator.email)]));
    let ask = |action: &str, email: &str| app.browser().call(action, &[("email", email)]).expect(200).text();
    for action in ["request_reset", "sign_up"] {
        for n in 0..6 {
            assert_eq!(ask(action, &creator.email), ask(action, &format!("no.body+{n}@example.com")));
        }
    }
    let (reset, welcome) = (mailpit.nth("creator@", 1), mailpit.nth("no.body", 1));
    mailpit.nth("creator@", 5);
    settle(&app);
    assert_eq!([mailpit.to("creator@").len(), mailpit.to("no.body").len()], [5, 2]);
    app.browser().get(&format!("/reset?token={by_hand}")).expect(200);
    let redeem = |mail: &Value, code: &str| {
        app.browser().call("redeem", &[("token", token(mail)), ("password", PASSWORD), ("code", code)]).status
    };
    assert_eq!([redeem(&reset, ""), redeem(&reset, &authenticator.code(1)), redeem(&reset, "")], [422, 200, 404]);
    assert!(!app.cli(&["user", "list"]).contains("no.body"));
    assert_eq!(redeem(&welcome, ""), 200);

    // Whoever proves an invited address is who was invited.
    admin.secret("invite", &[("email", "invited@example.com"), ("role", "moderator"), ("by_hand", "true")]);
    ask("sign_up", "invited@example.com");
    assert_eq!(redeem(&mailpit.nth("invited@", 1), ""), 200);
    assert!(app.cli(&["user", "list"]).contains("invited@example.com\tmoderator"));
}

#[test]
fn notes_keep_text_as_text_and_can_be_turned_off() {
    let (app, mailpit) = start(&[("outbound_allow", "127.0.0.1")]);
    let (moderator, owner, quiet) =
        (app.user("moderator", "moderator"), app.user("owner", "creator"), app.user("quiet", "creator"));
    app.team("Größe & Co", &[(&owner, "owner"), (&quiet, "owner")]);
    let team = app.key(&owner, &["--workspace", "Größe & Co"]);
    for note in ["decisions", "broken"] {
        quiet.browser().call("set_note", &[("note", note), ("on", "false")]).expect(200);
    }
    let (code, reason) = (team.shorten(URL), "<a href=\"//x.example\">Look</a>\n.\nBcc: x@example.com");
    for details in ["First", "Second"] {
        app.anonymous()
            .call("POST", "/v1/reports", json!({"link": team.shorten(URL), "category": "spam", "details": details}))
            .expect(202);
        assert_eq!(mailpit.nth("moderator@", 1)["Subject"], "1 new case to moderate");
    }
    moderator.call("POST", &format!("/v1/links/{code}/takedown"), json!({"reason": reason})).expect(200);
    let mail = mailpit.nth("owner@", 1);
    assert_eq!(json!([mail["Subject"], mail["Bcc"]]), json!(["A decision by moderation in Größe & Co", []]));
    assert!(
        mail["Text"].as_str().unwrap().replace('\r', "").contains(&format!("{code} was taken down.\nReason: {reason}")),
        "{mail}"
    );
    assert!(mail["HTML"].as_str().unwrap().contains("&lt;a href"));

    let site = Mock::start();
    site.answer(404, "");
    let check = |path: &str| {
        let code = team.shorten(&site.url(path));
        assert!(
            team.call("POST", &format!("/v1/links/{code}/check"), Value::Null).expect(200).text().contains("broken")
        );
        code
    };
    let first = check("/one");
    assert!(mailpit.nth("owner@", 2)["Text"].as_str().unwrap().contains(&first));
    let second = check("/two");
    app.sql("UPDATE options SET value = '2000-01-01' WHERE name = 'broken_noted_on'");
    let text = mailpit.nth("owner@", 3)["Text"].to_string();
    assert!(text.contains(&second) && !text.contains(&first));
    settle(&app);
    assert_eq!([mailpit.to("quiet@").len(), mailpit.to("moderator@").len()], [0, 1]);
}
