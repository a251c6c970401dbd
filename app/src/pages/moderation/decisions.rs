use leptos::prelude::*;
use linkwren_domain::moderation::Decision;

use crate::{
    actions::moderation::Decide,
    components::{Action, AskFirst, Field},
    islands::Shortcuts,
};

fn label_and_key(decision: Decision) -> (&'static str, &'static str) {
    match decision {
        Decision::Dismiss => ("Dismiss", "d"),
        Decision::Warn => ("Warn", "w"),
        Decision::TakeDown => ("Take down", "t"),
        Decision::Reinstate => ("Reinstate", "r"),
        Decision::BlockDomain => ("Block domain", "b"),
        Decision::Suspend => ("Suspend account", "s"),
    }
}

/// Inside a form for [`Decide`].
#[component]
pub fn Decisions(offered: Vec<Decision>) -> impl IntoView {
    let button = |decision: Decision| {
        let (label, key) = label_and_key(decision);
        let harsh = matches!(decision, Decision::TakeDown | Decision::BlockDomain | Decision::Suspend);
        view! {
            <button class="button" class:danger=harsh name="decision" value=decision.as_str() data-key=key
                aria-keyshortcuts=key>
                {label}<kbd class="scripted" aria-hidden="true">{key.to_uppercase()}</kbd>
            </button>
        }
    };
    view! {
        <div class="decisions" role="group" aria-label="Decide">
            // Enter in a field presses a form's first button. This one makes sure that it decides nothing.
            <button hidden disabled></button>
            <Field action={Action::of::<Decide>()} name="reason" label="Reason"
                placeholder="Left blank, a standard reason is given"
                hint="The owner reads this." />
            <div class="buttons">{offered.into_iter().map(button).collect_view()}</div>
        </div>
        <Shortcuts />
    }
}

/// Asks before a decision that reaches beyond its cases.
#[component]
pub fn ConfirmDecision() -> impl IntoView {
    let action = Action::of::<Decide>();
    let decision =
        action.posted().and_then(|posted| posted.typed().find(|(name, _)| *name == "decision")?.1.parse().ok());
    decision.map(|decision| view! { <AskFirst action question=format!("{}?", label_and_key(decision).0) /> })
}
