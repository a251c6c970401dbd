use leptos::prelude::*;
use linkwren_domain::moderation::Rule;

use super::parts::Heading;
use crate::{
    ui::{Ago, AskFirst, Empty, Field, Form, FormAction, Hidden, Panel, Search, SearchBar, Shortcuts},
    web::{CurrentUser, FormOutcome, Page, PageResult, Params, Problem, Section, current_user},
};

const SHOWN: usize = 200;

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(search): Params<Search>) -> PageResult {
    let mut rules = services.moderation.rules(&actor).await?;
    rules.retain(|rule| rule.pattern.to_lowercase().contains(&search.q.trim().to_lowercase()));
    let more = rules.len() > SHOWN;
    let (add, remove) = (FormAction::of::<AddRule>(), FormAction::of::<RemoveRule>());
    let lead = "A domain covers its subdomains; a URL covers all that start with it. The most specific rule wins, also over feeds.";
    Ok(Page::new(Section::Moderation, "Rules", move || {
        let list = if rules.is_empty() {
            view! { <Empty title="No rules here">"Block what feeds miss, and allow what they get wrong."</Empty> }
                .into_any()
        } else {
            view! { <ul class="rows">{rules.into_iter().take(SHOWN).map(|rule| row(remove, rule)).collect_view()}</ul> }
                .into_any()
        };
        view! {
            <Heading actor current="Rules" />
            <AskFirst action=add question="Block it?" />
            <AskFirst action=remove question="Remove the rule?" />
            <Shortcuts />
            <Panel title="New rule" lead>
                <Form action=add class="inline">
                    <Field action=add name="pattern" label="Domain or URL prefix" placeholder="bad.example" required=true />
                    <Field action=add name="reason" label="Reason" required=true />
                    <button class="button danger" name="allows" value="false">"Block"</button>
                    <button class="button" name="allows" value="true">"Allow"</button>
                </Form>
            </Panel>
            <section class="card" aria-label="Rules"><SearchBar label="Search the rules" value=search.q />{list}</section>
            {more.then(|| view! { <p class="hint">{format!("These are the newest {SHOWN}. Search to find the others.")}
                </p> })}
        }
    }))
}

fn row(remove: FormAction, rule: Rule) -> impl IntoView {
    let (label, pattern) = (format!("Remove the rule for {}", rule.pattern), rule.pattern.clone());
    view! {
        <li class="row">
            <span class="badge" data-severity=(!rule.allows).then_some("high")>
                {if rule.allows { "allow" } else { "block" }}</span>
            <div class="row-text">
                <strong class="clip">{pattern}</strong>
                <div class="row-line hint"><span class="clip">{format!("{}: {}", rule.by, rule.reason)}</span><Ago
                    at=rule.at /></div>
            </div>
            <Form action=remove><Hidden name="pattern" value=rule.pattern /><button class="button"
                aria-label=label>"Remove"</button></Form>
        </li>
    }
}

#[server(prefix = "/fn", endpoint = "add_rule")]
pub async fn add_rule(
    pattern: String,
    allows: bool,
    reason: String,
    #[server(default)] confirmed: bool,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    if !allows && !confirmed {
        return Ok(FormOutcome::Reveal(services.moderation.rule_impact(&actor, &pattern).await?));
    }
    services.moderation.add_rule(&actor, &pattern, allows, &reason).await?;
    Ok(FormOutcome::notice("Rule added."))
}

#[server(prefix = "/fn", endpoint = "remove_rule")]
pub async fn remove_rule(pattern: String, #[server(default)] confirmed: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    if !confirmed {
        return Ok(FormOutcome::Reveal(services.moderation.rule_impact(&actor, &pattern).await?));
    }
    services.moderation.remove_rule(&actor, &pattern, "The rule no longer applies").await?;
    Ok(FormOutcome::notice("Rule removed."))
}
