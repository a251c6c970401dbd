use leptos::prelude::document;
use wasm_bindgen::JsCast;

/// The elements of the page that match a selector and are of type `T`.
pub fn all<T: JsCast>(selector: &str) -> Vec<T> {
    let Ok(nodes) = document().query_selector_all(selector) else { return Vec::new() };
    (0..nodes.length()).filter_map(|index| nodes.item(index)?.dyn_into().ok()).collect()
}
