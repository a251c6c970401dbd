use leptos::prelude::*;
use linkwren_domain::{ids::DecisionId, moderation::Rule};
use linkwren_services::{
    access::{Action, Resource, can},
    moderation::RuleKind,
};

use super::{parts::Heading, undo::undoable};
use crate::{
    ui::{Ago, AskFirst, Empty, Field, Form, FormAction, Hidden, Panel, Search, SearchBar, href},
    web::{CurrentUser, FormOutcome, Page, PageResult, Params, Problem, Section, current_user},
};

const SHOWN: usize = 200;

pub async fn show(CurrentUser(services, actor): CurrentUser, Params(search): Params<Search>) -> PageResult {
    let mut rules = services.moderation.rules(&actor).await?;
    rules.retain(|rule| rule.pattern.to_lowercase().contains(&search.q.trim().to_lowercase()));
    let (is_allow_list_only, is_admin) =
        (services.moderation.is_allow_list_only(&actor).await?, can(&actor, Action::ManageSystem, Resource::Site));
    let more = rules.len() > SHOWN;
    let (add, remove) = (FormAction::asking::<AddRule>(), FormAction::of::<RemoveRule>());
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
            {match add.typed("allows").as_deref() {
                Some("true") => view! {
                    <AskFirst action=add question="Release them too?">
                        <input type="hidden" name="confirmed" value="true" />
                        <button class="button" name="release" value="true">"Allow and release"</button>
                        <button class="button" autofocus>"Allow new links only"</button>
                    </AskFirst>
                }.into_any(),
                _ => view! { <AskFirst action=add question="Block it?" /> }.into_any(),
            }}
            <AskFirst action=remove question="Remove the rule?" />
            <Panel title="New rule" lead>
                <Form action=add class="inline">
                    <Field action=add name="pattern" label="Domain or URL prefix" placeholder="bad.example" required=true />
                    <Field action=add name="reason" label="Reason" required=true />
                    <button class="button danger" name="allows" value="false">"Block"</button>
                    <button class="button" name="allows" value="true">"Allow"</button>
                </Form>
                <p class="hint">"Owners read a block's reason, on their stopped links and when a new one is refused."</p>
            </Panel>
            <section class="card" aria-label="Rules"><SearchBar label="Search the rules" value=search.q />{list}</section>
            {more.then(|| view! { <p class="hint">{format!("These are the newest {SHOWN}. Search to find the others.")}
                </p> })}
            {(is_admin || is_allow_list_only).then(|| view! { <AllowListOnly is_on=is_allow_list_only is_admin /> })}
        }
    }))
}

#[component]
fn AllowListOnly(is_on: bool, is_admin: bool) -> impl IntoView {
    let (lead, label) = match is_on {
        true => (
            "On: a new destination is refused unless an allow rule covers it. Links that exist are left alone.",
            "Switch off",
        ),
        false => (
            "Off. For an organisation that links to its own sites alone: refuses any new destination that has no allow rule.",
            "Switch on",
        ),
    };
    view! {
        <Panel title="Only our destinations" lead>
            {is_admin.then(|| view! {
                <Form action={FormAction::of::<SetAllowListOnly>()}>
                    <button class="button" name="on" value=(!is_on).to_string()>{label}</button>
                </Form>
            })}
        </Panel>
    }
}

fn row(remove: FormAction, rule: Rule) -> impl IntoView {
    let (label, pattern) = (format!("Remove the rule for {}", rule.pattern), rule.pattern.clone());
    let links = href("/moderation/links", [("q", rule.pattern.as_str())]);
    view! {
        <li class="row">
            <span class="badge" data-severity=(!rule.allows).then_some("high")>
                {if rule.allows { "allow" } else { "block" }}</span>
            <div class="row-text">
                <a class="clip strong" href=links>{pattern}</a>
                <div class="row-line hint"><span class="clip">{format!("{}: {}", rule.by, rule.reason)}</span><Ago
                    at=rule.at /></div>
            </div>
            <Form action=remove><Hidden name="pattern" value=rule.pattern /><Hidden name="rule" value=rule.decision /><button class="button"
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
    #[server(default)] release: bool,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    if !confirmed && let Some(impact) = services.moderation.impact_of_adding_rule(&actor, &pattern, allows).await? {
        return Ok(FormOutcome::Reveal(impact));
    }
    let kind = match (allows, release) {
        (false, _) => RuleKind::Block,
        (true, false) => RuleKind::Allow,
        (true, true) => RuleKind::AllowAndRelease,
    };
    Ok(undoable(None, services.moderation.add_rule(&actor, &pattern, kind, &reason).await?))
}

#[server(prefix = "/fn", endpoint = "remove_rule")]
pub async fn remove_rule(
    pattern: String,
    rule: Option<DecisionId>,
    #[server(default)] confirmed: bool,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    if !confirmed {
        return Ok(FormOutcome::Reveal(services.moderation.impact_of_removing_rule(&actor, &pattern).await?));
    }
    Ok(undoable(None, services.moderation.remove_rule(&actor, &pattern, rule, "The rule no longer applies").await?))
}

#[server(prefix = "/fn", endpoint = "set_allow_list_only")]
pub async fn set_allow_list_only(on: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.moderation.set_allow_list_only(&actor, on).await?;
    Ok(FormOutcome::notice(if on {
        "A new destination now needs an allow rule."
    } else {
        "A new destination needs no allow rule."
    }))
}
