use leptos::{ev, html, prelude::*};
use web_sys::HtmlInputElement;

use super::dom;

fn boxes() -> Vec<HtmlInputElement> {
    dom::all("input[data-select]")
}

/// A box that ticks every row of a list, and the number that are ticked.
#[island]
pub fn Selection() -> impl IntoView {
    let counts: RwSignal<(usize, usize)> = RwSignal::new((0, 0));
    let recount = move || {
        let boxes = boxes();
        counts.set((boxes.iter().filter(|row| row.checked()).count(), boxes.len()));
    };
    let own: NodeRef<html::Label> = NodeRef::new();
    Effect::new(move || {
        recount();
        // The router drops an island without ending it.
        let listener = StoredValue::new(None::<WindowListenerHandle>);
        listener.set_value(Some(window_event_listener(ev::change, move |_| match own.get_untracked() {
            Some(own) if own.is_connected() => recount(),
            _ => listener.try_update_value(Option::take).flatten().into_iter().for_each(WindowListenerHandle::remove),
        })));
    });
    view! {
        <label class="check scripted" node_ref=own>
            <input
                type="checkbox"
                aria-label="Select all on this page"
                prop:checked=move || matches!(counts.get(), (ticked @ 1.., all) if ticked == all)
                prop:indeterminate=move || matches!(counts.get(), (ticked @ 1.., all) if ticked < all)
                on:change=move |event| boxes().iter().for_each(|row| row.set_checked(event_target_checked(&event)))
            />
            <span aria-live="polite">
                {move || match counts.get().0 {
                    0 => "Select all".to_owned(),
                    ticked => format!("{ticked} selected"),
                }}
            </span>
        </label>
    }
}
