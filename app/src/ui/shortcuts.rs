use leptos::{ev, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};

use super::dom;

/// A key presses the visible control that has it as its `data-key`. In a list, J and K move and X ticks.
#[island]
pub fn Shortcuts() -> impl IntoView {
    Effect::new(|| {
        window_event_listener(ev::keydown, |event| {
            if press(&event).is_some() {
                event.prevent_default();
            }
        });
    });
    view! { <span hidden></span> }
}

fn press(event: &KeyboardEvent) -> Option<()> {
    let focused: Element = document().active_element()?;
    let typing = focused.matches("textarea, select, input:not([type=checkbox])").ok()?;
    if typing && event.key() == "Escape" {
        return focused.dyn_into::<HtmlElement>().ok()?.blur().ok();
    }
    // A key that is held down must not decide one case after another.
    if typing || event.repeat() || event.ctrl_key() || event.meta_key() || event.alt_key() {
        return None;
    }
    let (key, rows) = (event.key().to_lowercase(), dom::all::<Element>(".queue .row"));
    let at = rows.iter().position(|row| row.contains(Some(&focused)));
    let inside = |at: usize, selector: &str| dom::within::<HtmlElement>(rows.get(at)?, selector).into_iter().next();
    match key.as_str() {
        "j" if !rows.is_empty() => inside(at.map_or(0, |at| at + 1), "a")?.focus().ok(),
        "k" => inside(at?.saturating_sub(1), "a")?.focus().ok(),
        "x" => inside(at?, "input").map(|tick| tick.click()),
        _ => {
            let answers = |control: &HtmlElement| {
                control.get_attribute("data-key").as_ref() == Some(&key) && control.offset_width() > 0
            };
            dom::all::<HtmlElement>("[data-key]").into_iter().find(answers).map(|control| control.click())
        }
    }
}
