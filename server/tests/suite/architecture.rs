//! Holds the crates to the rules of docs/architecture.md.

/// A folder, the crates of ours that it may use, and outside ones that it may not.
const RULES: [(&str, &str, &str); 8] = [
    ("crates/domain", "", "tokio sqlx reqwest axum leptos"),
    ("crates/formats", "domain", "tokio sqlx reqwest axum leptos"),
    ("crates/store", "domain", "reqwest axum leptos"),
    ("crates/clicks", "domain store", "sqlx axum leptos"),
    ("crates/redirect", "domain store clicks", "sqlx axum leptos tower-sessions"),
    ("crates/services", "domain formats store clicks", "sqlx axum leptos tower-sessions"),
    ("app", "domain services", "sqlx"),
    ("server", "domain store clicks redirect services app", ""),
];

fn dependencies(folder: &str) -> toml::Table {
    let manifest = std::fs::read_to_string(format!("{}/../{folder}/Cargo.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
    manifest.parse::<toml::Table>().unwrap()["dependencies"].as_table().unwrap().clone()
}

#[test]
fn each_crate_uses_only_what_lies_below_it() {
    let crates = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../crates")).unwrap().count();
    assert_eq!(crates + 2, RULES.len(), "a new crate needs a rule");
    for (folder, ours, barred) in RULES {
        for name in dependencies(folder).keys() {
            let allowed = match name.strip_prefix("linkwren-") {
                Some(name) => ours.split(' ').any(|below| below == name),
                None => barred.split(' ').all(|barred| barred != name),
            };
            assert!(allowed, "{folder} may not use {name}");
        }
    }
}

#[test]
fn the_browser_knows_no_services_and_only_the_benchmark_has_sql_of_its_own() {
    for (folder, name) in [("app", "linkwren-services"), ("app", "tokio"), ("server", "sqlx")] {
        assert_eq!(dependencies(folder)[name].get("optional"), Some(&true.into()), "{name} in {folder}");
    }
}
