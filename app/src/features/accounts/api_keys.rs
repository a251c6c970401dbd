use leptos::prelude::*;
use linkwren_domain::{
    Error,
    accounts::{ApiKey, KeyScope},
    ids::ApiKeyId,
    urls::encode_path,
};
use linkwren_services::{
    access::{Action, Resource, can},
    accounts::KeyOptions,
};

use super::parts::Reconfirm;
use crate::{
    ui::{
        Ago, Confirm, Empty, Field, ForgetPost, Form, FormAction, Hidden, Icon, IconKind, Panel, Revealed, Select,
        When, scoped,
    },
    web::{CurrentUser, FormOutcome, Page, PageResult, Problem, Section, current_user},
};

const SCOPES: [(KeyScope, &str); 3] = [
    (KeyScope::Write, "Write: all that you can do"),
    (KeyScope::Create, "Create: only makes links"),
    (KeyScope::Read, "Read: links and figures"),
];

pub async fn show(CurrentUser(services, actor): CurrentUser) -> PageResult {
    let keys = services.accounts.api_keys(&actor).await?;
    let (action, sharex) = (FormAction::of::<CreateKey>(), FormAction::of::<ConfigureSharex>());
    let endpoint = services.config.urls.api_url("/yourls-api.php");
    let (is_team, here) = (actor.workspace.id.is_team(), Resource::Workspace(actor.workspace.id));
    let (is_member, manages) =
        (can(&actor, Action::ManageApiKeys, here), is_team && can(&actor, Action::ManageTeam, here));
    let (origin, offers_webhooks) = (services.config.urls.api_url(""), can(&actor, Action::ManageWebhooks, here));
    let creates = can(&actor, Action::CreateLink, here);
    let scopes = SCOPES.into_iter().filter(move |(scope, _)| creates || *scope != KeyScope::Create);
    let holders = [(is_member, "false", "You, until you leave"), (manages, "true", "The workspace, as a service key")];
    let holders: Vec<(String, String)> =
        holders.into_iter().filter(|it| it.0).map(|(_, value, label)| (value.into(), label.into())).collect();
    let lead = match is_team {
        true => format!(
            "A key acts in {} alone, and can do no more than its holder. Give each program its own.",
            actor.workspace.name
        ),
        false => {
            "A key can do all that you can do with links, unless you limit it. Give each program its own.".to_owned()
        }
    };
    Ok(Page::new(Section::Keys, "API keys", move || {
        let list = if keys.is_empty() {
            view! { <Empty title="No keys yet">"Make one above, then see the "<a href=scoped("/docs")>"API docs"</a>"."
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
            <Panel title="New key" lead>
                <Form action class="stack">
                    <div class="inline">
                        <Field action name="name" label="Name" placeholder="Newsletter tool" required=true />
                        {manages.then(|| view! { <Select name="service" label="Belongs to" options=holders value=action.typed("service").unwrap_or_default() /> })}
                        <Reconfirm action />
                        <button class="button primary">"Create key"</button>
                    </div>
                    <details class="fold" open=action.typed("expires").is_some_and(|day| !day.is_empty())>
                        <summary>"Scope and expiry"</summary>
                        <div class="fields two">
                            <Select name="scope" label="Scope" value=action.typed("scope").unwrap_or_default()
                                options=scopes.map(|(scope, label)| (scope.to_string(), label.to_owned())).collect() />
                            <Field action name="expires" kind="date" label="Last day" hint="Left blank, it never expires." />
                        </div>
                    </details>
                </Form>
            </Panel>
            <section class="card" aria-label="Your keys">{list}</section>
            <Panel title="Tools for other shorteners">
                <p class="wrap">"Shlink's web client, extensions and apps work here. Give them the server "<code>{origin}</code>" and a key."</p>
                <p class="wrap">"WordPress plugins, phone apps and whatever else speaks to YOURLS work here. Give them the address "
                    <code>{endpoint}</code>" and a key as the signature."</p>
                {(is_member && creates).then(|| view! {
                    <Form action=sharex class="inline"><Reconfirm action=sharex /><button class="button">"Make a ShareX configuration"</button></Form>
                })}
            </Panel>
            {offers_webhooks.then(|| view! { <p class="hint">"To have a program told of new links and clicks, "<a href=scoped("/webhooks")>"add a webhook"</a>"."</p> })}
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
    let holder =
        key.workspace.is_team().then(|| format!(" · {}", key.holder_email.as_deref().unwrap_or("service key")));
    let expiry = key
        .expires_at
        .map(|at| view! { {if at <= jiff::Timestamp::now() { " · expired " } else { " · expires " }}<When at /> });
    let question = format!("Revoke “{}”?", key.name);
    view! {
        <li class="row" id=format!("key-{}", key.id)>
            <div class="row-text">
                <strong class="clip" dir="auto">{key.name}</strong>
                <span class="hint wrap"><code>{format!("lw_…{}", key.hint)}</code>{holder}" · made "<Ago
                    at=key.created_at />" · "{used}{expiry}</span>
            </div>
            {(key.scope != KeyScope::Write).then(|| view! { <span class="badge">{format!("{} only", key.scope)}</span> })}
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
pub async fn create_key(
    name: String,
    #[server(default)] scope: KeyScope,
    #[server(default)] expires: String,
    #[server(default)] service: bool,
    #[server(default)] current: String,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let expires_on = (!expires.is_empty()).then(|| expires.parse()).transpose();
    let expires_on = expires_on.map_err(|_| Error::invalid("expires", "Give a day, such as 2030-12-31."))?;
    let options = KeyOptions { scope, expires_on, is_service: service };
    Ok(FormOutcome::Reveal(services.accounts.create_api_key(&actor, &name, options, &current).await?))
}

#[server(prefix = "/fn", endpoint = "revoke_key")]
pub async fn revoke_key(id: ApiKeyId) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.accounts.revoke_api_key(&actor, id).await?;
    Ok(FormOutcome::notice("Key revoked."))
}

#[server(prefix = "/fn", endpoint = "configure_sharex")]
pub async fn configure_sharex(#[server(default)] current: String) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::Reveal(services.accounts.create_api_key(&actor, "ShareX", KeyOptions::default(), &current).await?))
}
