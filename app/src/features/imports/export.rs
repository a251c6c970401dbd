//! Links as a file to download.

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use linkwren_services::imports::{Download, ExportFormat, for_spreadsheets};
use serde::Deserialize;

use crate::web::{CurrentUser, Params, Problem};

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    format: ExportFormat,
}

pub async fn download(
    CurrentUser(services, actor): CurrentUser,
    Params(Choice { format }): Params<Choice>,
) -> Result<Response, Problem> {
    let file = services.imports.export(&actor, format)?;
    let file = if format == ExportFormat::Csv { for_spreadsheets(file) } else { file };
    Ok(attachment(&format!("links-{}", services.config.today()), format, file))
}

pub(super) fn attachment(name: &str, format: ExportFormat, file: Download) -> Response {
    let disposition = format!("attachment; filename=\"{name}.{format}\"");
    let headers = [(header::CONTENT_TYPE, format.media_type()), (header::CONTENT_DISPOSITION, &disposition)];
    (headers, Body::from_stream(file)).into_response()
}
