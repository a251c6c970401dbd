//! Walks every route, page and server function as everyone. One that is missing from the tables fails the walk.

mod tables;

use std::collections::BTreeSet;

// Linking the dashboard is what registers its server functions.
use linkwren_app as _;
use serde_json::json;

use self::tables::{API, FUNCTIONS, OK, Open, PAGES};
use crate::support::{App, Browser, URL, User};

struct Cast {
    app: App,
    users: [User; 5],
    /// Those who try each door, each with its key.
    walkers: Vec<User>,
    in_team: bool,
    owner: Browser,
    admin: Browser,
}

impl Cast {
    fn new(in_team: bool) -> Self {
        let app = App::start();
        let spare = app.user("spare", "creator");
        let mut users = [
            app.anonymous(),
            app.creator(),
            app.user("owner", "creator"),
            app.user("moderator", "moderator"),
            app.user("admin", "admin"),
        ];
        let (mut owner, admin, mut walkers) = (users[2].browser(), users[4].browser(), users.to_vec());
        admin.call("set_sign_up", &[("open", "true")]).expect(200);
        app.team("second", &[(&users[2], "owner")]);
        if in_team {
            let [viewer, editor] = ["viewer", "editor"].map(|name| app.user(name, "creator"));
            let others = [(&viewer, "viewer"), (&editor, "editor"), (&spare, "viewer"), (&users[4], "owner")];
            app.team("team", &[&[(&users[2], "owner")], &others[..]].concat());
            let key = |user: &User, scope: &str| app.key(user, &["--workspace", "team", "--scope", scope]);
            users[2] = key(&users[2], "write");
            walkers = vec![
                users[1].clone(),
                key(&viewer, "write"),
                key(&editor, "write"),
                users[2].clone(),
                app.service_key("team"),
            ];
            walkers.extend(["write", "read", "create"].map(|scope| key(&users[4], scope)));
            owner = owner.within("team");
        }
        Self { app, users, walkers, in_team, owner, admin }
    }

    fn browsers(&self) -> Vec<Browser> {
        let browser = |user: &User| if user.key.is_empty() { self.app.browser() } else { user.browser() };
        match self.in_team {
            true => self.walkers[..4].iter().map(|user| browser(user).within("team")).collect(),
            false => self.walkers.iter().map(browser).collect(),
        }
    }

    /// One that can be applied, and undone, any number of times. Making each anew would meet the rate limit.
    fn replacement(&self) -> String {
        if self.app.number("SELECT COUNT(*) FROM replacements WHERE id = 1000") == 0 {
            let owner = self.app.number(&format!(
                "SELECT owner_id FROM listings JOIN links ON id = link_id WHERE code = '{}'",
                self.users[2].shorten(URL)
            ));
            self.app.sql(&format!("INSERT INTO replacements VALUES (1000, {owner}, 0, 'a', 'b', 0, 'applied', NULL)"));
        }
        self.app.sql("UPDATE replacements SET stage = 'applied' WHERE id = 1000");
        "1000".to_owned()
    }

    /// Another is made only once it has been deleted, for the same reason.
    fn webhook(&self) -> String {
        let first = |list: serde_json::Value| list["items"][0]["id"].as_i64();
        let body = json!({"url": "https://a.invalid/", "events": ["link.broken"]});
        let add = || self.users[2].call("POST", "/v1/webhooks", body).expect(201).json()["id"].as_i64().unwrap();
        first(self.users[2].get("/v1/webhooks")).unwrap_or_else(add).to_string()
    }

    /// Puts something fresh in each placeholder.
    fn fill(&self, text: &str) -> String {
        let unique = format!("{:x}", rand::random::<u64>());
        let fresh = |name: &str| match name {
            "code" => self.users[2].create(json!({"long_url": URL})),
            // Such a link is never fetched.
            "gated" => self.users[2].create(json!({"long_url": URL, "max_clicks": 1})),
            "poster" => self.users[2].create(json!({"long_url": URL, "alias": format!("{unique}-poster")})),
            "tag" | "name" => {
                self.users[2].create(json!({"long_url": URL, "tags": [unique]}));
                unique.clone()
            }
            "token" if text.contains("links.csv") => self.users[2].share_campaign(&self.fill("{tag}")),
            "token" if text.starts_with("/shared") => self.owner.share(&self.users[2].shorten(URL)),
            "token" => self.admin.secret("invite", &[("email", &format!("{unique}@example.com")), ("role", "creator")]),
            "key" => {
                self.owner.secret("create_key", &[("current", crate::support::PASSWORD), ("name", "x")]);
                self.app.number("SELECT MAX(id) FROM api_keys").to_string()
            }
            "id" => self
                .app
                .number(&format!("SELECT id FROM whole_links WHERE code = '{}'", self.users[2].shorten(URL)))
                .to_string(),
            "stopped" => self.users[3].decide(&self.users[2].shorten(URL), "takedown").json()["code"]
                .as_str()
                .unwrap()
                .to_owned(),
            "upload" => {
                // A file that an earlier step has imported would have nothing to add.
                let path = self.owner.upload(format!("{URL}{unique}")).expect(303).location().to_owned();
                crate::support::eventually("the preview", || self.owner.page(&path).contains("Import 1 link"));
                path.rsplit('/').next().unwrap().to_owned()
            }
            "import" => {
                let path = self.owner.upload(format!("{URL}{unique}")).expect(303).location().to_owned();
                crate::support::eventually("the preview", || self.owner.page(&path).contains("Import 1 link"));
                self.owner.call("import_upload", &[("id", path.rsplit('/').next().unwrap())]).expect(200);
                crate::support::eventually("the import", || self.owner.page(&path).contains("Import finished"));
                self.app.number("SELECT MAX(id) FROM imports").to_string()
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
            "host" => {
                let host = format!("{unique}.test");
                self.admin.call("add_domain", &[("host", &host)]).expect(200);
                host
            }
            "locked" => self.users[2].create(json!({"long_url": URL, "locked": true})),
            "ruled" => {
                let code = self.users[2]
                    .create(json!({"long_url": URL, "rules": [{"when": {"country": ["SE"]}, "long_url": URL}]}));
                let page = self.owner.page(&format!("/links/{code}/rules"));
                format!("code={code}&version={:.16}", page.split("name=\"version\" value=\"").nth(1).unwrap())
            }
            "replacement" => self.replacement(),
            "webhook" => self.webhook(),
            "delivery" | "invitation" => "0".to_owned(),
            "workspace" => if self.in_team { "team" } else { "second" }.to_owned(),
            "email" => {
                self.app.cli(&[
                    "workspace",
                    "member",
                    &self.fill("{workspace}"),
                    "spare@example.com",
                    "--role",
                    "viewer",
                ]);
                "spare@example.com".to_owned()
            }
            "password" => crate::support::PASSWORD.to_owned(),
            "unique" => unique.clone(),
            _ => panic!("no such placeholder: {name}"),
        };
        let names =
            text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).filter(|name| !name.contains('"'));
        let names: BTreeSet<&str> = names.collect();
        names.into_iter().fold(text.to_owned(), |text, name| text.replace(&format!("{{{name}}}"), &fresh(name)))
    }
}

type Expected = fn(Open) -> Vec<u16>;

fn walk(
    table: &[(&str, &str, Open)],
    existing: BTreeSet<String>,
    expected: Expected,
    attempt: impl Fn(usize, &str, &str) -> u16,
) {
    assert_eq!(table.iter().map(|row| row.0.to_owned()).collect::<BTreeSet<_>>(), existing);
    for (name, input, open) in table {
        let statuses = (0..expected(*open).len()).map(|who| attempt(who, name, input));
        assert_eq!(
            statuses.map(|status| if status < 400 { OK } else { status }).collect::<Vec<_>>(),
            expected(*open),
            "{name}"
        );
    }
}

fn walk_api(cast: Cast, expected: Expected) {
    let document = cast.users[0].get("/v1/openapi.json");
    let paths = document["paths"].as_object().unwrap().iter();
    let routes = paths.flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    walk(API, routes.collect(), expected, |who, route, body| {
        let (method, path) = route.split_once(' ').unwrap();
        let path = path.replace("{id}", "{decision}").replace("{code}/check", "{gated}/check");
        let (query, body) = if body.starts_with('?') { (body, "") } else { ("", body) };
        cast.walkers[who].send(method, &cast.fill(&(path + query)), &[], Some(cast.fill(body).into())).status
    });
}

fn walk_pages(cast: Cast, expected: Expected) {
    let browsers = cast.browsers();
    let routes =
        include_str!("../../../../app/src/routes.rs").split("fn pages()").nth(1).unwrap().split(".route(\"").skip(1);
    walk(
        PAGES,
        routes.map(|rest| rest.split('"').next().unwrap().to_owned()).collect(),
        expected,
        |who, path, query| {
            let reply = browsers[who].get(&cast.fill(&format!("{path}?{query}")));
            if reply.location().starts_with("/login") { 401 } else { reply.status }
        },
    );
}

fn walk_functions(cast: Cast, expected: Expected) {
    let browsers = cast.browsers();
    let functions = leptos::server_fn::axum::server_fn_paths().map(|(path, _)| path.replace("/fn/", ""));
    walk(FUNCTIONS, functions.collect(), expected, |who, name, fields| {
        let reply = browsers[who].send("POST", &format!("/fn/{name}"), &[], Some(cast.fill(fields).into()));
        // A new password ends the sessions that make the placeholders.
        for (helper, user) in [(&cast.owner, &cast.users[2]), (&cast.admin, &cast.users[4])] {
            if name == "change_password" && user.email == cast.walkers[who].email {
                helper.sign_in(&user.email, crate::support::PASSWORD).expect(303);
            }
        }
        reply.status
    });
}

#[test]
fn every_api_route() {
    walk_api(Cast::new(false), Open::statuses);
}

#[test]
fn every_api_route_with_each_key_of_a_team() {
    walk_api(Cast::new(true), Open::with_keys);
}

#[test]
fn every_page() {
    walk_pages(Cast::new(false), Open::statuses);
}

#[test]
fn every_page_of_a_team() {
    walk_pages(Cast::new(true), Open::in_team);
}

#[test]
fn every_server_function() {
    walk_functions(Cast::new(false), Open::statuses);
}

#[test]
fn every_server_function_in_a_team() {
    walk_functions(Cast::new(true), Open::in_team);
}
