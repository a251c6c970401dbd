//! A link's Rules page: who goes where, and a tester beside it.

mod list;
mod rule_form;
mod saving;
mod split;
mod tester;

use leptos::prelude::*;
use linkwren_services::access::{Action, Resource, can};
use serde::Deserialize;

use self::{
    list::RuleList,
    rule_form::{Presets, RuleForm},
    split::{Forwarding, Split},
    tester::{Tester, Trial},
};
use super::{header::LinkHeader, lock::LockPanel};
use crate::{
    ui::{Empty, Panel},
    web::{CurrentUser, Page, PageResult, Params, Section, Segment},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Editing {
    /// The rule whose form is open, counted from 1.
    edit: usize,
}

pub async fn show(
    CurrentUser(services, actor): CurrentUser,
    Segment(code): Segment,
    Params(Editing { edit }): Params<Editing>,
    Params(trial): Params<Trial>,
) -> PageResult {
    let (link, sanction) =
        (services.links.get(&actor, &code).await?, services.moderation.sanction(&actor, &code).await?);
    let (owner, zone) = (link.owner, services.config.zone_of(&actor));
    let editable = can(&actor, Action::EditLink, Resource::Link(&link)) && !link.state.locked;
    Ok(Page::new(Section::Links, format!("Rules of {}", link.label()), move || {
        let header = view! { <LinkHeader link=link.clone() sanction actor=actor.clone() tab="/rules" /> };
        if link.state.deleted {
            let empty = view! { <Empty title="No rules">"They were erased with the link."</Empty> };
            return view! { {header}<section class="card">{empty}</section> }.into_any();
        }
        let editing = edit.checked_sub(1).filter(|at| editable && *at < link.state.routing().rules.len());
        let adding = (editable && editing.is_none())
            .then(|| view! { <Presets link=link.clone() /><RuleForm link=link.clone() at=None /> });
        let list = view! { <RuleList link=link.clone() editable editing /> };
        view! {
            {header}
            <div class="columns wide-first">
                <div class="stack">
                    {link.state.locked.then(|| view! { <LockPanel link=link.clone() actor /> })}
                    <Panel title="Who goes where" lead="The first rule that fits a visitor decides.">
                        {list}
                        {adding}
                    </Panel>
                    {editable.then(|| view! { <Split link=link.clone() /> })}
                    <Forwarding link=link.clone() editable />
                </div>
                <div class="stack"><Tester link=link.clone() trial zone editing /></div>
            </div>
        }
        .into_any()
    })
    .of(owner))
}
