//! How a request becomes a page: who is asking, the form they posted, the handler, the frame around its view.

mod extract;
mod forms;
mod guard;
mod render;
mod session;
mod upload;

use std::{net::IpAddr, sync::Arc};

use axum::{
    Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::Response,
    routing::post,
};
use leptos::config::LeptosOptions;
use linkwren_services::Services;
use tower_sessions::Session;

pub use self::upload::is_upload;
pub(crate) use self::{
    extract::{Member, Params, Segment},
    forms::{Done, Posted},
    render::{Screen, Section},
    session::{Visit, caller, visit},
};

/// What the dashboard needs from the binary.
pub struct Site {
    pub services: Arc<Services>,
    pub bundle: Bundle,
    /// The OpenAPI document, from which the reference page is made.
    pub openapi: serde_json::Value,
    pub is_demo: bool,
    /// Takes the readings for the System page.
    pub vitals: Box<dyn Fn() -> Readings + Send + Sync>,
}

pub type Readings = std::pin::Pin<Box<dyn Future<Output = Vec<Reading>> + Send>>;

/// One figure about this node, in words.
pub struct Reading {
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

/// The whole dashboard. It must be wrapped in a session layer.
pub fn router(site: Site) -> Router {
    // This fails only if it has been done already.
    let _ = any_spawner::Executor::init_tokio();
    let site = Arc::new(site);
    // A router inside a router, so that a form post can turn into a GET before it is routed.
    Router::new()
        .fallback_service(crate::pages::routes().with_state(site.clone()))
        .layer(middleware::from_fn(forms::handle_post))
        .layer(middleware::from_fn_with_state(site.clone(), render::frame))
        .merge(Router::new().route("/fn/{name}", post(forms::call_from_script)))
        .layer(middleware::from_fn_with_state(site, identify))
        .layer(middleware::from_fn(guard::protect))
}

async fn identify(State(site): State<Arc<Site>>, session: Session, mut request: Request, next: Next) -> Response {
    let client = request.extensions().get::<ClientAddress>().map_or(IpAddr::from([0, 0, 0, 0]), |address| address.0);
    request.extensions_mut().insert(Visit::resume(site.services.clone(), session, client).await);
    next.run(request).await
}
