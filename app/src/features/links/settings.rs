use leptos::prelude::*;
use linkwren_domain::{
    accounts::Actor,
    links::{LinkView, Status},
    workspaces::Workspace,
};

use super::{
    access::Access,
    edits::{DeleteLink, MoveLink, SaveLink, SetDisabled},
    header::LinkHeader,
    health::HealthPanel,
    lock::LockPanel,
    parse::time_field,
};
use crate::{
    features::analytics::Sharing,
    ui::{Confirm, Field, Form, FormAction, Hidden, History, MoveTarget, Panel, has_move_targets, zone_name},
    web::{CurrentUser, Page, PageResult, Section, Segment},
};

pub async fn show(CurrentUser(services, actor): CurrentUser, Segment(code): Segment) -> PageResult {
    let detail = services.links.detail(&actor, &code).await?;
    let (link, sanction) = (detail.link, services.moderation.sanction(&actor, &code).await?);
    let share_url = if detail.editable { services.analytics.share_url(&actor, &code).await? } else { None };
    let owner = link.owner;
    Ok(Page::new(Section::Links, format!("Settings of {}", link.label()), move || {
        let editable = detail.editable && link.status != Status::Deleted;
        let made = (link.created_by.clone(), link.created_at);
        let owning = actor.within(Workspace { id: link.owner, name: link.workspace.clone(), suspension: None });
        let moving = has_move_targets(&owning).then(|| view! { <Moving link=link.clone() actor=owning /> });
        view! {
            <LinkHeader link=link.clone() sanction actor=actor.clone() tab="/settings" />
            <div class="columns">
                {editable.then(|| view! { <div class="stack"><Editors link=link.clone() actor /></div> })}
                <div class="stack">
                    {editable.then(|| view! { <HealthPanel link=link.clone() /><Sharing code=link.exact_name() url=share_url /> })}
                    {moving}
                    <Panel title="History"><History entries=detail.history made is_cut=detail.is_history_cut /></Panel>
                </div>
            </div>
        }
    })
    .of(owner))
}

#[component]
fn Editors(link: LinkView, actor: Actor) -> impl IntoView {
    let lock = view! { <LockPanel link=link.clone() actor /> };
    match link.state.locked {
        true => view! { {lock}<Details link /> }.into_any(),
        false => view! { <Details link=link.clone() /><Access link=link.clone() /><Stopping link />{lock} }.into_any(),
    }
}

#[component]
fn Details(link: LinkView) -> impl IntoView {
    let (action, code, is_open) = (FormAction::of::<SaveLink>(), link.exact_name(), !link.state.locked);
    let (long_url, title) = (link.long_url().unwrap_or_default(), link.title.clone().unwrap_or_default());
    let (tags, expires_at) = (link.tags.join(", "), time_field(link.state.expires_at));
    let expires = is_open && !expires_at.is_empty();
    let mut shown = vec![("was[title]", &title), ("was[tags]", &tags)];
    shown.extend([("was[long_url]", &long_url), ("was[expires_at]", &expires_at)].into_iter().filter(|_| is_open));
    let shown = shown
        .into_iter()
        .map(|(name, value)| view! { <Hidden name value=action.typed(name).unwrap_or(value.clone()) /> });
    let shown = shown.collect_view();
    view! {
        <Panel title="Details" lead="The short link and its QR code stay the same. A change holds from the next click.">
            <Form action class="stack" keeps=true>
                <Hidden name="code" value=code />
                {shown}
                {is_open.then(|| view! { <Field action name="long_url" label="Long URL" value=long_url required=true /> })}
                <Field action name="title" label="Title" value=title />
                <Field action name="tags" label="Tags, separated by commas" value=tags />
                {is_open.then(|| view! {
                    <Field action name="expires_at" kind="datetime-local" label=format!("Expires, in {}", zone_name())
                        value=expires_at hint="Left blank, it never does. You can move it at any time." />
                })}
                <div class="buttons">
                    <button class="button primary">"Save changes"</button>
                    {expires.then(|| view! { <button class="button" name="never" value="true" formnovalidate>"Save without expiry"</button> })}
                </div>
            </Form>
        </Panel>
    }
}

#[component]
fn Stopping(link: LinkView) -> impl IntoView {
    let (code, question, disabled) =
        (StoredValue::new(link.exact_name()), format!("Delete {}?", link.label()), link.state.disabled);
    let which = move || view! { <Hidden name="code" value=code.get_value() /> };
    view! {
        <Panel title="Stop this link" lead="Disabling can be undone. Deleting cannot.">
            <div class="buttons">
                <Form action={FormAction::of::<SetDisabled>()}>
                    {which()}
                    <button class="button" name="disabled" value=(!disabled).to_string()>
                        {if disabled { "Enable" } else { "Disable" }}</button>
                </Form>
                <Form action={FormAction::of::<DeleteLink>()}>
                    {which()}
                    <Confirm id="delete" label="Delete" question
                        consequence="It stops working for good, also where it is printed, and its destination is erased. The code is never used again, not even by you.">
                        <button class="button destroy">"Delete link"</button>
                    </Confirm>
                </Form>
            </div>
        </Panel>
    }
}

#[component]
fn Moving(link: LinkView, actor: Actor) -> impl IntoView {
    let action = FormAction::of::<MoveLink>();
    view! {
        <Panel title="Move" lead="It goes with its tags, history and figures. Its share link stops working.">
            <Form action class="inline">
                <Hidden name="code" value=link.exact_name() />
                <MoveTarget actor value=action.typed("to") />
                <button class="button">"Move link"</button>
            </Form>
        </Panel>
    }
}
