use leptos::prelude::*;
use linkwren_domain::{
    Error,
    moderation::{Category, Decision, WordKind},
    text::count,
};
use linkwren_services::{NewReport, Seen};

use crate::{
    components::href,
    islands::Problem,
    web::{Done, caller, visit},
};

/// So that one key can decide a plain case.
fn stock_reason(decision: Decision) -> &'static str {
    match decision {
        Decision::Dismiss => "Reviewed, and no change is needed",
        Decision::Warn => "The destination may be unsafe",
        Decision::TakeDown => "The destination breaks the rules of this service",
        Decision::Reinstate => "Reviewed, and found to be harmless",
        Decision::BlockDomain => "The domain is used for abuse",
        Decision::Suspend => "The account is used for abuse",
    }
}

fn outcome(decision: Decision) -> &'static str {
    match decision {
        Decision::Dismiss => "Dismissed",
        Decision::Warn => "Put behind a warning",
        Decision::TakeDown => "Taken down",
        Decision::Reinstate => "Reinstated",
        Decision::BlockDomain => "Domain blocked",
        Decision::Suspend => "Account suspended",
    }
}

/// Each of `cases` is a revision, a space and a subject. `next` is the page to go on to, where `title` names what was decided.
#[server(prefix = "/fn", endpoint = "decide")]
pub async fn decide(
    #[server(default)] cases: Vec<String>,
    decision: Decision,
    #[server(default)] reason: String,
    #[server(default)] confirmed: bool,
    #[server(default)] next: String,
    #[server(default)] title: String,
) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    let seen = |case: &String| {
        let (revision, subject) = case.split_once(' ').unwrap_or_default();
        Ok(Seen { subject: subject.parse()?, revision: Some(revision.parse().unwrap_or(-1)) })
    };
    let cases = cases.iter().map(seen).collect::<Result<Vec<Seen>, Error>>()?;
    if !confirmed && let Some(impact) = services.impact(&actor, &cases, decision).await? {
        return Ok(Done::Reveal(impact));
    }
    services
        .decide(&actor, &cases, decision, if reason.trim().is_empty() { stock_reason(decision) } else { &reason })
        .await?;
    let what = if title.is_empty() { count(cases.len() as u64, "case") } else { format!("{title:.80}") };
    let notice = format!("{}: {what}.", outcome(decision));
    Ok(if next.is_empty() { Done::saying(notice) } else { Done::go_saying(super::access::local_path(&next), notice) })
}

#[server(prefix = "/fn", endpoint = "add_rule")]
pub async fn add_rule(
    pattern: String,
    allows: bool,
    reason: String,
    #[server(default)] confirmed: bool,
) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    if !allows && !confirmed {
        return Ok(Done::Reveal(services.rule_impact(&actor, &pattern).await?));
    }
    services.add_rule(&actor, &pattern, allows, &reason).await?;
    Ok(Done::saying("Rule added."))
}

#[server(prefix = "/fn", endpoint = "remove_rule")]
pub async fn remove_rule(pattern: String, #[server(default)] confirmed: bool) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    if !confirmed {
        return Ok(Done::Reveal(services.rule_impact(&actor, &pattern).await?));
    }
    services.remove_rule(&actor, &pattern, "The rule no longer applies").await?;
    Ok(Done::saying("Rule removed."))
}

#[server(prefix = "/fn", endpoint = "list_word")]
pub async fn list_word(word: String, kind: WordKind) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.set_alias_word(&actor, &word, Some(kind)).await?;
    Ok(Done::saying("Word listed."))
}

#[server(prefix = "/fn", endpoint = "unlist_word")]
pub async fn unlist_word(word: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.set_alias_word(&actor, &word, None).await?;
    Ok(Done::saying(format!("“{word}” is off the list.")))
}

#[server(prefix = "/fn", endpoint = "grant_name")]
pub async fn grant_name(name: String, email: String, granted: bool) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.set_alias_grant(&actor, &name, &email, granted).await?;
    Ok(Done::saying(if granted { "Name granted." } else { "Grant withdrawn." }))
}

#[server(prefix = "/fn", endpoint = "appeal")]
pub async fn appeal(code: String, #[server(default)] details: String) -> Result<Done, Problem> {
    let (services, actor) = caller()?;
    services.appeal(&actor, &code, &details).await?;
    Ok(Done::saying("Appeal sent."))
}

#[server(prefix = "/fn", endpoint = "report_link")]
pub async fn report_link(
    link: String,
    category: Category,
    #[server(default)] details: String,
) -> Result<Done, Problem> {
    let visit = visit()?;
    visit.services.report(NewReport { link, category, details: Some(details) }, visit.client).await?;
    Ok(Done::go(href("/report", [("sent", "true")])))
}
