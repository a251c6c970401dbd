//! Small helps for forms that work without them.

use leptos::{ev, prelude::*};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::HtmlSelectElement;

/// Applies a filter as soon as it is picked with a pointer. By keyboard, each arrow press would load a page.
#[island]
pub fn ApplyOnPick() -> impl IntoView {
    Effect::new(|| {
        let by_pointer: StoredValue<bool> = StoredValue::new(false);
        window_event_listener(ev::pointerdown, move |_| by_pointer.set_value(true));
        window_event_listener(ev::keydown, move |_| by_pointer.set_value(false));
        window_event_listener(ev::change, move |event| {
            let form = event.target().and_then(|target| target.dyn_into::<HtmlSelectElement>().ok()?.form());
            if let Some(form) =
                form.filter(|form| form.method() == "get" && by_pointer.get_value() && event.is_trusted())
            {
                let _ = form.submit();
            }
        });
    });
    view! { <span hidden></span> }
}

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
