//! Links as a file to download.

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use linkwren_services::{Download, ExportFormat};
use serde::Deserialize;

use crate::web::{CurrentUser, Params};

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    format: ExportFormat,
}

pub async fn download(
    CurrentUser(services, actor): CurrentUser,
    Params(Choice { format }): Params<Choice>,
) -> Response {
    let file = services.export(&actor, format);
    let file = if format == ExportFormat::Csv { linkwren_services::for_spreadsheets(file) } else { file };
    attachment(&format!("links-{}", services.today()), format, file)
}

pub(super) fn attachment(name: &str, format: ExportFormat, file: Download) -> Response {
    let disposition = format!("attachment; filename=\"{name}.{format}\"");
    let headers = [(header::CONTENT_TYPE, format.media_type()), (header::CONTENT_DISPOSITION, &disposition)];
    (headers, Body::from_stream(file)).into_response()
}
