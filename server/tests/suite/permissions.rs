//! Walks every route, page and server function as everyone. One that is missing from these tables fails the walk.

use std::collections::BTreeSet;

// Linking the dashboard is what registers its server functions.
use linkwren_app as _;
use serde_json::json;

use crate::support::{App, URL, User};

/// Who gets in.
#[derive(Clone, Copy)]
enum Open {
    Anyone,
    SignedIn,
    /// A link's owner, moderators and admins.
    Readers,
    /// A link's owner and admins.
    Editors,
    /// Only the owner: to everyone else the thing does not exist.
    Owner,
    Moderators,
    Admins,
}
use Open::*;

const ALLOWED: u16 = 0;

impl Open {
    /// For: anonymous, another creator, the owner, a moderator, an admin.
    fn statuses(self) -> [u16; 5] {
        match self {
            Anyone => [ALLOWED; 5],
            SignedIn => [401, ALLOWED, ALLOWED, ALLOWED, ALLOWED],
            Readers => [401, 404, ALLOWED, ALLOWED, ALLOWED],
            Editors => [401, 404, ALLOWED, 403, ALLOWED],
            Owner => [401, 404, ALLOWED, 404, 404],
            Moderators => [401, 403, 403, ALLOWED, ALLOWED],
            Admins => [401, 403, 403, 403, ALLOWED],
        }
    }
}

const API: &[(&str, &str, Open)] = &[
    ("POST /v1/links", r#"{"long_url": "https://example.com/"}"#, SignedIn),
    ("GET /v1/links", "", SignedIn),
    ("GET /v1/links/{code}", "", Readers),
    ("PATCH /v1/links/{code}", r#"{"title": "x"}"#, Editors),
    ("DELETE /v1/links/{code}", "", Editors),
    ("GET /v1/links/{code}/stats", "", Readers),
    ("GET /v1/stats", "", SignedIn),
    ("GET /v1/export", "", SignedIn),
    ("GET /v1/moderation/queue", "", Moderators),
    ("GET /v1/moderation/decisions", "", Moderators),
    ("POST /v1/moderation/decisions/{id}/undo", "", Moderators),
    ("POST /v1/reports", r#"{"link": "{code}", "category": "spam"}"#, Anyone),
    ("POST /v1/links/{code}/warn", r#"{"reason": "x"}"#, Moderators),
    ("POST /v1/links/{code}/dismiss", r#"{"reason": "x"}"#, Moderators),
    ("GET /v1/links/{code}/qr.svg", "", Readers),
    ("GET /v1/links/{code}/qr.png", "", Readers),
    ("POST /v1/links/{code}/takedown", r#"{"reason": "x"}"#, Moderators),
    ("POST /v1/links/{code}/reinstate", r#"{"reason": "x"}"#, Moderators),
];

const PAGES: &[(&str, &str, Open)] = &[
    ("/", "", SignedIn),
    ("/links/{code}", "", Readers),
    ("/links/{code}/settings", "", Readers),
    ("/links/{code}/qr", "", Readers),
    ("/links/{code}/qr.svg", "", Readers),
    ("/links/{code}/qr.png", "", Readers),
    ("/links/{code}/stats.csv", "", Readers),
    ("/overview", "", SignedIn),
    ("/overview/stats.csv", "", SignedIn),
    ("/shared/{token}", "", Anyone),
    ("/shared/{token}/stats.csv", "", Anyone),
    ("/import", "", SignedIn),
    ("/import/{upload}", "", Owner),
    ("/import/{upload}/result.csv", "", Owner),
    ("/export", "", SignedIn),
    ("/keys", "", SignedIn),
    ("/docs", "", SignedIn),
    ("/account", "", SignedIn),
    ("/people", "", Admins),
    ("/people/account", "email=spare@example.com", Admins),
    ("/moderation", "", Moderators),
    ("/moderation/case", "subject=account:1", Moderators),
    ("/moderation/links", "q=example.com", Moderators),
    ("/moderation/rules", "", Moderators),
    ("/moderation/aliases", "", Admins),
    ("/moderation/audit", "", Moderators),
    ("/system", "", Admins),
    ("/report", "", Anyone),
    ("/login", "", Anyone),
    ("/signup", "", Anyone),
    ("/setup", "token={token}", Anyone),
    ("/invite", "token={token}", Anyone),
    ("/reset", "token={token}", Anyone),
];

const FUNCTIONS: &[(&str, &str, Open)] = &[
    ("check_alias", "alias=free-alias", SignedIn),
    ("create_link", "draft[long_url]=example.com", SignedIn),
    ("save_link", "code={code}&title=x", Editors),
    ("describe_link", "code={code}&title=x", Editors),
    ("change_destination", "code={code}&long_url=example.com", Editors),
    ("change_expiry", "code={code}&never=true", Editors),
    ("set_disabled", "code={code}&disabled=true", Editors),
    ("set_shared", "code={code}&shared=true", Editors),
    ("delete_link", "code={code}", Editors),
    ("update_links", "codes[0]={code}&what=disable", Editors),
    ("appeal", "code={stopped}&details=x", Editors),
    ("report_link", "link={code}&category=spam", Anyone),
    ("decide", "cases[0]=0+link:{id}&decision=warn&confirmed=true", Moderators),
    ("add_rule", "pattern={unique}.example&allows=false&reason=x&confirmed=true", Moderators),
    ("remove_rule", "pattern={blocked}&confirmed=true", Moderators),
    ("undo_decision", "id={decision}&confirmed=true", Moderators),
    ("set_allow_list_only", "on=false", Admins),
    ("list_word", "word=acme&kind=brand", Admins),
    ("unlist_word", "word=acme", Admins),
    ("grant_name", "name=acme-sale&email=spare@example.com&granted=true", Admins),
    ("preview_upload", "id={upload}", Owner),
    ("import_upload", "id={upload}", Owner),
    ("discard_upload", "id={upload}", Owner),
    ("configure_sharex", "", SignedIn),
    ("create_key", "name=x", SignedIn),
    ("revoke_key", "id={key}", Owner),
    ("change_password", "current=plum-orbit-canoe-71&password=plum-orbit-canoe-71", SignedIn),
    ("invite", "email=new@example.com&role=admin", Admins),
    ("withdraw_invitation", "id=0", Admins),
    ("confirm_clock", "", Admins),
    ("resume_aliases", "", Admins),
    ("set_sign_up", "open=true", Admins),
    ("set_role", "email=spare@example.com&role=creator", Admins),
    ("issue_reset_link", "email=spare@example.com", Admins),
    ("hand_over_links", "email=owner@example.com&to=spare@example.com", Admins),
    ("set_deactivated", "email=spare@example.com&deactivated=false", Admins),
    // These change who is signed in, so they come last.
    ("sign_in", "email=spare@example.com&password=plum-orbit-canoe-71", Anyone),
    ("sign_up", "email={unique}@example.com&password=plum-orbit-canoe-71", Anyone),
    ("redeem", "token={token}&password=plum-orbit-canoe-71", Anyone),
    ("sign_out", "", Anyone),
];

struct Cast {
    app: App,
    users: [User; 5],
    owner: crate::support::Browser,
    admin: crate::support::Browser,
}

impl Cast {
    fn new() -> Self {
        let app = App::start();
        app.user("spare", "creator");
        let users = [
            app.anonymous(),
            app.creator(),
            app.user("owner", "creator"),
            app.user("moderator", "moderator"),
            app.user("admin", "admin"),
        ];
        let (owner, admin) = (users[2].browser(), users[4].browser());
        admin.call("set_sign_up", &[("open", "true")]).expect(200);
        Self { app, users, owner, admin }
    }

    fn browsers(&self) -> [crate::support::Browser; 5] {
        self.users.each_ref().map(|user| if user.key.is_empty() { self.app.browser() } else { user.browser() })
    }

    /// Puts something fresh in each placeholder.
    fn fill(&self, text: &str) -> String {
        let unique = format!("{:x}", rand::random::<u64>());
        let fresh = |name: &str| match name {
            "code" => self.users[2].create(json!({"long_url": URL})),
            "token" if text.starts_with("/shared") => self.owner.share(&self.users[2].shorten(URL)),
            "token" => self.admin.secret("invite", &[("email", &format!("{unique}@example.com")), ("role", "creator")]),
            "key" => {
                self.owner.secret("create_key", &[("name", "x")]);
                self.app.number("SELECT MAX(id) FROM api_keys").to_string()
            }
            "id" => self
                .app
                .number(&format!("SELECT id FROM links WHERE code = '{}'", self.users[2].shorten(URL)))
                .to_string(),
            "stopped" => self.users[3].decide(&self.users[2].shorten(URL), "takedown").json()["code"]
                .as_str()
                .unwrap()
                .to_owned(),
            "upload" => {
                let path = self.owner.upload(URL).location().to_owned();
                crate::support::eventually("the preview", || self.owner.page(&path).contains("Import 1 link"));
                path.replace("/import/", "")
            }
            "decision" => {
                self.users[3].decide(&self.users[2].shorten(URL), "warn").header("linkwren-decision").to_owned()
            }
            "blocked" => {
                let pattern = format!("{unique}.example");
                self.admin.call(
                    "add_rule",
                    &[("pattern", &pattern), ("allows", "false"), ("reason", "x"), ("confirmed", "true")],
                );
                pattern
            }
            "unique" => unique.clone(),
            _ => panic!("no such placeholder: {name}"),
        };
        let names = ["code", "token", "key", "id", "stopped", "upload", "decision", "blocked", "unique"]
            .into_iter()
            .filter(|name| text.contains(&format!("{{{name}}}")));
        names.fold(text.to_owned(), |text, name| text.replace(&format!("{{{name}}}"), &fresh(name)))
    }
}

fn walk(table: &[(&str, &str, Open)], existing: BTreeSet<String>, attempt: impl Fn(usize, &str, &str) -> u16) {
    assert_eq!(table.iter().map(|row| row.0.to_owned()).collect::<BTreeSet<_>>(), existing);
    for (name, input, open) in table {
        let statuses = [0, 1, 2, 3, 4]
            .map(|who| attempt(who, name, input))
            .map(|status| if status < 400 { ALLOWED } else { status });
        assert_eq!(statuses, open.statuses(), "{name}");
    }
}

#[test]
fn every_api_route() {
    let cast = Cast::new();
    let document = cast.users[0].get("/v1/openapi.json");
    let paths = document["paths"].as_object().unwrap().iter();
    let routes = paths.flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    walk(API, routes.collect(), |who, route, body| {
        let (method, path) = route.split_once(' ').unwrap();
        cast.users[who]
            .send(method, &cast.fill(&path.replace("{id}", "{decision}")), &[], Some(cast.fill(body).into()))
            .status
    });
}

#[test]
fn every_page() {
    let cast = Cast::new();
    let browsers = cast.browsers();
    let routes =
        include_str!("../../../app/src/routes.rs").split("fn pages()").nth(1).unwrap().split(".route(\"").skip(1);
    walk(PAGES, routes.map(|rest| rest.split('"').next().unwrap().to_owned()).collect(), |who, path, query| {
        let reply = browsers[who].get(&cast.fill(&format!("{path}?{query}")));
        if reply.location().starts_with("/login") { 401 } else { reply.status }
    });
}

#[test]
fn every_server_function() {
    let cast = Cast::new();
    let browsers = cast.browsers();
    let functions = leptos::server_fn::axum::server_fn_paths().map(|(path, _)| path.replace("/fn/", ""));
    walk(FUNCTIONS, functions.collect(), |who, name, fields| {
        let reply = browsers[who].send("POST", &format!("/fn/{name}"), &[], Some(cast.fill(fields).into()));
        // A new password ends the sessions that make the placeholders.
        for (helper, user) in [(&cast.owner, 2), (&cast.admin, 4)]
            .into_iter()
            .filter(|(_, user)| name == "change_password" && *user == who)
        {
            helper.sign_in(&cast.users[user].email, crate::support::PASSWORD).expect(303);
        }
        reply.status
    });
}
