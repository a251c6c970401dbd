use axum::{
    http::{HeaderName, header},
    response::{IntoResponse, Response},
};
use linkwren_domain::analytics::Source;
use linkwren_services::qr_codes::{Bundle, Paper, QrFormat, QrOptions};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::extract::{Caller, Code, OnDomain, Params, Routes, Tagged};
use crate::api::problem::Reply;

const MIN_WIDTH: HeaderName = HeaderName::from_static("linkwren-min-width-mm");

pub fn routes() -> Routes {
    let single = Routes::new().routes(routes!(qr_svg)).routes(routes!(qr_png)).routes(routes!(qr_pdf));
    single.routes(routes!(qr_zip)).routes(routes!(qr_labels))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Look {
    /// With `qr`, the code holds the short link and `?qr`, so that scans are counted apart. `link` by default.
    #[param(value_type = Option<String>, pattern = "^(link|qr)$")]
    source: Option<Source>,
    /// Error correction: 7%, 15%, 25% or 30% of the code may be lost. `Q` by default, and `H` with a logo.
    #[param(pattern = "^[LMQHlmqh]$")]
    correction: Option<String>,
    /// In modules; 4 by default.
    #[param(maximum = 16)]
    margin: Option<u32>,
    /// Six hex digits; black by default. It must be darker than the background, with a contrast of 4 to 1.
    #[param(pattern = "^#?[0-9A-Fa-f]{6}$")]
    color: Option<String>,
    /// White by default.
    #[param(pattern = "^#?[0-9A-Fa-f]{6}$")]
    background: Option<String>,
    /// Puts the domain's logo in the middle. One that is an SVG fits only in an SVG.
    logo: Option<bool>,
}

impl From<Look> for QrOptions {
    fn from(Look { source, correction, margin, color, background, logo }: Look) -> Self {
        Self {
            source: source.unwrap_or_default(),
            correction,
            margin,
            color,
            background,
            logo: logo.unwrap_or_default(),
        }
    }
}

async fn single(
    Caller(services, actor): Caller,
    code: &str,
    look: Look,
    kind: (QrFormat, Option<u32>),
) -> Reply<Response> {
    let (file, least) = services.qr_codes.file(&actor, code, &look.into(), kind).await?;
    Ok(([(header::CONTENT_TYPE, kind.0.media_type()), (MIN_WIDTH, &least.to_string())], file).into_response())
}

/// Get a QR code as SVG
///
/// In each format, the header `Linkwren-Min-Width-Mm` gives the smallest size at which to print it.
#[utoipa::path(
    get, path = "/v1/links/{code}/qr.svg", tag = "links", params(("code" = String, Path), OnDomain, Look),
    responses((status = 200, description = "The short link's QR code", content_type = "image/svg+xml"),
        (status = 404, description = "You have no such link")),
)]
async fn qr_svg(caller: Caller, Code(code): Code, Params(look): Params<Look>) -> Reply<Response> {
    single(caller, &code, look, (QrFormat::Svg, None)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Size {
    /// The least width in pixels; 1,024 by default. It is rounded up to keep the image sharp.
    #[param(minimum = 64, maximum = 4096)]
    size: Option<u32>,
}

/// Get a QR code as PNG
#[utoipa::path(
    get, path = "/v1/links/{code}/qr.png", tag = "links", params(("code" = String, Path), OnDomain, Size, Look),
    responses((status = 200, description = "The short link's QR code", content_type = "image/png"),
        (status = 404, description = "You have no such link")),
)]
async fn qr_png(
    caller: Caller,
    Code(code): Code,
    Params(Size { size }): Params<Size>,
    Params(look): Params<Look>,
) -> Reply<Response> {
    single(caller, &code, look, (QrFormat::Png, size)).await
}

/// Get a QR code as PDF
#[utoipa::path(
    get, path = "/v1/links/{code}/qr.pdf", tag = "links", params(("code" = String, Path), OnDomain, Look),
    responses((status = 200, description = "The short link's QR code", content_type = "application/pdf"),
        (status = 404, description = "You have no such link")),
)]
async fn qr_pdf(caller: Caller, Code(code): Code, Params(look): Params<Look>) -> Reply<Response> {
    single(caller, &code, look, (QrFormat::Pdf, None)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Files {
    /// `svg` (the default), `png` or `pdf`.
    #[param(value_type = Option<String>, pattern = "^(svg|png|pdf)$")]
    format: Option<QrFormat>,
}

/// Get a tag's QR codes as a ZIP
///
/// Of 500 links at most.
#[utoipa::path(
    get, path = "/v1/qr.zip", tag = "links", params(Tagged, Files, Look),
    responses((status = 200, description = "A file for each link", content_type = "application/zip")),
)]
async fn qr_zip(
    Caller(services, actor): Caller,
    Params(Tagged { tag }): Params<Tagged>,
    Params(Files { format }): Params<Files>,
    Params(look): Params<Look>,
) -> Reply<impl IntoResponse> {
    let file = services.qr_codes.bundle(&actor, &tag, &look.into(), Bundle::Zip(format.unwrap_or_default())).await?;
    Ok(([(header::CONTENT_TYPE, "application/zip")], file))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Sheet {
    /// `a4` (the default) or `letter`.
    #[param(value_type = Option<String>, pattern = "^(a4|letter)$")]
    paper: Option<Paper>,
}

/// Get a tag's QR codes as sheets of labels
///
/// Of 500 links at most.
#[utoipa::path(
    get, path = "/v1/labels.pdf", tag = "links", params(Tagged, Sheet, Look),
    responses((status = 200, description = "A label for each link", content_type = "application/pdf")),
)]
async fn qr_labels(
    Caller(services, actor): Caller,
    Params(Tagged { tag }): Params<Tagged>,
    Params(Sheet { paper }): Params<Sheet>,
    Params(look): Params<Look>,
) -> Reply<impl IntoResponse> {
    let file = services.qr_codes.bundle(&actor, &tag, &look.into(), Bundle::Labels(paper.unwrap_or_default())).await?;
    Ok(([(header::CONTENT_TYPE, QrFormat::Pdf.media_type())], file))
}
