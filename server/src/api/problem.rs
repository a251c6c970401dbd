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

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Error { kind, message, field, retry_after_secs } = self.0;
        let status = StatusCode::from_u16(kind.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let title = status.canonical_reason().unwrap_or_default();
        let details = Details {
            r#type: "about:blank",
            title,
            status: status.as_u16(),
            detail: message,
            code: kind.as_str(),
            field,
        };
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/problem+json")], Json(details)).into_response();
        response.headers_mut().extend(retry_after_secs.map(|seconds| (header::RETRY_AFTER, seconds.into())));
        if kind == ErrorKind::Unauthenticated {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
