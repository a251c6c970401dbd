//! Small helps for forms that work without them.

use leptos::{ev, prelude::*};
use wasm_bindgen::JsValue;

/// On a page that answers a post, makes a reload fetch the page instead of posting again.
#[island]
pub fn ForgetPost() -> impl IntoView {
    Effect::new(|| {
        let here = window().location().href().ok();
        let _ =
            window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", here.as_deref()));
    });
    view! { <span hidden></span> }
}

/// A file field that refuses too large a file before it is sent. The server would have to hang up in the middle.
#[island]
pub fn FilePicker(max_bytes: usize, too_large: String) -> impl IntoView {
    let check = move |event: ev::Event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        let size = ["files", "0", "size"]
            .iter()
            .try_fold(JsValue::from(&input), |value, key| js_sys::Reflect::get(&value, &(*key).into()));
        let fits = size.ok().and_then(|size| size.as_f64()).is_none_or(|size| size <= max_bytes as f64);
        input.set_custom_validity(if fits { "" } else { &too_large });
    };
    view! { <input id="file" name="file" type="file" required aria-describedby="file-note" on:change=check /> }
}
