//! Errors as RFC 9457 problem details.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use linkwren_domain::{Error, ErrorKind};
use serde::Serialize;
use utoipa::ToSchema;

pub struct Problem(pub Error);

pub type Reply<T> = Result<T, Problem>;

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Problem)]
pub struct Details {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// What went wrong and what to do, for a person.
    detail: String,
    /// The kind of problem, for a program.
    code: &'static str,
    /// The input at fault, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl From<Error> for Details {
    fn from(Error { kind, message, field, .. }: Error) -> Self {
        let title = status_of(kind).canonical_reason().unwrap_or_default();
        Self { r#type: "about:blank", title, status: kind.http_status(), detail: message, code: kind.as_str(), field }
    }
}

pub fn status_of(kind: ErrorKind) -> StatusCode {
    StatusCode::from_u16(kind.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Error { kind, retry_after_secs, .. } = self.0;
        let (status, details) = (status_of(kind), Details::from(self.0));
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/problem+json")], Json(details)).into_response();
        response.headers_mut().extend(retry_after_secs.map(|seconds| (header::RETRY_AFTER, seconds.into())));
        if kind == ErrorKind::Unauthenticated {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
