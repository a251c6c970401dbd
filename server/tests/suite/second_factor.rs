use crate::support::{App, Authenticator, Browser, PASSWORD, User, at_once};

/// Past the password.
fn at_the_door(app: &App, user: &User) -> Browser {
    let browser = app.browser();
    assert_eq!(browser.sign_in(&user.email, PASSWORD).location(), "/login/code");
    assert!(!browser.is_signed_in());
    browser
}

fn give(browser: &Browser, code: &str) -> u16 {
    browser.call("give_code", &[("code", code)]).status
}

#[test]
fn each_code_works_once() {
    let app = App::start();
    let creator = app.creator();
    let (own, elsewhere) = (creator.browser(), creator.browser());
    let authenticator = Authenticator::enrol(&own);
    assert_eq!([own.is_signed_in(), elsewhere.is_signed_in()], [true, false]);
    assert_eq!(give(&app.browser(), &authenticator.code(1)), 401);

    let recovery = authenticator.recovery_codes[0].to_uppercase().replace('-', " ");
    for code in [authenticator.code(1), recovery] {
        let browsers = [(); 3].map(|()| at_the_door(&app, &creator));
        let mut statuses = at_once(3, |n| give(&browsers[n], &code));
        statuses.sort();
        assert_eq!(statuses, [200, 422, 422]);
        assert_eq!(browsers.iter().filter(|browser| browser.is_signed_in()).count(), 1);
    }
    let late = at_the_door(&app, &creator);
    assert_eq!([-1, 5].map(|steps| give(&late, &authenticator.code(steps))), [422, 422]);
    assert!(own.page("/second-factor").contains("9 codes left"));
    own.secret("replace_recovery_codes", &[("current", PASSWORD)]);
    assert_eq!(give(&late, &authenticator.recovery_codes[1]), 422);
}

#[test]
fn guesses_are_throttled_but_not_in_a_known_browser() {
    let app = App::start();
    let creator = app.creator();
    let own = creator.browser();
    let authenticator = Authenticator::enrol(&own);
    own.call("sign_out", &[]).expect(200);
    let guesses: Vec<u16> = (0..11).map(|_| give(&at_the_door(&app, &creator), "no code")).collect();
    assert_eq!(guesses[9..], [422, 429]);
    assert!((0..11).any(|_| app.browser().sign_in(&creator.email, "not the password").status == 429));
    app.browser().sign_in(&creator.email, PASSWORD).expect(429);

    own.sign_in(&creator.email, PASSWORD).expect(303);
    assert_eq!(give(&own, &authenticator.code(1)), 200);
    own.secret("create_key", &[("name", "x"), ("current", PASSWORD)]);
}

#[test]
fn no_link_goes_round_it() {
    let app = App::start();
    let (admin, visitor) = (app.user("admin", "admin"), app.browser());
    admin.browser().call("set_sign_up", &[("open", "true")]).expect(200);
    let email = "new@example.com";
    visitor.call("sign_up", &[("email", email), ("password", PASSWORD)]).expect(200);
    let authenticator = Authenticator::enrol(&visitor);
    app.team("team", &[(&admin, "owner")]);
    let added = admin.browser().within("team").call("add_members", &[("emails", email), ("role", "editor")]).text();
    let links = [
        added.split("token=").nth(1).unwrap()[..43].to_owned(),
        app.cli(&["user", "sign-in-link", email]).trim().rsplit('=').next().unwrap().to_owned(),
        admin.browser().secret("issue_reset_link", &[("email", email)]),
    ];
    for (token, code) in links.iter().zip(&authenticator.recovery_codes) {
        let browser = app.browser();
        let redeem =
            |code: &str| browser.call("redeem", &[("token", token), ("password", PASSWORD), ("code", code)]).status;
        assert_eq!(redeem(""), 422);
        assert_eq!([browser.is_signed_in(), visitor.is_signed_in()], [false, true]);
        assert_eq!([redeem(code), redeem(&authenticator.recovery_codes[9])], [200, 404]);
        assert!(browser.is_signed_in());
    }
}

#[test]
fn admins_require_it_and_clear_it() {
    let app = App::start();
    let (admin, creator) = (app.user("admin", "admin").browser(), app.creator());
    let browser = creator.browser();
    for (action, fields) in [
        ("require_second_factor", "on"),
        ("create_key", "name"),
        ("configure_sharex", "x"),
        ("disable_second_factor", "x"),
    ] {
        admin.call(action, &[(fields, "true"), ("current", "not the password")]).expect(422);
    }
    Authenticator::enrol(&admin);
    admin.call("require_second_factor", &[("on", "true"), ("current", PASSWORD)]).expect(200);
    assert_eq!(browser.get("/login?next=%2Fkeys").location(), "/second-factor?next=%2Fkeys");
    browser.call("create_key", &[("name", "x"), ("current", PASSWORD)]).expect(401);
    assert!(!browser.is_signed_in());
    creator.get("/v1/links");
    Authenticator::enrol(&browser);
    assert!(browser.is_signed_in());

    admin.call("clear_second_factor", &[("email", &creator.email), ("current", PASSWORD)]).expect(200);
    assert!(browser.get("/second-factor").location().starts_with("/login"));
    Authenticator::enrol(&creator.browser());
    app.cli(&["user", "clear-second-factor", &creator.email]);
    assert_eq!(app.browser().sign_in(&creator.email, PASSWORD).location(), "/");

    let fixed = App::with(&[("require_second_factor", "true")]);
    let admin = fixed.user("admin", "admin").browser();
    assert!(!admin.is_signed_in());
    Authenticator::enrol(&admin);
    admin.call("require_second_factor", &[("on", "false"), ("current", PASSWORD)]).expect(409);
}
