use leptos::prelude::*;
use linkwren_domain::{link::Status, views::LinkView};

use super::{LinkHeader, history::History};
use crate::{
    actions::links::{ChangeDestination, ChangeExpiry, DeleteLink, DescribeLink, SetDisabled, SetShared},
    components::{Action, Confirm, Field, Form, Hidden, Panel, local_time, zone_name},
    islands::CopyButton,
    pages::Page,
    web::{Member, Screen, Section, Segment},
};

pub async fn show(Member(services, actor): Member, Segment(code): Segment) -> Page {
    let detail = services.link_detail(&actor, &code).await?;
    let (link, sanction) = (detail.link, services.sanction(&actor, &code).await?);
    let share_url = if detail.editable { services.share_url(&actor, &code).await? } else { None };
    Ok(Screen::new(Section::Links, format!("Settings of {}", link.code), move || {
        let editable = detail.editable && link.status != Status::Deleted;
        let created_at = link.created_at;
        view! {
            <LinkHeader link=link.clone() sanction role=actor.role tab="/settings" />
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
fn Sharing(code: String, url: Option<String>) -> impl IntoView {
    let shared = url.is_some();
    view! {
        <Panel title="Share the figures"
            lead="Anyone with the share link can read this link's title and analytics, and nothing else.">
            {url.map(|url| view! {
                <div class="sample"><pre>{url.clone()}</pre><CopyButton text=url what="the share link".to_owned()
                    prominent=false /></div>
            })}
            <Form action={Action::of::<SetShared>()}>
                <Hidden name="code" value=code />
                <button class="button" name="shared" value=(!shared).to_string()>
                    {if shared { "Revoke the share link" } else { "Make a share link" }}
                </button>
            </Form>
        </Panel>
    }
}

#[component]
fn Editors(link: LinkView) -> impl IntoView {
    let code = StoredValue::new(link.code);
    let which = move || view! { <Hidden name="code" value=code.get_value() /> };
    let (destination, describe, expiry) =
        (Action::of::<ChangeDestination>(), Action::of::<DescribeLink>(), Action::of::<ChangeExpiry>());
    let expires_at = link.expires_at.map(|at| local_time(at, "%Y-%m-%dT%H:%M")).unwrap_or_default();
    view! {
        <Panel title="Destination"
            lead="The short link and its QR code stay the same. The change holds from the next click.">
            <Form action=destination class="inline">
                {which()}
                <Field action=destination name="long_url" label="Long URL" value=link.long_url.unwrap_or_default()
                    required=true />
                <button class="button">"Change destination"</button>
            </Form>
        </Panel>
        <Panel title="Title and tags">
            <Form action=describe class="stack">
                {which()}
                <Field action=describe name="title" label="Title" value=link.title.unwrap_or_default() />
                <Field action=describe name="tags" label="Tags, separated by commas" value=link.tags.join(", ") />
                <div><button class="button">"Save title and tags"</button></div>
            </Form>
        </Panel>
        <Panel title="Expiry" lead="After this, visitors are told that the link has expired. You can move it at any time.">
            <Form action=expiry class="inline">
                {which()}
                <Field action=expiry name="expires_at" kind="datetime-local"
                    label=format!("Date and time, in {}", zone_name()) value=expires_at required=true />
                <button class="button">"Set expiry"</button>
                {link.expires_at.map(|_| view! { <button class="button" name="never"
                    value="true" formnovalidate>"Remove expiry"</button> })}
            </Form>
        </Panel>
        <Panel title="Stop this link" lead="Disabling can be undone. Deleting cannot.">
            <div class="buttons">
                <Form action={Action::of::<SetDisabled>()}>
                    {which()}
                    <button class="button" name="disabled" value=(!link.disabled).to_string()>
                        {if link.disabled { "Enable" } else { "Disable" }}</button>
                </Form>
                <Form action={Action::of::<DeleteLink>()}>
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
