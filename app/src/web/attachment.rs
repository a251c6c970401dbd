use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};

const MAX_NAME: usize = 120;

/// A file to save. Its name keeps only what is safe in a header and on any disk.
pub fn attachment(name: &str, extension: &str, media_type: &str, file: impl Into<Body>) -> Response {
    let name: String =
        name.chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')).take(MAX_NAME).collect();
    let disposition = format!("attachment; filename=\"{name}.{extension}\"");
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], file.into()).into_response()
}
