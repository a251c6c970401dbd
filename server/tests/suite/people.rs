use serde_json::json;

use crate::support::{App, PASSWORD, URL, at_once};

#[test]
fn an_invitation_and_a_reset_link_each_work_once() {
    let app = App::start();
    let admin = app.user("admin", "admin").browser();
    let who = [("email", "new@example.com"), ("role", "moderator")];
    let (replaced, token) = (admin.secret("invite", &who), admin.secret("invite", &who));
    let newcomer = app.browser();
    let redeem = |token: &str, password: &str| {
        newcomer.call("redeem", &[("token", token), ("email", "else@example.com"), ("password", password)]).status
    };
    assert!(newcomer.page(&format!("/invite?token={token}")).contains("new@example.com"));
    assert_eq!([redeem(&replaced, PASSWORD), redeem(&token, PASSWORD), redeem(&token, PASSWORD)], [404, 200, 404]);
    assert!(app.cli(&["user", "list"]).contains("new@example.com\tmoderator"));

    let reset = admin.secret("issue_reset_link", &who[..1]);
    assert_eq!([redeem(&reset, "another password"), redeem(&reset, PASSWORD)], [200, 404]);
    app.browser().sign_in("new@example.com", "another password").expect(303);

    let late = admin.secret("issue_reset_link", &who[..1]);
    app.sql("UPDATE passes SET expires_at = 1");
    assert_eq!(redeem(&late, PASSWORD), 404);
}

#[test]
fn a_deactivated_account_is_locked_out_and_its_links_live_on() {
    let app = App::start();
    let (admin, leaver, heir) = (app.user("admin", "admin").browser(), app.creator(), app.user("heir", "creator"));
    let (code, session) = (leaver.create(json!({"long_url": URL, "tags": ["print"]})), leaver.browser());
    session.share(&code);
    admin.call("set_deactivated", &[("email", &leaver.email), ("deactivated", "true")]).expect(200);
    assert!(!session.is_signed_in());
    session.sign_in(&leaver.email, PASSWORD).expect(403);
    leaver.post_link(json!({"long_url": URL})).expect(401);
    app.visit(&code).expect(302);

    let hand_over = [("email", leaver.email.as_str()), ("to", &heir.email), ("confirmed", "true")];
    assert!(
        admin
            .secret("hand_over_links", &hand_over[..2])
            .contains("1 link to heir@example.com, and cannot be undone. 1 share link will stop")
    );
    admin.call("hand_over_links", &hand_over).expect(200);
    assert!(admin.call("hand_over_links", &hand_over).expect(409).text().contains("no links left"));
    assert!(admin.page("/moderation/audit").contains("handed over the links of"));
    assert_eq!(heir.codes("/v1/links?tag=print"), [code.as_str()]);
    heir.patch(&code, json!({"tags": []})).expect(200);
    admin.call("set_deactivated", &[("email", &leaver.email), ("deactivated", "false")]).expect(200);
    leaver.delete(&code).expect(404);
}

#[test]
fn the_last_admin_stays_even_when_two_step_down_at_once() {
    let app = App::start();
    let admins = [app.user("one", "admin"), app.user("two", "admin")].map(|admin| (admin.browser(), admin.email));
    let tokens = admins
        .each_ref()
        .map(|(browser, email)| browser.secret("invite", &[("email", &format!("x{email}")), ("role", "admin")]));
    let statuses = at_once(2, |n| admins[n].0.call("set_role", &[("email", &admins[n].1), ("role", "creator")]).status);
    let last = statuses.iter().position(|status| *status == 409).unwrap();
    assert_eq!(statuses[1 - last], 200);
    admins[last].0.call("set_deactivated", &[("email", &admins[last].1), ("deactivated", "true")]).expect(409);
    app.browser().get(&format!("/invite?token={}", tokens[1 - last])).expect(404);
}

#[test]
fn sign_up_is_closed_until_an_admin_opens_it_and_then_limited() {
    let app = App::start();
    let (admin, visitor) = (app.user("admin", "admin").browser(), app.browser());
    let sign_up =
        |n: usize| visitor.call("sign_up", &[("email", &format!("{n}@example.com")), ("password", PASSWORD)]).status;
    assert_eq!(sign_up(0), 403);
    admin.call("set_sign_up", &[("open", "true")]).expect(200);
    assert_eq!([0, 0, 1, 2, 3, 4].map(sign_up), [200, 409, 200, 200, 200, 429]);
    assert!(visitor.is_signed_in());
    assert_eq!(visitor.get("/people").status, 403);
}

#[test]
fn an_invitation_outlives_a_stranger_s_sign_up_and_waits_for_its_sender() {
    let app = App::start();
    let (admin, sender) = (app.user("admin", "admin").browser(), app.user("sender", "admin"));
    admin.call("set_sign_up", &[("open", "true")]).expect(200);
    let [first, second] = ["one", "two"]
        .map(|name| sender.browser().secret("invite", &[("email", &format!("{name}@example.com")), ("role", "admin")]));
    let stranger = app.browser().call("sign_up", &[("email", "One@example.com"), ("password", PASSWORD)]);
    assert!(stranger.expect(409).text().contains("has been invited"));

    let redeem = |token: &str| app.browser().call("redeem", &[("token", token), ("password", PASSWORD)]).status;
    let deactivate =
        |on: &str| admin.call("set_deactivated", &[("email", &sender.email), ("deactivated", on)]).expect(200);
    deactivate("true");
    assert!(admin.page("/people").contains("paused"));
    assert_eq!(redeem(&first), 404);
    deactivate("false");
    assert_eq!(redeem(&first), 200);

    deactivate("true");
    admin.call("set_role", &[("email", &sender.email), ("role", "creator")]).expect(200);
    deactivate("false");
    assert_eq!(redeem(&second), 404);
}

#[test]
fn a_team_s_link_cannot_take_an_address_that_an_admin_has_invited() {
    let app = App::start();
    let (admin, owner) = (app.user("admin", "admin"), app.creator());
    app.team("team", &[(&owner, "owner")]);
    let token = |text: String| format!("{:.43}", text.split("token=").nth(1).unwrap());
    let early =
        owner.browser().within("team").call("add_members", &[("emails", "vic@example.com"), ("role", "viewer")]);
    let proper = admin.browser().call("invite", &[("email", "vic@example.com"), ("role", "moderator")]);
    let redeem = |token: &str| app.browser().call("redeem", &[("token", token), ("password", PASSWORD)]).status;
    assert!(redeem(&token(early.text())) >= 400);
    assert_eq!(redeem(&token(proper.text())), 200);
}
