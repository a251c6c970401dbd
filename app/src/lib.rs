//! The dashboard. Pages are rendered on the server, and work as plain HTML. The parts that gain from scripting are
//! islands, which the browser hydrates; they are all that the wasm bundle holds.

#![recursion_limit = "256"]
// The browser's build has the islands alone, without the pages that place them.
#![cfg_attr(not(feature = "ssr"), allow(dead_code, unused_imports))]

mod features;
#[cfg(feature = "ssr")]
mod layout;
#[cfg(feature = "ssr")]
mod routes;
#[cfg(feature = "ssr")]
mod sidebar;
mod ui;
mod web;

#[cfg(feature = "ssr")]
pub use self::{
    features::imports::is_upload,
    routes::router,
    web::{AppState, Bundle, ClientAddress, StatusItem, session_key},
};

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
    // The style sheet shows controls that need scripting only under this mark. Islands wake within the same task.
    if let Some(root) = leptos::prelude::document().document_element() {
        let _ = root.set_attribute("data-hydrated", "");
    }
}
