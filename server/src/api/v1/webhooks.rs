use axum::{
    Json,
    http::{StatusCode, header},
    response::IntoResponse,
};
use jiff::Timestamp;
use linkwren_domain::{
    ids::{DeliveryId, WebhookId},
    paging, webhooks,
};
use linkwren_services::webhooks::{Secret, WebhookInput};
use serde::{Deserialize, Serialize};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, RefOr, Schema, Type},
};
use utoipa_axum::routes;

use super::{
    extract::{At, Body, Caller, Page, Params, Routes, Whose},
    wire::{DeliveryState, Paged},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    [routes!(add_webhook, list_webhooks), routes!(get_webhook, update_webhook, delete_webhook)]
        .into_iter()
        .chain([routes!(test_webhook), routes!(list_deliveries), routes!(send_again), routes!(rotate_secret)])
        .fold(Routes::new(), Routes::routes)
}

/// It only describes.
struct EventType;

impl PartialSchema for EventType {
    fn schema() -> RefOr<Schema> {
        let names = webhooks::EventType::ALL.iter().map(|event| event.as_str());
        ObjectBuilder::new().schema_type(Type::String).enum_values(Some(names)).into()
    }
}

impl ToSchema for EventType {}

#[derive(Serialize, ToSchema)]
struct Webhook {
    id: i64,
    url: String,
    #[schema(value_type = Vec<EventType>)]
    events: Vec<webhooks::EventType>,
    enabled: bool,
    /// Why it is not.
    disabled_reason: Option<String>,
    /// Null while it takes its deliveries.
    #[schema(value_type = Option<String>, format = DateTime)]
    failing_since: Option<Timestamp>,
    /// Events that were given up because too much was waiting.
    dropped: i64,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    /// Only in the reply that makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
}

impl From<webhooks::Webhook> for Webhook {
    fn from(webhook: webhooks::Webhook) -> Self {
        let webhooks::Webhook { id, url, events, created_at, off_reason, failing_since, dropped, .. } = webhook;
        let enabled = off_reason.is_none();
        Self {
            id: id.0,
            url,
            events,
            enabled,
            disabled_reason: off_reason,
            failing_since,
            dropped,
            created_at,
            secret: None,
        }
    }
}

fn with_secret((webhook, secret): (webhooks::Webhook, Secret)) -> Json<Webhook> {
    Json(Webhook { secret: Some(secret.to_string()), ..webhook.into() })
}

#[derive(Serialize, ToSchema)]
struct Delivery {
    id: i64,
    /// Its header `webhook-id`.
    message_id: String,
    r#type: String,
    state: DeliveryState,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    attempts: i64,
    #[schema(value_type = Option<String>, format = DateTime)]
    last_attempt_at: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    next_attempt_at: Option<Timestamp>,
    /// Of the last answer. Null if there was none.
    status: Option<i64>,
    /// The first 500 bytes of that answer, or why there was none.
    reply: Option<String>,
}

impl From<webhooks::Delivery> for Delivery {
    fn from(delivery: webhooks::Delivery) -> Self {
        let (state, last) = (delivery.state().into(), delivery.last_attempt);
        Self {
            id: delivery.id.0,
            message_id: delivery.message_id,
            r#type: delivery.event_type,
            state,
            created_at: delivery.created_at,
            attempts: delivery.attempts,
            last_attempt_at: last.as_ref().map(|attempt| attempt.at),
            next_attempt_at: delivery.due_at,
            status: last.as_ref().and_then(|attempt| attempt.status),
            reply: last.map(|attempt| attempt.reply),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewWebhook {
    /// A public address, unless the operator allows others. Redirects are not followed.
    url: String,
    #[schema(value_type = Vec<EventType>, min_items = 1)]
    events: Vec<webhooks::EventType>,
    /// By default the key's own. An admin's personal key can name any.
    workspace: Option<String>,
}

/// Add a webhook
///
/// For owners, in the key's workspace, which can have ten. Deliveries follow Standard Webhooks. The next examples take
/// its `id` from `$WEBHOOK`.
#[utoipa::path(
    post, path = "/v1/webhooks", tag = "webhooks",
    request_body(content = NewWebhook, example = json!({"url": "https://your-app.invalid/linkwren", "events": ["link.created", "link.clicked"]})),
    responses((status = 201, description = "The webhook, with its secret", body = Webhook),
        (status = 422, description = "An address that may not be fetched, or no events")),
)]
async fn add_webhook(Caller(services, actor): Caller, Body(body): Body<NewWebhook>) -> Reply<impl IntoResponse> {
    let actor = Whose { workspace: body.workspace }.enter(&services, actor).await?;
    let made = services.webhooks.add(&actor, &body.url, body.events).await?;
    Ok((StatusCode::CREATED, [(header::LOCATION, format!("/v1/webhooks/{}", made.0.id))], with_secret(made)))
}

/// List your webhooks
#[utoipa::path(get, path = "/v1/webhooks", tag = "webhooks", params(Whose),
    responses((status = 200, description = "All of them", body = Paged<Webhook>)))]
async fn list_webhooks(Caller(services, actor): Caller, Params(whose): Params<Whose>) -> Reply<Json<Paged<Webhook>>> {
    let actor = whose.enter(&services, actor).await?;
    Ok(Json(paging::Paged::whole(services.webhooks.list(&actor).await?).into()))
}

/// Read a webhook
#[utoipa::path(get, path = "/v1/webhooks/{webhook}", tag = "webhooks", params(("webhook" = i64, Path)),
    responses((status = 200, description = "The webhook", body = Webhook)))]
async fn get_webhook(Caller(services, actor): Caller, At(id): At<WebhookId>) -> Reply<Json<Webhook>> {
    Ok(Json(services.webhooks.get(&actor, id).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WebhookChange {
    url: Option<String>,
    #[schema(value_type = Option<Vec<EventType>>, min_items = 1)]
    events: Option<Vec<webhooks::EventType>>,
    /// While it is off, no event is kept for it.
    enabled: Option<bool>,
}

/// Change a webhook
///
/// Fields that are left out stay as they are.
#[utoipa::path(
    patch, path = "/v1/webhooks/{webhook}", tag = "webhooks", params(("webhook" = i64, Path)),
    request_body(content = WebhookChange, example = json!({"events": ["link.created", "link.broken"]})),
    responses((status = 200, description = "The webhook as it is now", body = Webhook)),
)]
async fn update_webhook(
    Caller(services, actor): Caller,
    At(id): At<WebhookId>,
    Body(WebhookChange { url, events, enabled }): Body<WebhookChange>,
) -> Reply<Json<Webhook>> {
    Ok(Json(services.webhooks.update(&actor, id, WebhookInput { url, events, enabled }).await?.into()))
}

/// Delete a webhook
#[utoipa::path(delete, path = "/v1/webhooks/{webhook}", tag = "webhooks", params(("webhook" = i64, Path)),
    responses((status = 204, description = "Deleted, with what was waiting for it")))]
async fn delete_webhook(Caller(services, actor): Caller, At(id): At<WebhookId>) -> Reply<StatusCode> {
    services.webhooks.delete(&actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Send a test to a webhook
///
/// Its type is `webhook.test`, and it is tried once. The next examples take its `id` from `$DELIVERY`.
#[utoipa::path(post, path = "/v1/webhooks/{webhook}/test", tag = "webhooks", params(("webhook" = i64, Path)),
    responses((status = 200, description = "The delivery, with what was answered", body = Delivery)))]
async fn test_webhook(Caller(services, actor): Caller, At(id): At<WebhookId>) -> Reply<Json<Delivery>> {
    Ok(Json(services.webhooks.send_now(&actor, id, None).await?.into()))
}

/// List a webhook's deliveries
///
/// The newest first, and at most 100 on a page.
#[utoipa::path(get, path = "/v1/webhooks/{webhook}/deliveries", tag = "webhooks", params(("webhook" = i64, Path), Page),
    responses((status = 200, description = "A page of deliveries", body = Paged<Delivery>)))]
async fn list_deliveries(
    Caller(services, actor): Caller,
    At(id): At<WebhookId>,
    Params(page): Params<Page>,
) -> Reply<Json<Paged<Delivery>>> {
    Ok(Json(services.webhooks.deliveries(&actor, id, &page.cursor.unwrap_or_default(), page.limit).await?.into()))
}

/// Send a delivery again
///
/// Under the same `webhook-id`.
#[utoipa::path(post, path = "/v1/webhooks/{webhook}/deliveries/{delivery}/resend", tag = "webhooks",
    params(("webhook" = i64, Path), ("delivery" = i64, Path)),
    responses((status = 200, description = "The delivery, with what was answered", body = Delivery)))]
async fn send_again(
    Caller(services, actor): Caller,
    At((id, delivery)): At<(WebhookId, DeliveryId)>,
) -> Reply<Json<Delivery>> {
    Ok(Json(services.webhooks.send_now(&actor, id, Some(delivery)).await?.into()))
}

/// Rotate a webhook's secret
///
/// For 24 hours, deliveries carry the signature of the one before it too.
#[utoipa::path(post, path = "/v1/webhooks/{webhook}/rotate", tag = "webhooks", params(("webhook" = i64, Path)),
    responses((status = 200, description = "The webhook, with its new secret", body = Webhook)))]
async fn rotate_secret(Caller(services, actor): Caller, At(id): At<WebhookId>) -> Reply<Json<Webhook>> {
    Ok(with_secret(services.webhooks.rotate_secret(&actor, id).await?))
}
