use std::time::Duration;

use leptos::{html, prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

use super::icon::{Icon, IconKind};

const OUTCOME_SHOWN_FOR: Duration = Duration::from_secs(2);

/// `what` names the text for screen readers. A `prominent` button has a label and takes the focus, so that Enter copies,
/// unless something new is being typed.
#[island]
pub fn CopyButton(text: String, what: String, prominent: bool) -> impl IntoView {
    let outcome: RwSignal<Option<bool>> = RwSignal::new(None);
    let button: NodeRef<html::Button> = NodeRef::new();
    Effect::new(move || {
        let is_typing = || !super::dom::all::<web_sys::Element>("input[required]:focus:valid").is_empty();
        if let Some(button) = button.get().filter(|_| prominent && !is_typing()) {
            let _ = button.focus();
        }
    });
    let on_click = move |_| {
        let text = text.clone();
        spawn_local(async move {
            outcome.set(Some(copy(&text).await.is_some()));
            let _ = button.get_untracked().map(|button| button.focus());
            set_timeout(move || outcome.set(None), OUTCOME_SHOWN_FOR);
        });
    };
    let word = move || match outcome.get() {
        Some(true) => "Copied",
        Some(false) => "Could not copy",
        None => "Copy",
    };
    view! {
        <button
            type="button"
            node_ref=button
            class=if prominent { "button primary copy scripted" } else { "icon-button scripted" }
            on:click=on_click
        >
            {move || view! { <Icon kind=if outcome.get() == Some(true) { IconKind::Check } else { IconKind::Copy } /> }}
            <span class=(!prominent).then_some("unseen") aria-live="polite">{word}</span>
            <span class="unseen">{format!(" {what}")}</span>
        </button>
    }
}

async fn copy(text: &str) -> Option<()> {
    if window().is_secure_context() && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok() {
        return Some(());
    }
    // Browsers keep the clipboard API from plain-http pages, which is what many first installations are.
    let holder = document().create_element("span").ok()?;
    holder.set_class_name("unseen");
    holder.set_text_content(Some(text));
    document().body()?.append_child(&holder).ok()?;
    window().get_selection().ok()??.select_all_children(&holder).ok()?;
    let copied = document().unchecked_into::<web_sys::HtmlDocument>().exec_command("copy");
    holder.remove();
    copied.ok()?.then_some(())
}
