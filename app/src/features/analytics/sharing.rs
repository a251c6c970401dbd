//! The panels in which figures are shared.

use leptos::prelude::*;

use crate::{
    ui::{CopyButton, Form, FormAction, Hidden, Panel},
    web::{FormOutcome, Problem, current_user},
};

/// `subject` is the name and value of the field that says what is shared.
#[component]
fn SharePanel(
    action: FormAction,
    lead: &'static str,
    subject: (&'static str, String),
    url: Option<String>,
) -> impl IntoView {
    let (shared, (name, value)) = (url.is_some(), subject);
    view! {
        <Panel title="Share the figures" lead>
            {url.map(|url| view! {
                <div class="sample"><pre>{url.clone()}</pre><CopyButton text=url what="the share link".to_owned()
                    prominent=false /></div>
            })}
            <Form action>
                <Hidden name value />
                <button class="button" name="shared" value=(!shared).to_string()>
                    {if shared { "Revoke the share link" } else { "Make a share link" }}
                </button>
            </Form>
        </Panel>
    }
}

#[component]
pub fn Sharing(code: String, url: Option<String>) -> impl IntoView {
    let lead = "Anyone with the share link can read this link's title and analytics, and nothing else.";
    view! { <SharePanel action={FormAction::of::<SetShared>()} lead subject=("code", code) url /> }
}

#[component]
pub fn CampaignSharing(tag: String, url: Option<String>) -> impl IntoView {
    let lead = "Anyone with the share link sees the figures, short links and titles of all links that have this tag, now \
        or later. It stops working if its maker can no longer edit them.";
    view! { <div class="unprinted"><SharePanel action={FormAction::of::<SetCampaignShared>()} lead subject=("tag", tag) url /></div> }
}

fn outcome(shared: bool) -> FormOutcome {
    FormOutcome::notice(if shared { "The share link is ready." } else { "The share link no longer works." })
}

#[server(prefix = "/fn", endpoint = "set_shared")]
pub async fn set_shared(code: String, shared: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.analytics.set_shared(&actor, &code, shared).await?;
    Ok(outcome(shared))
}

#[server(prefix = "/fn", endpoint = "set_campaign_shared")]
pub async fn set_campaign_shared(tag: String, shared: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    match shared {
        true => drop(services.analytics.share_campaign(&actor, &tag).await?),
        false => services.analytics.unshare_campaign(&actor, &tag).await?,
    }
    Ok(outcome(shared))
}
