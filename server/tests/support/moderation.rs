use serde_json::json;

use super::{App, Browser, Reply};

pub const QUEUE: &str = "/v1/moderation/queue";

pub fn report(app: &App, link: &str, category: &str, from: &str) -> Reply {
    let body = json!({"link": link, "category": category, "details": "<x-evil>"}).to_string();
    app.anonymous().send("POST", "/v1/reports", &[("x-forwarded-for", from)], Some(body.into()))
}

/// The case of a link, as it is now.
pub fn seen(app: &App, code: &str) -> String {
    let link = app.number(&format!("SELECT id FROM whole_links WHERE code = '{code}'"));
    format!(
        "{} link:{link}",
        app.number(&format!("SELECT COALESCE(MAX(revision), 0) FROM cases WHERE link_id = {link}"))
    )
}

pub fn decide(browser: &Browser, cases: &[String], decision: &str) -> Reply {
    let names: Vec<String> = (0..cases.len()).map(|n| format!("cases[{n}]")).collect();
    let cases = names.iter().zip(cases).map(|(name, case)| (name.as_str(), case.as_str()));
    browser.call(
        "decide",
        &cases
            .chain([("decision", decision), ("reason", "against the rules"), ("confirmed", "true")])
            .collect::<Vec<_>>(),
    )
}
