//! A key presses the visible control that has it as its `data-key`. In a list, J and K move and X ticks.

use js_sys::{Array, Reflect};
use leptos::prelude::{document, window};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};

use crate::ui::{chart_keys, dom};

/// For the head of a page. It keeps the keys that are pressed before the router wakes.
pub const KEEP_EARLY_KEYS: &str = "earlyKeys=[];onkeydown=e=>{earlyKeys.push(e)}";

/// Whether a key that is pressed while a page is on its way is kept for it. None decides a case that is not yet seen.
pub fn may_wait(key: &str) -> bool {
    ["j", "k", "x", "n", "q", "u", "/", "c", "?"].contains(&key)
}

pub fn take_early() -> Vec<String> {
    window().set_onkeydown(None);
    let events = Reflect::get(&window(), &"earlyKeys".into()).ok().and_then(|events| events.dyn_into::<Array>().ok());
    events.into_iter().flatten().filter_map(|event| shortcut(event.dyn_ref()?)).collect()
}

/// The key, unless it was typed into a field or moves within a chart.
pub fn shortcut(event: &KeyboardEvent) -> Option<String> {
    let target: HtmlElement = event.target()?.dyn_into().ok()?;
    let typing = target.matches("textarea, select, input:not([type=checkbox])").ok()?;
    if typing && event.key() == "Escape" {
        target.blur().ok()?;
    }
    let is_taken = typing || chart_keys::step(event).is_some();
    // A key that is held down must not decide one case after another.
    let is_plain = !(is_taken || event.repeat() || event.ctrl_key() || event.meta_key() || event.alt_key());
    is_plain.then(|| event.key().to_lowercase())
}

pub fn press(key: &str) -> Option<()> {
    let (focused, rows) = (document().active_element()?, dom::all::<Element>(".queue .row"));
    let at = rows.iter().position(|row| row.contains(Some(&focused)));
    let inside = |at: usize, selector: &str| dom::within::<HtmlElement>(rows.get(at)?, selector).into_iter().next();
    match key {
        "j" if !rows.is_empty() => inside(at.map_or(0, |at| at + 1), "a")?.focus().ok(),
        "k" => inside(at?.saturating_sub(1), "a")?.focus().ok(),
        "x" => inside(at?, "input").map(|tick| tick.click()),
        "escape" if let Some(menu) = dom::all::<Element>(".menu[open]").first() => menu.remove_attribute("open").ok(),
        _ => {
            let answers = |control: &HtmlElement| {
                control.get_attribute("data-key").as_deref() == Some(key) && control.offset_width() > 0
            };
            // The page's own comes before the navigation's.
            let control = dom::all::<HtmlElement>("[data-key]").into_iter().rfind(answers)?;
            if control.local_name() == "input" {
                return control.focus().ok();
            }
            control.click();
            Some(())
        }
    }
}
