//! Errors in Shlink's shape, with our own words.

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use linkwren_domain::{Error, ErrorKind};
use serde_json::{Value, json};

use crate::api::problem::status_of;

/// Our names of fields, and theirs.
const FIELDS: [(&str, &str); 10] = [
    ("long_url", "longUrl"),
    ("alias", "customSlug"),
    ("starts_at", "validSince"),
    ("expires_at", "validUntil"),
    ("max_clicks", "maxVisits"),
    ("rules", "redirectRules"),
    ("q", "searchTerm"),
    ("name", "newName"),
    ("root_redirect", "baseUrlRedirect"),
    ("not_found_redirect", "invalidShortUrlRedirect"),
];

pub struct Problem {
    status: StatusCode,
    body: Box<Value>,
    retry_after_secs: Option<u64>,
}

pub type Reply<T> = Result<T, Problem>;

impl Problem {
    pub fn named(name: &str, error: Error) -> Self {
        let title = name.replace('-', " ");
        let body =
            json!({"type": format!("https://shlink.io/api/error/{name}"), "title": title, "detail": error.message});
        Self { status: status_of(error.kind), body: body.into(), retry_after_secs: error.retry_after_secs }
    }

    pub fn at(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    /// A null is left out.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        if let Some(value) = Some(value.into()).filter(|value| !value.is_null()) {
            self.body[name] = value;
        }
        self
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let theirs = |ours: &String| {
            FIELDS.iter().find(|(name, _)| name == ours).map_or(ours.clone(), |(_, it)| (*it).to_owned())
        };
        let fields = Vec::from_iter(error.field.iter().map(theirs));
        match error.kind {
            ErrorKind::Invalid => {
                Self::named("invalid-data", error).at(StatusCode::BAD_REQUEST).with("invalidElements", fields)
            }
            ErrorKind::Unreadable => Self::named("malformed-request-body", error),
            ErrorKind::Unauthenticated => Self::named("invalid-api-key", error),
            kind => Self::named(&kind.as_str().replace('_', "-"), error),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(mut self) -> Response {
        self.body["status"] = self.status.as_u16().into();
        let wait = self.retry_after_secs.map(|seconds| [(header::RETRY_AFTER, seconds.to_string())]);
        (self.status, [(header::CONTENT_TYPE, "application/problem+json")], wait, Json(self.body)).into_response()
    }
}
