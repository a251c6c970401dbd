use leptos::prelude::*;
use linkwren_domain::ids::DecisionId;
use linkwren_services::moderation::Decided;

use crate::{
    ui::{AskFirst, Form, FormAction, Hidden},
    web::{FormOutcome, Problem, current_user},
};

/// Goes to a path, or stays, and shows the decision's message with a way to undo it.
pub fn undoable(to: Option<String>, decided: Decided) -> FormOutcome {
    FormOutcome::Go { to, notice: Some(decided.message), undo: Some(decided.id) }
}

/// Beside a decision's message.
#[component]
pub fn UndoButton(decision: DecisionId) -> impl IntoView {
    view! {
        <Form action={FormAction::of::<UndoDecision>()}>
            <Hidden name="id" value=decision />
            <button name="confirmed" value="true" data-key="u" aria-keyshortcuts="u">
                "Undo"<kbd class="scripted" aria-hidden="true">"U"</kbd>
            </button>
        </Form>
    }
}

/// In the audit log, where an entry shows only a part of its decision. The page needs a [`ConfirmUndo`].
#[component]
pub fn UndoFromLog(decision: DecisionId, label: String) -> impl IntoView {
    view! {
        <Form action={FormAction::of::<UndoDecision>()}>
            <Hidden name="id" value=decision />
            <button class="button" aria-label=label>"Undo"</button>
        </Form>
    }
}

#[component]
pub fn ConfirmUndo() -> impl IntoView {
    view! { <AskFirst action={FormAction::of::<UndoDecision>()} question="Undo?" /> }
}

#[server(prefix = "/fn", endpoint = "undo_decision")]
pub async fn undo_decision(id: DecisionId, #[server(default)] confirmed: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    if !confirmed {
        let decision = services.moderation.decision(&actor, id).await?;
        return Ok(FormOutcome::Reveal(format!("All of this is taken back: {} {}.", decision.by, decision.summary)));
    }
    Ok(FormOutcome::notice(services.moderation.undo(&actor, id).await?.message))
}
