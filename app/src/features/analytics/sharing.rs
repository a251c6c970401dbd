//! The panel in which an owner shares a link's figures.

use leptos::prelude::*;

use crate::{
    ui::{CopyButton, Form, FormAction, Hidden, Panel},
    web::{FormOutcome, Problem, current_user},
};

#[component]
pub fn Sharing(code: String, url: Option<String>) -> impl IntoView {
    let shared = url.is_some();
    view! {
        <Panel title="Share the figures"
            lead="Anyone with the share link can read this link's title and analytics, and nothing else.">
            {url.map(|url| view! {
                <div class="sample"><pre>{url.clone()}</pre><CopyButton text=url what="the share link".to_owned()
                    prominent=false /></div>
            })}
            <Form action={FormAction::of::<SetShared>()}>
                <Hidden name="code" value=code />
                <button class="button" name="shared" value=(!shared).to_string()>
                    {if shared { "Revoke the share link" } else { "Make a share link" }}
                </button>
            </Form>
        </Panel>
    }
}

#[server(prefix = "/fn", endpoint = "set_shared")]
pub async fn set_shared(code: String, shared: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.analytics.set_shared(&actor, &code, shared).await?;
    Ok(FormOutcome::notice(if shared { "The share link is ready." } else { "The share link no longer works." }))
}
