use axum::{http::header, response::IntoResponse};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::extract::{Caller, Code, OnDomain, Params, Routes};
use crate::api::problem::Reply;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(qr_svg)).routes(routes!(qr_png))
}

/// Get a QR code as SVG
#[utoipa::path(
    get, path = "/v1/links/{code}/qr.svg", tag = "links", params(("code" = String, Path), OnDomain),
    responses((status = 200, description = "The short link's QR code", content_type = "image/svg+xml"),
        (status = 404, description = "You have no such link")),
)]
async fn qr_svg(Caller(services, actor): Caller, Code(code): Code) -> Reply<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "image/svg+xml")], services.links.qr_code(&actor, &code).await?.svg()))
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
    get, path = "/v1/links/{code}/qr.png", tag = "links", params(("code" = String, Path), OnDomain, Size),
    responses((status = 200, description = "The short link's QR code", content_type = "image/png"),
        (status = 404, description = "You have no such link")),
)]
async fn qr_png(
    Caller(services, actor): Caller,
    Code(code): Code,
    Params(Size { size }): Params<Size>,
) -> Reply<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "image/png")], services.links.qr_code(&actor, &code).await?.png(size)?))
}
