//! Links as a file to download.

use axum::{body::Body, response::Response};
use linkwren_services::{
    files::{Download, for_spreadsheets},
    imports::{ExportFormat, bundle},
};
use serde::Deserialize;

use crate::web::{self, CurrentUser, Params, Problem};

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    format: ExportFormat,
}

pub async fn download(
    CurrentUser(services, actor): CurrentUser,
    Params(Choice { format }): Params<Choice>,
) -> Result<Response, Problem> {
    let file = services.imports.export(&actor, format).await?;
    let file = if format == ExportFormat::Csv { for_spreadsheets(file) } else { file };
    Ok(attachment(&format!("links-{}", services.config.today()), format, file))
}

pub async fn everything(CurrentUser(services, actor): CurrentUser) -> Result<Response, Problem> {
    let (file, name) =
        (services.imports.export_everything(&actor).await?, format!("linkwren-{}", services.config.today()));
    Ok(web::attachment(&name, bundle::EXTENSION, bundle::MEDIA_TYPE, Body::from_stream(file)))
}

pub(super) fn attachment(name: &str, format: ExportFormat, file: Download) -> Response {
    web::attachment(name, &format.to_string(), format.media_type(), Body::from_stream(file))
}
