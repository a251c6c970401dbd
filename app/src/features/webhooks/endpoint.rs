use leptos::prelude::*;
use linkwren_domain::{
    ids::{DeliveryId, WebhookId},
    text::{count, grouped},
    webhooks::{Attempt, Delivery, DeliveryState, Webhook},
};
use linkwren_services::webhooks::WebhookInput;

use super::fields::{SECRET_ADVICE, Ticked, WebhookFields, state_badge};
use crate::{
    ui::{
        Ago, Confirm, Form, FormAction, Hidden, Icon, IconKind, Pager, Panel, Revealed, Search, Switch, When, scoped,
    },
    web::{CurrentUser, FormOutcome, Page, PageResult, Params, Problem, Section, Segment, current_user, path_in},
};

const PAGE: u32 = 20;
const BODY_SHOWN: usize = 2000;

pub async fn show(
    CurrentUser(services, actor): CurrentUser,
    Segment(id): Segment,
    Params(search): Params<Search>,
) -> PageResult {
    let id: WebhookId = id.parse().unwrap_or(WebhookId(-1));
    let (webhook, pending) =
        (services.webhooks.get(&actor, id).await?, services.webhooks.count_pending(&actor, id).await?);
    let deliveries = services.webhooks.deliveries(&actor, id, &search.cursor, Some(PAGE)).await?;
    let (first, next) = search.pages(&path_in(&actor, &format!("/webhooks/{id}")), deliveries.next_cursor.as_deref());
    let (owner, is_on) = (webhook.owner, webhook.off_reason.is_none());
    let page = Page::new(Section::Webhooks, webhook.host(), move || {
        let (save, rotate) = (FormAction::of::<SaveWebhook>(), FormAction::of::<RotateSecret>());
        let lead = match (deliveries.items.len(), pending) {
            (0, _) => "There are none yet. Send a test, or make a link.".to_owned(),
            (_, 0) => "The latest are kept for a week.".to_owned(),
            (_, 1) => "1 is waiting.".to_owned(),
            (_, pending) => format!("{} are waiting.", grouped(pending)),
        };
        let rows = deliveries.items.into_iter().map(move |delivery| row(delivery, is_on));
        let (url, events) = (webhook.url.clone(), webhook.events.clone());
        view! {
            <header class="heading">
                <a class="back" href=scoped("/webhooks")><Icon kind=IconKind::Back />"Webhooks"</a>
                <h1 class="wrap">{webhook.host()}" "{state_badge(&webhook)}</h1>
            </header>
            <Revealed action=rotate what="Signing secret" advice=SECRET_ADVICE />
            {troubles(&webhook)}
            <Panel title="Deliveries" lead>
                <ul class="rows inset deliveries" aria-label="Deliveries">{rows.collect_view()}</ul>
                <Pager first next />
                <Form action={FormAction::of::<SendDelivery>()} class="buttons">
                    <Hidden name="id" value=id />
                    <button class="button">"Send a test"</button>
                </Form>
            </Panel>
            <Panel title="Settings">
                <Form action=save class="stack">
                    <Hidden name="id" value=id />
                    <WebhookFields action=save url events />
                    <div class="buttons"><button class="button primary">"Save"</button></div>
                </Form>
                <Form action={FormAction::of::<SwitchWebhook>()}>
                    <Hidden name="id" value=id />
                    <Switch is_on state=if is_on { "It is on" } else { "It is off" } label=if is_on { "Switch off" } else { "Switch on" }
                        hint="While it is off, no new event is kept for it." />
                </Form>
                <div class="buttons">
                    <Form action=rotate>
                        <Hidden name="id" value=id />
                        <Confirm id="rotate" label="Rotate secret" question="Make a new secret?"
                            consequence="For 24 hours, deliveries are signed with both. The old one then stops working.">
                            <button class="button destroy">"Make new secret"</button>
                        </Confirm>
                    </Form>
                    <Form action={FormAction::of::<DeleteWebhook>()}>
                        <Hidden name="id" value=id />
                        <Confirm id="delete" label="Delete" question="Delete this webhook?" consequence="What is still waiting for it will never be sent.">
                            <button class="button destroy">"Delete webhook"</button>
                        </Confirm>
                    </Form>
                </div>
            </Panel>
        }
    });
    Ok(page.of(owner))
}

fn troubles(webhook: &Webhook) -> impl IntoView + use<> {
    let state = match (webhook.off_reason.clone(), webhook.failing_since) {
        (Some(reason), _) => Some(view! { <strong>"This webhook is switched off."</strong>" "{reason} }.into_any()),
        (None, Some(at)) => Some(view! { <strong>"It has taken nothing since "<When at />"."</strong>" After a day of that, it is switched off." }.into_any()),
        (None, None) => None,
    };
    let dropped = (webhook.dropped > 0)
        .then(|| format!("Dropped because too much was waiting: {}.", count(webhook.dropped, "event")));
    state
        .into_iter()
        .chain(dropped.map(IntoAny::into_any))
        .map(|words| view! { <p class="banner caution wrap">{words}</p> })
        .collect_view()
}

fn row(delivery: Delivery, is_on: bool) -> impl IntoView {
    let (status, label) = match delivery.state() {
        DeliveryState::Delivered => ("live", "Delivered"),
        DeliveryState::Pending => ("warned", "Waiting"),
        DeliveryState::Failed => ("broken", "Failed"),
    };
    let body = delivery.body();
    let body = format!("{body:.BODY_SHOWN$}{}", if body.chars().nth(BODY_SHOWN).is_some() { " …" } else { "" });
    let Delivery { id, webhook, message_id, event_type, created_at, due_at, attempts, last_attempt, .. } = delivery;
    let outcome = last_attempt.as_ref().map(|attempt| format!(" · {}", attempt.in_words()));
    let tries = (attempts > 1).then(|| format!(" · {}", count(attempts, "attempt")));
    let retry = due_at.filter(|_| is_on && last_attempt.is_some()).map(|at| view! { " · next at "<When at /> });
    let reply = last_attempt.filter(|attempt| attempt.status.is_some() && !attempt.reply.is_empty());
    view! {
        <li id=format!("delivery-{id}")>
            <details>
                <summary class="row">
                    <span class="row-text">
                        <strong>{event_type}</strong>
                        <span class="hint wrap"><Ago at=created_at />{outcome}{tries}{retry}</span>
                    </span>
                    <span class="badge" data-status=status>{label}</span>
                    <Icon kind=IconKind::Unfold />
                </summary>
                <div class="stack">
                    <p class="hint wrap">"Its body, under the id "<code>{message_id}</code></p>
                    <div class="sample"><pre>{body}</pre></div>
                    {reply.map(|Attempt { reply, .. }| view! { <p class="hint">"The last reply"</p><div class="sample"><pre>{reply}</pre></div> })}
                    <Form action={FormAction::of::<SendDelivery>()} class="buttons">
                        <Hidden name="id" value=webhook />
                        <Hidden name="delivery" value=id />
                        <button class="button">"Send again"</button>
                    </Form>
                </div>
            </details>
        </li>
    }
}

/// Without a `delivery`, a test.
#[server(prefix = "/fn", endpoint = "send_delivery")]
pub async fn send_delivery(
    id: WebhookId,
    #[server(default)] delivery: Option<DeliveryId>,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let attempt = services.webhooks.send_now(&actor, id, delivery).await?.last_attempt;
    let verdict = if attempt.as_ref().is_some_and(Attempt::is_success) { "Delivered" } else { "Not delivered" };
    Ok(FormOutcome::notice(format!("{verdict}: {:.200}.", attempt.map(|it| it.in_words()).unwrap_or_default())))
}

#[server(prefix = "/fn", endpoint = "save_webhook")]
pub async fn save_webhook(
    id: WebhookId,
    url: String,
    #[server(default)] events: Ticked,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let input = WebhookInput { url: Some(url), events: Some(events.into_values().collect()), enabled: None };
    services.webhooks.update(&actor, id, input).await?;
    Ok(FormOutcome::notice("Saved."))
}

#[server(prefix = "/fn", endpoint = "switch_webhook")]
pub async fn switch_webhook(id: WebhookId, on: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.webhooks.update(&actor, id, WebhookInput { enabled: Some(on), ..WebhookInput::default() }).await?;
    Ok(FormOutcome::notice(if on { "The webhook is on." } else { "The webhook is off." }))
}

#[server(prefix = "/fn", endpoint = "rotate_secret")]
pub async fn rotate_secret(id: WebhookId) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    Ok(FormOutcome::Reveal(services.webhooks.rotate_secret(&actor, id).await?.1.to_string()))
}

#[server(prefix = "/fn", endpoint = "delete_webhook")]
pub async fn delete_webhook(id: WebhookId) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let host = services.webhooks.delete(&actor, id).await?.host();
    Ok(FormOutcome::redirect_with_notice(path_in(&actor, "/webhooks"), format!("Deleted the webhook to {host}.")))
}
