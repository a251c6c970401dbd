use axum::{Json, body::Body, http::header, response::IntoResponse};
use jiff::{Timestamp, civil::Date};
use linkwren_services::audit::AuditQuery;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    extract::{Caller, Page, Params, Routes},
    wire::{Paged, Topic},
};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_audit)).routes(routes!(export_audit))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// The whole installation's entries, for admins, and for moderators their part. Left out: those of the key's workspace.
    all: Option<bool>,
    /// Up to ten words, each of which must occur in the entry.
    q: Option<String>,
    #[param(inline)]
    topic: Option<Topic>,
    /// The first day, in your time zone.
    #[param(value_type = Option<String>, format = Date)]
    from: Option<Date>,
    /// The last day.
    #[param(value_type = Option<String>, format = Date)]
    to: Option<Date>,
}

impl From<Filter> for AuditQuery {
    fn from(Filter { all, q, topic, from, to }: Filter) -> Self {
        Self { is_site_wide: all == Some(true), search: q.unwrap_or_default(), topic: topic.map(Into::into), from, to }
    }
}

/// It reads as a sentence: actor, action, object.
#[derive(Serialize, ToSchema)]
struct AuditEntry {
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
    actor: String,
    /// The /24 or /48 that the request came from. Null for the command line, and for what Linkwren does by itself.
    network: Option<String>,
    topic: Topic,
    action: String,
    object: String,
    /// Where the link led, if it is about one.
    destination: Option<String>,
    detail: String,
}

impl From<linkwren_domain::audit::AuditEntry> for AuditEntry {
    fn from(entry: linkwren_domain::audit::AuditEntry) -> Self {
        let linkwren_domain::audit::AuditEntry { at, by, network, topic, action, title, destination, reason, .. } =
            entry;
        Self { at, actor: by, network, topic: topic.into(), action, object: title, destination, detail: reason }
    }
}

/// List the audit log
///
/// Newest first. A workspace's part is for its owners.
#[utoipa::path(
    get, path = "/v1/audit", tag = "audit", params(Filter, Page),
    responses(
        (status = 200, description = "A page of entries", body = Paged<AuditEntry>),
        (status = 403, description = "You may not read this log"),
    ),
)]
async fn list_audit(
    Caller(services, actor): Caller,
    Params(filter): Params<Filter>,
    Params(page): Params<Page>,
) -> Reply<Json<Paged<AuditEntry>>> {
    Ok(Json(services.audit.list(&actor, filter.into(), &page.cursor.unwrap_or_default(), page.limit).await?.into()))
}

/// Export the audit log
///
/// All that the filter finds, as CSV with the same fields.
#[utoipa::path(
    get, path = "/v1/audit.csv", tag = "audit", params(Filter),
    responses((status = 200, description = "The file", content_type = "text/csv"), (status = 403, description = "You may not read this log")),
)]
async fn export_audit(Caller(services, actor): Caller, Params(filter): Params<Filter>) -> Reply<impl IntoResponse> {
    Ok((
        [(header::CONTENT_TYPE, "text/csv; charset=utf-8")],
        Body::from_stream(services.audit.export(&actor, filter.into()).await?),
    ))
}
