use leptos::prelude::*;
use linkwren_domain::links::{LinkInput, LinkView, Status, destination::with_scheme};

use super::{
    header::LinkHeader,
    parse::{parse_expiry, split_tags},
};
use crate::{
    features::analytics::Sharing,
    ui::{Confirm, Field, Form, FormAction, Hidden, History, Panel, local_time, zone_name},
    web::{CurrentUser, FormOutcome, Page, PageResult, Problem, Section, Segment, current_user},
};

pub async fn show(CurrentUser(services, actor): CurrentUser, Segment(code): Segment) -> PageResult {
    let detail = services.links.detail(&actor, &code).await?;
    let (link, sanction) = (detail.link, services.moderation.sanction(&actor, &code).await?);
    let share_url = if detail.editable { services.analytics.share_url(&actor, &code).await? } else { None };
    Ok(Page::new(Section::Links, format!("Settings of {}", link.code), move || {
        let editable = detail.editable && link.status != Status::Deleted;
        let created_at = link.created_at;
        view! {
            <LinkHeader link=link.clone() sanction actor tab="/settings" />
            <div class="columns">
                {editable.then(|| view! { <div class="stack"><Editors link=link.clone() /></div> })}
                <div class="stack">
                    {editable.then(|| view! { <Sharing code=link.code.clone() url=share_url /> })}

                    <Panel title="History"><History entries=detail.history created_at /></Panel>
                </div>
            </div>
        }
    }))
}

#[component]
fn Editors(link: LinkView) -> impl IntoView {
    let code = StoredValue::new(link.code.clone());
    let which = move || view! { <Hidden name="code" value=code.get_value() /> };
    let (destination, describe, expiry) =
        (FormAction::of::<ChangeDestination>(), FormAction::of::<DescribeLink>(), FormAction::of::<ChangeExpiry>());
    let expires_at = link.state.expires_at.map(|at| local_time(at, "%Y-%m-%dT%H:%M")).unwrap_or_default();
    let (long_url, title) = (link.long_url().unwrap_or_default(), link.title.clone().unwrap_or_default());
    let (tags, expires, disabled) = (link.tags.join(", "), link.state.expires_at.is_some(), link.state.disabled);
    view! {
        <Panel title="Destination"
            lead="The short link and its QR code stay the same. The change holds from the next click.">
            <Form action=destination class="inline">
                {which()}
                <Field action=destination name="long_url" label="Long URL" value=long_url
                    required=true />
                <button class="button">"Change destination"</button>
            </Form>
        </Panel>
        <Panel title="Title and tags">
            <Form action=describe class="stack">
                {which()}
                <Field action=describe name="title" label="Title" value=title />
                <Field action=describe name="tags" label="Tags, separated by commas" value=tags />
                <div><button class="button">"Save title and tags"</button></div>
            </Form>
        </Panel>
        <Panel title="Expiry" lead="After this, visitors are told that the link has expired. You can move it at any time.">
            <Form action=expiry class="inline">
                {which()}
                <Field action=expiry name="expires_at" kind="datetime-local"
                    label=format!("Date and time, in {}", zone_name()) value=expires_at required=true />
                <button class="button">"Set expiry"</button>
                {expires.then(|| view! { <button class="button" name="never"
                    value="true" formnovalidate>"Remove expiry"</button> })}
            </Form>
        </Panel>
        <Panel title="Stop this link" lead="Disabling can be undone. Deleting cannot.">
            <div class="buttons">
                <Form action={FormAction::of::<SetDisabled>()}>
                    {which()}
                    <button class="button" name="disabled" value=(!disabled).to_string()>
                        {if disabled { "Enable" } else { "Disable" }}</button>
                </Form>
                <Form action={FormAction::of::<DeleteLink>()}>
                    {which()}
                    <Confirm id="delete" label="Delete" question=format!("Delete {}?", code.get_value())
                        consequence="It stops working for good, also where it is printed, and its destination is erased. The code is never used again, not even by you.">
                        <button class="button destroy">"Delete link"</button>
                    </Confirm>
                </Form>
            </div>
        </Panel>
    }
}

#[server(prefix = "/fn", endpoint = "describe_link")]
pub async fn describe_link(
    code: String,
    #[server(default)] title: String,
    #[server(default)] tags: String,
) -> Result<FormOutcome, Problem> {
    let input = LinkInput { title: Some(title), tags: Some(split_tags(&tags)), ..LinkInput::default() };
    update(&code, input, "Title and tags saved.").await
}

#[server(prefix = "/fn", endpoint = "change_destination")]
pub async fn change_destination(code: String, #[server(default)] long_url: String) -> Result<FormOutcome, Problem> {
    let input = LinkInput { long_url: Some(with_scheme(&long_url).into_owned()), ..LinkInput::default() };
    update(&code, input, "Destination changed. The next visitor goes there.").await
}

#[server(prefix = "/fn", endpoint = "change_expiry")]
pub async fn change_expiry(
    code: String,
    #[server(default)] expires_at: String,
    #[server(default)] never: bool,
) -> Result<FormOutcome, Problem> {
    let (services, _) = current_user()?;
    let expiry = (!never).then(|| parse_expiry(&expires_at, &services.config.time_zone)).transpose()?;
    let input = LinkInput { expires_at: Some(expiry), ..LinkInput::default() };
    update(&code, input, if never { "The link no longer expires." } else { "Expiry saved." }).await
}

#[server(prefix = "/fn", endpoint = "set_disabled")]
pub async fn set_disabled(code: String, disabled: bool) -> Result<FormOutcome, Problem> {
    let input = LinkInput { disabled: Some(disabled), ..LinkInput::default() };
    update(&code, input, if disabled { "Link disabled." } else { "Link enabled." }).await
}

async fn update(code: &str, input: LinkInput, notice: &str) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.links.update(&actor, code, input).await?;
    Ok(FormOutcome::notice(notice))
}

#[server(prefix = "/fn", endpoint = "delete_link")]
pub async fn delete_link(code: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.links.delete(&actor, &code).await?;
    Ok(FormOutcome::redirect_with_notice("/", "Link deleted."))
}
