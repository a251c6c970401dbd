//! An answer, in each of YOURLS's three formats.

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use linkwren_domain::{Error, ErrorKind};
use quick_xml::{SeError, se::Serializer};
use serde::Serialize;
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
            _ => match xml(self.fields) {
                Ok(document) => (structured, "application/xml; charset=utf-8", document),
                Err(error) => {
                    (500, "text/plain; charset=utf-8", format!("The answer cannot be written as XML: {error}."))
                }
            },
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

fn xml(mut fields: Value) -> Result<String, SeError> {
    remove_control_characters(&mut fields);
    let mut document = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    let mut serializer = Serializer::with_root(&mut document, Some("result"))?;
    serializer.expand_empty_elements(true);
    fields.serialize(serializer)?;
    Ok(document)
}

/// XML cannot hold them, even escaped.
fn remove_control_characters(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(remove_control_characters),
        Value::String(text) => text.retain(|c| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}')),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_xml_and_empty_elements_are_written_out() {
        let fields =
            json!({"url": {"title": "<b>\u{1}\"A\" & B", "ip": "", "clicks": 3}, "longurl": null, "links": {}});
        let expected = "<result><url><title>&lt;b&gt;\"A\" &amp; B</title><ip></ip><clicks>3</clicks></url>\
                        <longurl></longurl><links></links></result>";
        assert_eq!(xml(fields).unwrap().lines().nth(1), Some(expected));
    }
}
