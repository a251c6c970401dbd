//! Forms that carry a small file.

use axum::{
    body::{Body, Bytes},
    http::{header, request::Parts},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use linkwren_domain::{Error, ErrorKind, Result};
use multer::Multipart;

const MAX_FIELDS: usize = 20;

pub fn boundary(request: &Parts) -> Option<String> {
    multer::parse_boundary(request.headers.get(header::CONTENT_TYPE)?.to_str().ok()?).ok()
}

/// The same fields as a plain form would send them, a file as a `data:` URL.
pub(super) async fn as_plain_form(body: Bytes, boundary: String) -> Result<Bytes> {
    let broken = |_| Error::new(ErrorKind::Unreadable, "The form did not arrive whole. Send it again.");
    let (mut parts, mut fields) = (Multipart::new(Body::from(body).into_data_stream(), boundary), Vec::new());
    while let Some(part) = parts.next_field().await.map_err(broken)?.filter(|_| fields.len() < MAX_FIELDS) {
        let name = part.name().unwrap_or_default().to_owned();
        let value = match part.file_name() {
            Some(_) => format!("data:;base64,{}", BASE64_STANDARD.encode(part.bytes().await.map_err(broken)?)),
            None => part.text().await.map_err(broken)?,
        };
        fields.push((name, value));
    }
    Ok(url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish().into())
}
