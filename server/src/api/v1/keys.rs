use axum::{Json, http::StatusCode};
use jiff::{Timestamp, civil::Date};
use linkwren_domain::{accounts::ApiKey, ids::ApiKeyId, paging};
use linkwren_services::accounts::KeyOptions;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    extract::{At, Body, Caller, Params, Routes, Whose},
    wire::{KeyScope, Paged},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_key, list_keys)).routes(routes!(revoke_key))
}

#[derive(Serialize, ToSchema)]
struct Key {
    id: i64,
    name: String,
    /// Its last characters.
    hint: String,
    scope: KeyScope,
    /// An account's address. Null for a service key.
    holder: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    last_used_at: Option<Timestamp>,
    /// Only in the reply that makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
}

impl From<ApiKey> for Key {
    fn from(ApiKey { id, holder_email, scope, expires_at, name, hint, created_at, last_used_at, .. }: ApiKey) -> Self {
        Self {
            id: id.0,
            name,
            hint,
            scope: scope.into(),
            holder: holder_email,
            created_at,
            expires_at,
            last_used_at,
            key: None,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewKey {
    /// What will use it.
    name: String,
    /// `write` by default.
    scope: Option<KeyScope>,
    /// The last day on which it works. It never outlasts the key that makes it.
    #[schema(value_type = Option<String>, format = Date)]
    expires_on: Option<Date>,
    /// It belongs to the team and to no person. For owners.
    service: Option<bool>,
    /// By default the key's own. An admin's personal key can name any team, for a service key.
    workspace: Option<String>,
}

/// Make a key
///
/// A service key cannot. A later example takes its `id` from `$KEY_ID`.
#[utoipa::path(
    post, path = "/v1/keys", tag = "keys",
    request_body(content = NewKey, example = json!({"name": "Reports", "scope": "read"})),
    responses((status = 201, description = "The key, which cannot be read again", body = Key)),
)]
async fn create_key(Caller(services, actor): Caller, Body(body): Body<NewKey>) -> Reply<(StatusCode, Json<Key>)> {
    let (scope, is_service) = (body.scope.map(KeyScope::into).unwrap_or_default(), body.service == Some(true));
    let (actor, options) = (
        Whose { workspace: body.workspace }.enter(&services, actor).await?,
        KeyOptions { scope, expires_on: body.expires_on, is_service },
    );
    let (secret, key) = services
        .accounts
        .issue_api_key(&actor, &body.name, options, "")
        .await
        .map_err(|error| if error.field.as_deref() == Some("expires") { error.on("expires_on") } else { error })?;
    Ok((StatusCode::CREATED, Json(Key { key: Some(secret), ..key.into() })))
}

/// List keys
///
/// Your own in a workspace. A team's owners get all of its keys.
#[utoipa::path(get, path = "/v1/keys", tag = "keys", params(Whose),
    responses((status = 200, description = "All of them", body = Paged<Key>)))]
async fn list_keys(Caller(services, actor): Caller, Params(whose): Params<Whose>) -> Reply<Json<Paged<Key>>> {
    let actor = whose.enter(&services, actor).await?;
    Ok(Json(paging::Paged::whole(services.accounts.api_keys(&actor).await?).into()))
}

/// Revoke a key
#[utoipa::path(delete, path = "/v1/keys/{key}", tag = "keys", params(("key" = i64, Path)),
    responses((status = 204, description = "It no longer works"), (status = 404, description = "You have no such key")))]
async fn revoke_key(Caller(services, actor): Caller, At(id): At<ApiKeyId>) -> Reply<StatusCode> {
    services.accounts.revoke_api_key(&actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
