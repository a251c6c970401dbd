//! An answer, in each of YOURLS's three formats.

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use linkwren_domain::{Error, ErrorKind};
use serde_json::{Value, json};

pub struct Answer {
    status: u16,
    fields: Value,
    /// All that `format=simple` shows.
    simple: String,
    retry_after_secs: Option<u64>,
}

impl Answer {
    pub fn success(mut fields: Value, simple: impl ToString) -> Self {
        if fields.get("message").is_none() {
            fields["message"] = "success".into();
        }
        fields["statusCode"] = 200.into();
        Self { status: 200, fields, simple: simple.to_string(), retry_after_secs: None }
    }

    pub fn failure(error: Error) -> Self {
        let status = if error.kind == ErrorKind::Invalid { 400 } else { error.kind.http_status() };
        let mut fields = json!({"status": "fail", "message": error.message, "errorCode": status, "statusCode": status});
        match (error.kind, error.field.as_deref()) {
            (ErrorKind::Invalid, Some("long_url")) => fields["code"] = "error:nourl".into(),
            (ErrorKind::Invalid | ErrorKind::Conflict, Some("alias")) => fields["code"] = "error:keyword".into(),
            _ => {}
        }
        Self { status, fields, simple: error.message, retry_after_secs: error.retry_after_secs }
    }

    pub fn in_format(self, format: Option<&str>) -> Response {
        // Clients look for a refused keyword only in a reply of status 200. A bare one would be taken for the link.
        let structured = if self.fields["code"] == "error:keyword" { 200 } else { self.status };
        let (status, kind, body) = match format.map(str::to_ascii_lowercase).as_deref() {
            Some("json") => (structured, "application/json", self.fields.to_string()),
            Some("simple") => (self.status, "text/plain; charset=utf-8", self.simple),
            _ => {
                let document =
                    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<result>{}</result>", xml(&self.fields));
                (structured, "application/xml; charset=utf-8", document)
            }
        };
        let headers = [
            (header::CONTENT_TYPE, kind),
            (header::CACHE_CONTROL, "no-store"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        let mut response = (StatusCode::from_u16(status).unwrap_or_default(), headers, body).into_response();
        response.headers_mut().extend(self.retry_after_secs.map(|seconds| (header::RETRY_AFTER, seconds.into())));
        response
    }
}

/// The names are all ours. Characters that XML cannot hold are left out.
fn xml(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| format!("<{name}>{}</{name}>", xml(value))).collect()
        }
        Value::String(text) => text
            .replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "")
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;"),
        Value::Null => String::new(),
        value => value.to_string(),
    }
}
