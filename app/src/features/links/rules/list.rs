//! The rules as ordered sentences.

use jiff::Timestamp;
use leptos::prelude::*;
use linkwren_domain::{
    Error,
    links::{LinkView, routing::Routing},
};

use super::{
    rule_form::RuleForm,
    saving::{Which, save},
};
use crate::{
    ui::{Form, FormAction, Hidden, Icon, IconKind, link_path, time_in_full},
    web::{FormOutcome, Problem},
};

fn why_unreachable(routing: &Routing, at: usize) -> Option<String> {
    let when = &routing.rules.get(at)?.when;
    match routing.shadowed_by(at) {
        Some(earlier) => Some(format!("rule {} takes all its visitors first", earlier + 1)),
        None if when.until.is_some_and(|until| until <= Timestamp::now()) => Some("its time is over".to_owned()),
        None => when.contradicts_itself().then(|| "no such device runs that system".to_owned()),
    }
}

#[component]
pub fn RuleList(link: LinkView, editable: bool, editing: Option<usize>) -> impl IntoView {
    let routing = link.state.routing();
    let rules = routing.rules.iter().enumerate().map(|(at, rule)| {
        let fault = why_unreachable(routing, at).map(|why| view! { <p class="fault">{format!("Never reached: {why}.")}</p> });
        let controls = (editable && editing.is_none()).then(|| view! { <Controls link=link.clone() at /> });
        let form = (editing == Some(at)).then(|| view! { <RuleForm link=link.clone() at=Some(at) /> });
        view! {
            <li class="rule">
                <span class="badge">{at + 1}</span>
                <div>
                    <p><strong>{rule.when.subject(time_in_full)}</strong>" goes to "<code>{rule.long_url.clone()}</code></p>
                    {fault}
                </div>
                {controls}
                {form}
            </li>
        }
    });
    let rest = if routing.rules.is_empty() { "Everyone" } else { "Everyone else" };
    let sides = (1..).zip(&routing.split).map(|(number, side): (usize, _)| {
        view! { <p>{format!("Side {number}: {} to ", routing.percent(side))}<code>{side.long_url.clone()}</code></p> }
    });
    let last = match routing.split.is_empty() {
        true => view! { <p><strong>{rest}</strong>" goes to "<code>{link.long_url()}</code></p> }.into_any(),
        false => view! { <p><strong>{rest}</strong>" is split:"</p>{sides.collect_view()} }.into_any(),
    };
    view! { <ol class="sentences">{rules.collect_view()}<li class="rule"><div>{last}</div></li></ol> }
}

#[component]
fn Controls(link: LinkView, at: usize) -> impl IntoView {
    let (number, is_last) = (at + 1, at + 1 == link.state.routing().rules.len());
    let edit = link_path(&link, &format!("/rules?edit={number}"));
    view! {
        <Form action={FormAction::of::<ArrangeRule>()} class="rule-controls">
            <Which link />
            <Hidden name="number" value=number />
            <button class="icon-button" name="what" value="up" disabled=at == 0 aria-label=format!("Move rule {number} up")><Icon kind=IconKind::Up /></button>
            <button class="icon-button" name="what" value="down" disabled=is_last aria-label=format!("Move rule {number} down")><Icon kind=IconKind::Down /></button>
            <a class="icon-button" href=edit aria-label=format!("Edit rule {number}")><Icon kind=IconKind::Pencil /></a>
            <button class="icon-button" name="what" value="remove" aria-label=format!("Remove rule {number}")><Icon kind=IconKind::Cross /></button>
        </Form>
    }
}

#[server(prefix = "/fn", endpoint = "arrange_rule")]
pub async fn arrange_rule(code: String, version: String, number: usize, what: String) -> Result<FormOutcome, Problem> {
    save(&code, Some(&version), |Routing { rules, .. }| {
        match what.as_str() {
            "up" if (2..=rules.len()).contains(&number) => rules.swap(number - 2, number - 1),
            "down" if (1..rules.len()).contains(&number) => rules.swap(number - 1, number),
            "remove" if (1..=rules.len()).contains(&number) => drop(rules.remove(number - 1)),
            _ => return Err(Error::invalid("what", "That cannot be done to this rule.")),
        }
        Ok(if what == "remove" { format!("Removed rule {number}.") } else { format!("Moved rule {number} {what}.") })
    })
    .await
}
