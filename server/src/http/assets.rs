//! The style sheet, icon and browser bundle that `build.rs` embedded, precompressed and cached by content hash.
//!
//! Of the crates for this, rust-embed and include_dir do not serve precompressed files, static-serve has no Brotli, and
//! memory-serve embeds only at Brotli's slowest setting, which every development build would wait for.

use axum::{
    Router,
    extract::Path,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use linkwren_app::Bundle;

struct Asset {
    name: &'static str,
    plain: &'static [u8],
    gzip: &'static [u8],
    brotli: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn hydrates() -> bool {
    ASSETS.iter().any(|asset| asset.name.ends_with(".wasm"))
}

pub fn bundle() -> anyhow::Result<Bundle> {
    let mut leptos = leptos::config::get_config_from_str(include_str!("../../../Leptos.toml"))?;
    leptos.site_pkg_dir = format!("{}/{HASH}", leptos.site_pkg_dir).into();
    Ok(Bundle { leptos, hydrates: hydrates() })
}

pub fn router(bundle: &Bundle) -> Router {
    Router::new().route(&format!("/{}/{{name}}", bundle.leptos.site_pkg_dir), get(serve))
}

fn accepts(headers: &HeaderMap, coding: &str) -> bool {
    let offers = headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    offers.split(',').any(|offer| {
        let (name, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
        name.trim() == coding && weight.trim().trim_start_matches("q=").parse::<f32>().is_ok_and(|weight| weight > 0.0)
    })
}

async fn serve(Path(name): Path<String>, request: HeaderMap) -> Response {
    let Some(asset) = ASSETS.iter().find(|asset| asset.name == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (header::VARY, "Accept-Encoding"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    match [("br", asset.brotli), ("gzip", asset.gzip)].into_iter().find(|(coding, _)| accepts(&request, coding)) {
        Some((coding, bytes)) => (headers, [(header::CONTENT_ENCODING, coding)], bytes).into_response(),
        None => (headers, asset.plain).into_response(),
    }
}
