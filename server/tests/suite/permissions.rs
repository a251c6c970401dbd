//! Walks every route, page and server function as everyone. One that is missing from these tables fails the walk.

use std::collections::BTreeSet;

// Linking the dashboard is what registers its server functions.
use linkwren_app as _;
use serde_json::json;

use crate::support::{App, Browser, URL, User};

/// Who gets in.
#[derive(Clone, Copy)]
enum Open {
    Anyone,
    /// In a team, its members.
    SignedIn,
    /// Anyone in their personal workspace, and a team's editors.
    Makers,
    /// Anyone in their personal workspace, and a team's owners.
    Managers,
    /// A link's workspace, moderators and admins.
    Readers,
    /// A link's owner, its team's editors, and admins.
    Editors,
    /// A workspace's members, and admins. Moderators do not see it.
    Members,
    /// The same for changing it, which a viewer may not.
    Colleagues,
    /// Like [`Makers`], but only the owner has a link with the text.
    Replacers,
    /// Like [`SignedIn`], but only the owner has a link with the tag.
    TagReaders,
    /// Like [`Makers`], but not with a key that only creates.
    Changers,
    /// Those [`Editors`] who see the misprints of a shared domain.
    Menders,
    /// Only the owner, or a team's editors: to everyone else the upload does not exist.
    Owner,
    /// A team's owners. A personal workspace has nothing of the kind.
    TeamOwners,
    Moderators,
    Admins,
    /// In the order of [`Open::statuses`] and of [`Open::in_team`].
    Exactly([u16; 5], [u16; 4]),
}
use Open::*;

const OK: u16 = 0;

impl Open {
    /// For: anonymous, another creator, the owner, a moderator, an admin.
    fn statuses(self) -> Vec<u16> {
        Vec::from(match self {
            Anyone => [OK; 5],
            SignedIn | Makers | Changers | Managers => [401, OK, OK, OK, OK],
            Readers => [401, 404, OK, OK, OK],
            Editors => [401, 404, OK, 403, OK],
            Members | Colleagues => [401, 404, OK, 404, OK],
            Replacers | TagReaders => [401, 422, OK, 422, 422],
            Menders => [401, 404, 403, 403, OK],
            Owner => [401, 404, OK, 404, 404],
            TeamOwners => [401, 422, 422, 422, 422],
            Moderators => [401, 403, 403, OK, OK],
            Admins => [401, 403, 403, 403, OK],
            Exactly(statuses, _) => statuses,
        })
    }

    /// At a team's address, for: an outsider, a viewer, an editor, an owner.
    fn in_team(self) -> Vec<u16> {
        Vec::from(match self {
            Anyone => [OK; 4],
            SignedIn | Readers | TagReaders | Members => [404, OK, OK, OK],
            Makers | Changers | Editors | Colleagues | Replacers => [404, 403, OK, OK],
            Owner => [404, 404, OK, OK],
            Managers | TeamOwners => [404, 403, 403, OK],
            Moderators | Admins | Menders => [404, 403, 403, 403],
            Exactly(_, statuses) => statuses,
        })
    }

    /// For the keys of: an outsider, a viewer, an editor, an owner, the service; then an admin's in the team, of scope
    /// write, read and create.
    fn with_keys(self) -> Vec<u16> {
        Vec::from(match self {
            Anyone => [OK; 8],
            SignedIn => [OK, OK, OK, OK, OK, OK, OK, 403],
            Makers => [OK, 403, OK, OK, OK, OK, 403, OK],
            Replacers => [422, 403, OK, OK, OK, OK, 403, 403],
            TagReaders => [422, OK, OK, OK, OK, OK, OK, 403],
            Changers => [OK, 403, OK, OK, OK, OK, 403, 403],
            Menders => [404, 403, 403, 403, 403, 403, 403, 403],
            Readers | Members => [404, OK, OK, OK, OK, OK, OK, 403],
            Editors | Colleagues => [404, 403, OK, OK, OK, OK, 403, 403],
            _ => [403; 8],
        })
    }
}

/// A body that begins with a question mark is a query.
const API: &[(&str, &str, Open)] = &[
    ("POST /v1/links", r#"{"long_url": "https://example.com/"}"#, Makers),
    ("GET /v1/links", "", SignedIn),
    ("GET /v1/links/{code}", "", Readers),
    ("PATCH /v1/links/{code}", r#"{"title": "x"}"#, Editors),
    ("DELETE /v1/links/{code}", "", Editors),
    ("GET /v1/links/{code}/stats", "", Readers),
    ("POST /v1/replacements", r#"{"find": "shop", "replace": "{unique}", "q": "{code}"}"#, Replacers),
    ("GET /v1/replacements/{replacement}", "", Members),
    ("GET /v1/replacements/{replacement}/links", "", Members),
    ("POST /v1/replacements/{replacement}/apply", "", Colleagues),
    ("POST /v1/replacements/{replacement}/undo", "", Colleagues),
    ("GET /v1/stats", "", SignedIn),
    ("GET /v1/stats/links", "", SignedIn),
    ("GET /v1/stats/links.csv", "", SignedIn),
    ("PUT /v1/stats/share", "?tag={tag}", Replacers),
    ("DELETE /v1/stats/share", "?tag={tag}", Changers),
    ("GET /v1/clicks.csv", "", SignedIn),
    ("GET /v1/links/{code}/clicks.csv", "", Readers),
    ("POST /v1/links/{code}/check", "", Editors),
    ("GET /v1/misprints", "", SignedIn),
    ("POST /v1/misprints", r#"{"spelling": "{unique}-pster", "code": "{poster}"}"#, Menders),
    ("GET /v1/qr.zip", "?tag={tag}", TagReaders),
    ("GET /v1/labels.pdf", "?tag={tag}", TagReaders),
    ("GET /v1/links/{code}/qr.pdf", "", Readers),
    ("GET /v1/export", "", SignedIn),
    ("GET /v1/domains", "", SignedIn),
    ("POST /v1/domains", r#"{"host": "{unique}.test"}"#, Admins),
    ("GET /v1/domains/{host}", "", Admins),
    ("PATCH /v1/domains/{host}", r#"{"closed": true}"#, Admins),
    ("DELETE /v1/domains/{host}", "", Admins),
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
    ("/links/{code}/rules", "device=iPhone", Readers),
    ("/replace", "", Makers),
    ("/replace/{replacement}", "", Members),
    ("/links/{code}/qr", "", Readers),
    ("/links/{code}/qr.svg", "", Readers),
    ("/links/{code}/qr.png", "", Readers),
    ("/links/{code}/stats.csv", "", Readers),
    ("/links/{code}/qr.pdf", "", Readers),
    ("/links/{code}/clicks.csv", "", Readers),
    ("/qr", "tag={tag}", TagReaders),
    ("/qr.zip", "tag={tag}", TagReaders),
    ("/labels.pdf", "tag={tag}", TagReaders),
    ("/misprints", "", SignedIn),
    ("/overview/links.csv", "", SignedIn),
    ("/overview/clicks.csv", "", SignedIn),
    ("/shared/{token}/links.csv", "", Anyone),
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
    ("/workspace", "", SignedIn),
    ("/workspaces", "", SignedIn),
    ("/domains", "", Admins),
    ("/domains/{host}", "", Admins),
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
    ("check_alias", "alias=free-alias", Makers),
    ("create_link", "draft[long_url]=example.com", Makers),
    ("save_link", "code={code}&title=x", Editors),
    ("describe_link", "code={code}&title=x", Editors),
    ("change_destination", "code={code}&long_url=example.com", Editors),
    ("change_expiry", "code={code}&never=true", Editors),
    ("set_disabled", "code={code}&disabled=true", Editors),
    ("save_access", "code={code}&max_clicks=5", Editors),
    ("set_locked", "code={locked}&on=false", Exactly([401, 404, OK, 403, OK], [404, 403, 403, OK])),
    ("save_rule", "code={code}&when[country]=SE&long_url=example.com", Editors),
    ("add_app_stores", "code={code}&ios=example.com", Editors),
    ("add_language", "code={code}&language=de&page=example.com", Editors),
    ("arrange_rule", "{ruled}&number=1&what=remove", Editors),
    ("save_split", "{ruled}&end=true", Editors),
    ("set_forwarding", "code={code}&on=true", Editors),
    ("preview_replacement", "find=shop&replace={unique}&filter[q]={code}", Replacers),
    ("run_replacement", "id={replacement}&undo=true", Colleagues),
    ("set_shared", "code={code}&shared=true", Editors),
    ("set_campaign_shared", "tag={tag}&shared=true", Replacers),
    ("check_link", "code={gated}", Editors),
    ("adopt_misprint", "spelling={unique}-pster&code={poster}", Menders),
    ("set_time_zone", "time_zone=UTC", SignedIn),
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
    ("revoke_key", "id={key}", Exactly([401, 404, OK, 404, 404], [404, 404, 404, OK])),
    ("create_workspace", "name=w{unique}", SignedIn),
    ("set_workspaces_open", "on=true", Admins),
    ("add_members", "emails={unique}@example.com&role=viewer", TeamOwners),
    ("uninvite_member", "id=0", TeamOwners),
    ("set_member", "email=spare@example.com&role=editor", TeamOwners),
    ("set_default_domain", "domain=127.0.0.1", Managers),
    ("move_link", "code={code}&to=second", Exactly([401, 404, OK, 403, OK], [404, 403, 422, OK])),
    ("move_links", "to=second", Exactly([401, 404, OK, 404, OK], [404, 403, 403, OK])),
    ("delete_workspace", "", Exactly([401, 422, 422, 422, 422], [404, 403, 403, 409])),
    ("suspend_workspace", "name=second&suspended=false", Moderators),
    ("add_domain", "host={unique}.test", Admins),
    ("save_domain", "host={host}&name=x", Admins),
    ("switch_domain", "host={host}&setting=closed&on=true", Admins),
    ("set_domain_logo", "host={host}", Admins),
    ("remove_domain", "host={host}", Admins),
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

    /// Puts something fresh in each placeholder.
    fn fill(&self, text: &str) -> String {
        let unique = format!("{:x}", rand::random::<u64>());
        let fresh = |name: &str| match name {
            "code" => self.users[2].create(json!({"long_url": URL})),
            // Such a link is never fetched.
            "gated" => self.users[2].create(json!({"long_url": URL, "max_clicks": 1})),
            "poster" => self.users[2].create(json!({"long_url": URL, "alias": format!("{unique}-poster")})),
            "tag" => {
                self.users[2].create(json!({"long_url": URL, "tags": [unique]}));
                unique.clone()
            }
            "token" if text.contains("links.csv") => self.users[2].share_campaign(&self.fill("{tag}")),
            "token" if text.starts_with("/shared") => self.owner.share(&self.users[2].shorten(URL)),
            "token" => self.admin.secret("invite", &[("email", &format!("{unique}@example.com")), ("role", "creator")]),
            "key" => {
                self.owner.secret("create_key", &[("name", "x")]);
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
        include_str!("../../../app/src/routes.rs").split("fn pages()").nth(1).unwrap().split(".route(\"").skip(1);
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
