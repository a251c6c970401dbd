use leptos::prelude::*;
use linkwren_domain::ids::DecisionId;
use linkwren_services::moderation::Decided;

use super::parts::case_or_queue_path;
use crate::{
    ui::{AskFirst, Form, FormAction, Hidden},
    web::{FormOutcome, Problem, current_user},
};

/// Goes to a path, or stays, and shows the decision's message with a way to undo it.
pub fn undoable(to: Option<String>, decided: Decided) -> FormOutcome {
    FormOutcome::Go { to, notice: Some(decided.message), undo: Some(decided.id) }
}

/// Beside a decision's message. `here` is the page's own path.
#[component]
pub fn UndoButton(decision: DecisionId, here: String) -> impl IntoView {
    let search = here.strip_prefix("/moderation/case?").map(|query| {
        url::form_urlencoded::parse(query.as_bytes())
            .find(|(name, _)| name == "q")
            .map(|(_, search)| search.into_owned())
    });
    view! {
        <Form action={FormAction::of::<UndoDecision>()}>
            {search.map(|search| view! { <Hidden name="goes_back" value=true /><Hidden name="q" value=search.unwrap_or_default() /> })}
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

/// With `goes_back` it leaves the case that is open, so that the next key does not decide that one by mistake.
#[server(prefix = "/fn", endpoint = "undo_decision")]
pub async fn undo_decision(
    id: DecisionId,
    #[server(default)] confirmed: bool,
    #[server(default)] goes_back: bool,
    #[server(default)] q: String,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    if !confirmed {
        let decision = services.moderation.decision(&actor, id).await?;
        return Ok(FormOutcome::Reveal(format!("All of this is taken back: {} {}.", decision.by, decision.summary)));
    }
    let message = services.moderation.undo(&actor, id).await?.message;
    if !goes_back {
        return Ok(FormOutcome::notice(message));
    }
    let case = services.moderation.case_decided_by(&actor, id).await?;
    Ok(FormOutcome::redirect_with_notice(case_or_queue_path(case.as_deref(), &q), message))
}
