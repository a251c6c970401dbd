//! The words that aliases may not use, and who may use them all the same.

use leptos::prelude::*;
use linkwren_domain::moderation::WordKind;

use super::parts::Heading;
use crate::{
    ui::{Field, Form, FormAction, Hidden, Panel, Select},
    web::{CurrentUser, FormOutcome, Page, PageResult, Problem, Section, current_user},
};

fn label(kind: WordKind) -> &'static str {
    match kind {
        WordKind::Reserved => "Reserved: as the whole alias",
        WordKind::Brand => "Brand: alone, disguised, or with a word like login",
        WordKind::Profanity => "Profanity: as a word of the alias",
        WordKind::Fragment => "Profanity: even inside another word",
    }
}

pub async fn show(CurrentUser(services, actor): CurrentUser) -> PageResult {
    let lists = services.moderation.alias_lists(&actor).await?;
    let (list, grant) = (FormAction::of::<ListWord>(), FormAction::of::<GrantName>());
    Ok(Page::new(Section::Moderation, "Aliases", move || {
        let options = WordKind::ALL.iter().map(|kind| (kind.to_string(), label(*kind).to_owned())).collect();
        let groups = WordKind::ALL.iter().map(|kind| {
            let words = lists.words.iter().filter(|(_, listed)| listed == kind).map(|(word, _)| {
                view! { <button class="badge" name="word" value=word.clone() aria-label=format!("Remove {word}")>
                {format!("{word} ×")}</button> }
            });
            let words = words.collect_view();
            view! {
                <details class="fold" open=matches!(kind, WordKind::Reserved | WordKind::Brand)>
                    <summary>{label(*kind)}</summary>
                    <Form action={FormAction::of::<UnlistWord>()} class="words">{words}</Form>
                </details>
            }
        });
        let grants = lists.grants.into_iter().map(|(name, email)| {
            view! {
                <li class="row">
                    <div class="row-text"><strong class="clip">{name.clone()}</strong><span class="hint clip">
                        {email.clone()}</span></div>
                    <Form action=grant>
                        <Hidden name="name" value=name />
                        <Hidden name="email" value=email />
                        <button class="button" name="granted" value="false">"Withdraw"</button>
                    </Form>
                </li>
            }
        });
        let (groups, grants) = (groups.collect_view(), grants.collect_view());
        view! {
            <Heading actor current="Aliases" />
            <Panel title="Listed words"
                lead="Lookalike digits are seen through. Aliases that exist already are not affected.">
                <Form action=list class="inline">
                    <Field action=list name="word" label="Word" required=true />
                    <Select name="kind" label="Kind" options value=list.typed("kind").unwrap_or_default() />
                    <button class="button">"List word"</button>
                </Form>
                {groups}
            </Panel>
            <Panel title="Grants" lead="Lets its rightful owner use a listed word in any alias, or claim one whole alias.">
                <Form action=grant class="inline">
                    <Field action=grant name="name" label="Word or alias" required=true />
                    <Field action=grant name="email" label="Account's email" kind="email" required=true />
                    <button class="button" name="granted" value="true">"Grant"</button>
                </Form>
                <ul class="rows inset">{grants}</ul>
            </Panel>
        }
    }))
}

#[server(prefix = "/fn", endpoint = "list_word")]
pub async fn list_word(word: String, kind: WordKind) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.moderation.set_alias_word(&actor, &word, Some(kind)).await?;
    Ok(FormOutcome::notice("Word listed."))
}

#[server(prefix = "/fn", endpoint = "unlist_word")]
pub async fn unlist_word(word: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.moderation.set_alias_word(&actor, &word, None).await?;
    Ok(FormOutcome::notice(format!("“{word}” is off the list.")))
}

#[server(prefix = "/fn", endpoint = "grant_name")]
pub async fn grant_name(name: String, email: String, granted: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.moderation.set_alias_grant(&actor, &name, &email, granted).await?;
    Ok(FormOutcome::notice(if granted { "Name granted." } else { "Grant withdrawn." }))
}
