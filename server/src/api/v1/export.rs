use axum::{body::Body, http::header, response::IntoResponse};
use linkwren_services::imports::{ExportFormat, bundle};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::extract::{Caller, Params, Routes};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(export)).routes(routes!(export_everything))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Choice {
    /// `csv` (the default) or `json`.
    #[param(value_type = Option<String>, pattern = "^(csv|json)$")]
    format: Option<ExportFormat>,
}

/// Export your links
///
/// All of the key's workspace, the deleted too, streamed as one file that an import reads back. It leaves out daily
/// figures and passwords.
#[utoipa::path(
    get, path = "/v1/export", tag = "links", params(Choice),
    responses((status = 200, description = "The file", content(("text/csv"), ("application/json")))),
)]
async fn export(Caller(services, actor): Caller, Params(choice): Params<Choice>) -> Reply<impl IntoResponse> {
    let format = choice.format.unwrap_or_default();
    let file = services.imports.export(&actor, format).await?;
    Ok(([(header::CONTENT_TYPE, format.media_type())], Body::from_stream(file)))
}

/// Export everything
///
/// For admins. Accounts, workspaces, domains, links and daily figures, as JSON lines that an empty installation imports.
/// It leaves out sign-in secrets, keys, webhooks, history and moderation records.
#[utoipa::path(
    get, path = "/v1/export/everything", tag = "links",
    responses((status = 200, description = "The file", content(("application/jsonl")))),
)]
async fn export_everything(Caller(services, actor): Caller) -> Reply<impl IntoResponse> {
    let file = services.imports.export_everything(&actor).await?;
    Ok(([(header::CONTENT_TYPE, bundle::MEDIA_TYPE)], Body::from_stream(file)))
}
