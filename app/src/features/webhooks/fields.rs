//! What both pages show of a webhook.

use std::collections::BTreeMap;

use leptos::prelude::*;
use linkwren_domain::webhooks::{EventType, Webhook};

use crate::ui::{Field, FormAction};

pub const SECRET_ADVICE: &str = "Deliveries are signed with this secret. Copy it now. It will not be shown again.";

/// As a form sends them, each under a number of its own.
pub type Ticked = BTreeMap<String, EventType>;

fn meaning(event: EventType) -> &'static str {
    match event {
        EventType::Created => "A link is made",
        EventType::Updated => "A link is changed",
        EventType::Deleted => "A link is deleted",
        EventType::Moderated => "Moderation acts on a link",
        EventType::Broken => "A destination is found broken",
        EventType::Clicked => "Clicks, every few seconds",
    }
}

#[component]
pub fn WebhookFields(action: FormAction, url: String, events: Vec<EventType>) -> impl IntoView {
    let tick = |(at, event): (usize, &EventType)| {
        let name = format!("events[e{at}]");
        let is_ticked = action.typed("url").map_or(events.contains(event), |_| action.typed(&name).is_some());
        view! {
            <label class="check">
                <input type="checkbox" name=name value=event.as_str() checked=is_ticked />
                <span>{meaning(*event)}" "<code class="hint">{event.as_str()}</code></span>
            </label>
        }
    };
    view! {
        <Field action name="url" kind="url" label="Address" value=url placeholder="https://example.com/hooks/linkwren" required=true />
        <fieldset><legend>"Events"</legend><div class="events">{EventType::ALL.iter().enumerate().map(tick).collect_view()}</div></fieldset>
    }
}

pub fn state_badge(webhook: &Webhook) -> impl IntoView + use<> {
    let state = match (&webhook.off_reason, webhook.failing_since) {
        (Some(_), Some(_)) => Some(("broken", "Switched off")),
        (Some(_), None) => Some(("disabled", "Switched off")),
        (None, Some(_)) => Some(("warned", "Failing")),
        (None, None) => None,
    };
    state.map(|(status, label)| view! { <span class="badge" data-status=status>{label}</span> })
}
