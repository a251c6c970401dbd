use leptos::prelude::document;
use wasm_bindgen::JsCast;
use web_sys::Element;

/// The elements of the page that match a selector and are of type `T`.
pub fn all<T: JsCast>(selector: &str) -> Vec<T> {
    document().document_element().map(|page| within(&page, selector)).unwrap_or_default()
}

pub fn within<T: JsCast>(parent: &Element, selector: &str) -> Vec<T> {
    let Ok(nodes) = parent.query_selector_all(selector) else { return Vec::new() };
    (0..nodes.length()).filter_map(|index| nodes.item(index)?.dyn_into().ok()).collect()
}
