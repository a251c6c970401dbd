use leptos::prelude::*;
use linkwren_domain::{accounts::ApiKey, ids::ApiKeyId, urls::encode_path};

use crate::{
    ui::{Ago, Confirm, Empty, Field, ForgetPost, Form, FormAction, Hidden, Icon, IconKind, Panel, Revealed},
    web::{CurrentUser, FormOutcome, Page, PageResult, Problem, Section, current_user},
};

pub async fn show(CurrentUser(services, actor): CurrentUser) -> PageResult {
    let keys = services.accounts.api_keys(&actor).await?;
    let action = FormAction::of::<CreateKey>();
    let endpoint = services.config.urls.api_url("/yourls-api.php");
    Ok(Page::new(Section::Keys, "API keys", move || {
        let list = if keys.is_empty() {
            view! { <Empty title="No keys yet">"Make one above, then see the "<a href="/docs">"API docs"</a>"."
            </Empty> }
            .into_any()
        } else {
            view! { <ul class="rows">{keys.into_iter().map(|key| view! { <KeyRow key /> }).collect_view()}</ul> }
                .into_any()
        };
        view! {
            <header class="heading"><h1>"API keys"</h1></header>
            <Revealed action what="New API key" advice="Copy it now. It will not be shown again." />
            <ShareX endpoint=endpoint.clone() />
            <Panel title="New key" lead="A key can do all that you can do with links. Give each program its own.">
                <Form action class="inline">
                    <Field action name="name" label="Name" placeholder="Newsletter tool" required=true />
                    <button class="button primary">"Create key"</button>
                </Form>
            </Panel>
            <section class="card" aria-label="Your keys">{list}</section>
            <Panel title="ShareX and YOURLS tools">
                <p class="wrap">"WordPress plugins, phone apps and whatever else speaks to YOURLS work here. Give them the address "
                    <code>{endpoint}</code>" and a key as the signature."</p>
                <Form action={FormAction::of::<ConfigureSharex>()}><button class="button">"Make a ShareX configuration"</button></Form>
            </Panel>
        }
    }))
}

/// The configuration that was just asked for. It holds a key, so it is in this one response and stored nowhere.
#[component]
fn ShareX(endpoint: String) -> impl IntoView {
    let key = FormAction::of::<ConfigureSharex>().posted()?.outcome.ok()?;
    let configuration = serde_json::json!({
        "Version": "14.0.0",
        "Name": "Linkwren",
        "DestinationType": "URLShortener",
        "RequestMethod": "POST",
        "RequestURL": endpoint,
        "Body": "MultipartFormData",
        "Arguments": {"signature": key, "action": "shorturl", "format": "json", "url": "{input}"},
        "URL": "{json:shorturl}",
        "ErrorMessage": "{json:message}",
    });
    let file = format!("data:application/json,{}", encode_path(&format!("{configuration:#}")));
    Some(view! {
        <section class="result" role="status" aria-label="ShareX configuration">
            <div>
                <strong>"Your ShareX configuration is ready."</strong>
                <p class="hint">"Download it now and open it. It holds a new key, which will not be shown again."</p>
            </div>
            <a class="button primary" href=file download="linkwren.sxcu"><Icon kind=IconKind::Download />"Download linkwren.sxcu"</a>
            <ForgetPost />
        </section>
    })
}

#[component]
fn KeyRow(key: ApiKey) -> impl IntoView {
    let used = key.last_used_at.map_or("never used".into_any(), |at| view! { "last used "<Ago at /> }.into_any());
    let question = format!("Revoke “{}”?", key.name);
    view! {
        <li class="row">
            <div class="row-text">
                <strong class="clip" dir="auto">{key.name}</strong>
                <span class="hint"><code>{format!("lw_…{}", key.hint)}</code>" · made "<Ago
                    at=key.created_at />" · "{used}</span>
            </div>
            <Form action={FormAction::of::<RevokeKey>()}>
                <Hidden name="id" value=key.id />
                <Confirm id=format!("revoke-{}", key.id) label="Revoke" question
                    consequence="Whatever uses this key stops working at once. The links it made are not affected.">
                    <button class="button destroy">"Revoke key"</button>
                </Confirm>
            </Form>
        </li>
    }
}

#[server(prefix = "/fn", endpoint = "create_key")]
pub async fn create_key(name: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::Reveal(services.accounts.create_api_key(&actor, &name).await?))
}

#[server(prefix = "/fn", endpoint = "revoke_key")]
pub async fn revoke_key(id: ApiKeyId) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.revoke_api_key(&actor, id).await?;
    Ok(FormOutcome::notice("Key revoked."))
}

#[server(prefix = "/fn", endpoint = "configure_sharex")]
pub async fn configure_sharex() -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::Reveal(services.accounts.create_api_key(&actor, "ShareX").await?))
}
