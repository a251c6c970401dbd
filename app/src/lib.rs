//! The dashboard. Pages are rendered on the server, and work as plain HTML. The parts that gain from scripting are
//! islands, which the browser hydrates; they are all that the wasm bundle holds.

#![recursion_limit = "256"]

#[cfg(feature = "ssr")]
mod actions;
#[cfg(feature = "ssr")]
mod components;
pub mod islands;
#[cfg(feature = "ssr")]
mod pages;
#[cfg(feature = "ssr")]
mod web;

#[cfg(feature = "ssr")]
pub use web::{Bundle, ClientAddress, Reading, Site, is_upload, router};

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
    // The style sheet shows controls that need scripting only under this mark. Islands wake within the same task.
    if let Some(root) = leptos::prelude::document().document_element() {
        let _ = root.set_attribute("data-hydrated", "");
    }
}
