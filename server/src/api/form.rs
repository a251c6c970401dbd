//! A form, in either of its encodings, as the adapters for other shorteners take it.

use std::convert::Infallible;

use axum::body::Bytes;
use linkwren_domain::{Error, ErrorKind, Result};

const MAX_FIELDS: usize = 500;

pub async fn fields(content_type: &str, body: Bytes) -> Result<Vec<(String, String)>> {
    let unreadable = |_| Error::new(ErrorKind::Unreadable, "The multipart body cannot be read.");
    let mut fields: Vec<(String, String)> = Vec::new();
    match multer::parse_boundary(content_type) {
        Err(_) => fields.extend(url::form_urlencoded::parse(&body).into_owned().take(MAX_FIELDS + 1)),
        Ok(boundary) => {
            let mut parts = multer::Multipart::new(futures_util::stream::iter([Ok::<_, Infallible>(body)]), boundary);
            while let Some(part) = parts.next_field().await.map_err(unreadable)? {
                fields.push((part.name().unwrap_or_default().to_owned(), part.text().await.map_err(unreadable)?));
            }
        }
    }
    let too_many = || Error::new(ErrorKind::TooLarge, format!("A form has at most {MAX_FIELDS} fields."));
    (fields.len() <= MAX_FIELDS).then_some(fields).ok_or_else(too_many)
}
