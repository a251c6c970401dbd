//! What someone meets who has only just got the binary.

use crate::support::{App, Program, eventually};

#[test]
fn it_tells_its_version_and_completes_its_commands() {
    let app = App::stopped(&[("time_zone", "not even valid")]);
    assert_eq!(app.cli(&["--version"]).trim(), concat!("linkwren ", env!("CARGO_PKG_VERSION")));
    assert!(app.cli(&["--help"]).contains("linkwren demo"));
    for shell in ["bash", "zsh", "fish"] {
        assert!(app.cli(&["completions", shell]).contains("date-order"), "{shell}");
    }
}

#[test]
fn the_example_settings_are_all_of_them_and_each_is_accepted() {
    let (example, reference) =
        (include_str!("../../../deploy/linkwren.toml"), include_str!("../../../docs/configuration.md"));
    let lines: Vec<&str> =
        example.lines().map(|line| line.trim_start_matches('#')).filter(|line| !line.starts_with(' ')).collect();
    let table = reference.split("## Settings").nth(1).unwrap().split("##").next().unwrap();
    for name in
        table.lines().filter_map(|row| row.strip_prefix("| `")?.split(" |").next()).flat_map(|names| names.split(", "))
    {
        assert!(lines.iter().any(|line| line.starts_with(&format!("{} = ", name.trim_matches('`')))), "{name}");
    }
    // But for the alternatives to what the example has chosen.
    let chosen = lines.into_iter().filter(|line| !line.starts_with("tls_") && !line.starts_with("replica_url"));
    let app = App::stopped(&[("data_dir", "data")]);
    std::fs::write(app.path("linkwren.toml"), chosen.collect::<Vec<&str>>().join("\n")).unwrap();
    assert_eq!(app.cli(&["user", "list"]), "");
}

#[test]
fn the_demo_has_marked_samples_and_leaves_nothing_behind() {
    let mut app = App::stopped(&[]);
    std::fs::create_dir(app.path("tmp")).unwrap();
    app.environment.push(("TMPDIR", app.path("tmp").display().to_string()));
    let demo = Program::logged(app.command().arg("demo"), &app.path("log")).with_children();
    eventually("the demo starts", || app.log().contains("is listening"));
    let (log, browser) = (app.log(), app.browser());
    browser
        .sign_in("demo@example.com", log.split("demo@example.com with ").nth(1).unwrap().lines().next().unwrap())
        .expect(303);
    assert!(["This is a demo", "Spring poster (sample)"].iter().all(|text| browser.page("/").contains(text)));
    assert!(browser.page("/links/spring-poster").contains("social.example"));
    assert!(browser.page("/moderation").contains("parcel-notice"));
    assert_eq!([app.visit("spring-poster").status, app.visit("free-codec").status], [302, 410]);
    assert!(browser.page("/w/Marketing/").contains("Price list (sample)"));
    assert_eq!([app.visit_on("go.brand.localhost", "pricing").status, app.visit("pricing").status], [302, 404]);
    assert!(browser.page("/links/get-the-app/rules").contains("iOS in Sweden"));
    drop(demo);
    assert_eq!(std::fs::read_dir(app.path("tmp")).unwrap().count(), 0);
    assert_eq!(app.cli(&["user", "list"]), "");
}
