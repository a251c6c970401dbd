use leptos::prelude::*;
use linkwren_domain::webhooks::{EventType, Webhook};

use super::fields::{SECRET_ADVICE, Ticked, WebhookFields, state_badge};
use crate::{
    ui::{Form, FormAction, Panel, Revealed, scoped, without_scheme},
    web::{CurrentUser, FormOutcome, Page, PageResult, Problem, Section, current_user},
};

pub async fn show(CurrentUser(services, actor): CurrentUser) -> PageResult {
    let (webhooks, action) = (services.webhooks.list(&actor).await?, FormAction::of::<AddWebhook>());
    Ok(Page::new(Section::Webhooks, "Webhooks", move || {
        view! {
            <header class="heading"><h1>"Webhooks"</h1></header>
            <Revealed action what="Signing secret" advice=SECRET_ADVICE />
            {(!webhooks.is_empty()).then(|| view! {
                <section class="card" aria-label="Your webhooks"><ul class="rows">{webhooks.into_iter().map(row).collect_view()}</ul></section>
            })}
            <Panel title="New webhook"
                lead="Your program gets a POST for each event, signed as Standard Webhooks describes. What it does not take is tried again for a day.">
                <Form action class="stack">
                    <WebhookFields action url=String::new() events=vec![EventType::Created, EventType::Updated, EventType::Deleted] />
                    <div class="buttons"><button class="button primary">"Add webhook"</button></div>
                </Form>
            </Panel>
        }
    }))
}

fn row(webhook: Webhook) -> impl IntoView {
    let events = Vec::from_iter(webhook.events.iter().map(|event| event.as_str())).join(", ");
    view! {
        <li class="row" id=format!("webhook-{}", webhook.id)>
            <div class="row-text">
                <a class="clip strong" href=scoped(&format!("/webhooks/{}", webhook.id))>{without_scheme(&webhook.url)}</a>
                <span class="hint wrap">{events}</span>
            </div>
            {state_badge(&webhook)}
        </li>
    }
}

#[server(prefix = "/fn", endpoint = "add_webhook")]
pub async fn add_webhook(url: String, #[server(default)] events: Ticked) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::Reveal(services.webhooks.add(&actor, &url, events.into_values().collect()).await?.1.to_string()))
}
