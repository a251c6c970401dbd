use leptos::prelude::*;

const KEYS: [(&str, &str); 4] =
    [("/", "Search"), ("C", "Make a link"), ("Esc", "Leave a field"), ("?", "Show these keys")];
const MODERATORS_KEYS: [(&str, &str); 5] = [
    ("J K X", "In the queue: down, up, tick"),
    ("D W T R", "Dismiss, warn, take down, reinstate"),
    ("B S", "Block the domain, suspend the account"),
    ("N Q", "On a case: the next, the queue"),
    ("U", "Undo"),
];

#[component]
pub fn KeyList(moderates: bool) -> impl IntoView {
    let row = |(keys, what): (&'static str, &'static str)| {
        view! { <dt>{keys.split(' ').map(|key| view! { <kbd>{key}</kbd>" " }).collect_view()}</dt><dd>{what}</dd> }
    };
    let rows = KEYS.into_iter().chain(MODERATORS_KEYS.into_iter().filter(|_| moderates)).map(row).collect_view();
    view! {
        <button type="button" class="key-list scripted" popovertarget="keys" data-key="?">
            "Keyboard shortcuts"<kbd aria-hidden="true">"?"</kbd>
        </button>
        <div id="keys" popover="auto" role="dialog" class="dialog" aria-label="Keyboard shortcuts">
            <h2>"Keyboard shortcuts"</h2>
            <dl class="facts">{rows}</dl>
        </div>
    }
}
