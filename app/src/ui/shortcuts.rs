use js_sys::{Array, Date, Reflect};
use leptos::{ev, prelude::*};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, HtmlElement, KeyboardEvent};

use super::dom;

/// For the head of a page that has [`Shortcuts`]. It keeps the keys that are pressed before the island wakes.
pub const KEEP_EARLY_KEYS: &str = "earlyKeys=[];onkeydown=e=>{earlyKeys.push(e)}";
/// The keys that are carried from a page that is leaving to the next. None of them decides a case that is not yet seen.
const CARRIED: [&str; 6] = ["j", "k", "x", "n", "q", "u"];
const CARRIED_FOR_MS: f64 = 10_000.0;

/// A key presses the visible control that has it as its `data-key`. In a list, J and K move and X ticks.
#[island]
pub fn Shortcuts() -> impl IntoView {
    Effect::new(|| {
        let left_at: StoredValue<f64> = StoredValue::new(0.0);
        let handle = move |key: &str| match Date::now() - left_at.get_value() < CARRIED_FOR_MS {
            true => carry(key),
            false => press(key, left_at),
        };
        window_event_listener(ev::submit, move |_| left_at.set_value(Date::now()));
        window_event_listener(ev::pageshow, move |event| {
            if event.persisted() {
                left_at.set_value(0.0);
            }
        });
        window_event_listener(ev::keydown, move |event| {
            if shortcut(&event).and_then(|key| handle(&key)).is_some() {
                event.prevent_default();
            }
        });
        take_carried().into_iter().chain(take_early()).for_each(|key| _ = handle(&key));
    });
    view! { <span hidden></span> }
}

fn storage() -> Option<JsValue> {
    Reflect::get(&window(), &"sessionStorage".into()).ok()
}

fn stored_keys() -> Option<String> {
    let stored = Reflect::get(&storage()?, &"keys".into()).ok()?.as_string()?;
    let (at, keys) = stored.split_once(' ')?;
    (Date::now() - at.parse::<u64>().ok()? as f64 <= CARRIED_FOR_MS).then(|| keys.to_owned())
}

fn store_keys(keys: &str) -> Option<()> {
    Reflect::set(&storage()?, &"keys".into(), &format!("{} {keys}", Date::now() as u64).into()).ok().map(drop)
}

fn carry(key: &str) -> Option<()> {
    CARRIED.contains(&key).then(|| store_keys(&(stored_keys().unwrap_or_default() + key)))?
}

fn take_carried() -> Vec<String> {
    let keys = stored_keys().unwrap_or_default();
    store_keys("");
    keys.chars().map(String::from).collect()
}

fn take_early() -> Vec<String> {
    window().set_onkeydown(None);
    let events = Reflect::get(&window(), &"earlyKeys".into()).ok().and_then(|events| events.dyn_into::<Array>().ok());
    events.into_iter().flatten().filter_map(|event| shortcut(event.dyn_ref()?)).collect()
}

/// The key, unless it was typed into a field.
fn shortcut(event: &KeyboardEvent) -> Option<String> {
    let target: HtmlElement = event.target()?.dyn_into().ok()?;
    let typing = target.matches("textarea, select, input:not([type=checkbox])").ok()?;
    if typing && event.key() == "Escape" {
        target.blur().ok()?;
    }
    // A key that is held down must not decide one case after another.
    let is_plain = !(typing || event.repeat() || event.ctrl_key() || event.meta_key() || event.alt_key());
    is_plain.then(|| event.key().to_lowercase())
}

fn press(key: &str, left_at: StoredValue<f64>) -> Option<()> {
    let (focused, rows) = (document().active_element()?, dom::all::<Element>(".queue .row"));
    let at = rows.iter().position(|row| row.contains(Some(&focused)));
    let inside = |at: usize, selector: &str| dom::within::<HtmlElement>(rows.get(at)?, selector).into_iter().next();
    match key {
        "j" if !rows.is_empty() => inside(at.map_or(0, |at| at + 1), "a")?.focus().ok(),
        "k" => inside(at?.saturating_sub(1), "a")?.focus().ok(),
        "x" => inside(at?, "input").map(|tick| tick.click()),
        _ => {
            let answers = |control: &HtmlElement| {
                control.get_attribute("data-key").as_deref() == Some(key) && control.offset_width() > 0
            };
            let control = dom::all::<HtmlElement>("[data-key]").into_iter().find(answers)?;
            left_at.set_value(Date::now());
            control.click();
            Some(())
        }
    }
}
