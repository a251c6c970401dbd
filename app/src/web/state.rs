use std::{net::IpAddr, sync::Arc};

use leptos::config::LeptosOptions;
use linkwren_services::Services;

/// What the dashboard needs from the binary.
pub struct AppState {
    pub services: Arc<Services>,
    pub bundle: Bundle,
    /// The OpenAPI document, from which the reference page is made.
    pub openapi: serde_json::Value,
    pub is_demo: bool,
    /// How a hostname stands with this node's certificates.
    pub certificate_of: Box<dyn Fn(&str) -> StatusItem + Send + Sync>,
    /// Takes the readings for the System page.
    pub status_items: Box<dyn Fn() -> StatusItems + Send + Sync>,
}

pub type StatusItems = std::pin::Pin<Box<dyn Future<Output = Vec<StatusItem>> + Send>>;

/// One figure about this node, in words.
pub struct StatusItem {
    pub name: String,
    pub value: String,
    pub note: String,
    pub good: bool,
}

/// Where the embedded assets are served.
#[derive(Clone)]
pub struct Bundle {
    pub leptos: LeptosOptions,
    /// False if this build has no wasm.
    pub hydrates: bool,
}

/// A request extension: the visitor's address, as told by any trusted proxies.
#[derive(Clone, Copy)]
pub struct ClientAddress(pub IpAddr);
