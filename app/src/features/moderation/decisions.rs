use leptos::prelude::*;
use linkwren_domain::{Error, moderation::Decision};
use linkwren_services::moderation::SelectedCase;

use super::{parts::case_or_queue_path, undo::undoable};
use crate::{
    ui::{AskFirst, Field, FormAction},
    web::{FormOutcome, Problem, current_user, local_path},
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
            <Field action={FormAction::asking::<Decide>()} name="reason" label="Reason"
                placeholder="Left blank, a standard reason is given"
                hint="The owner reads this, unless they are suspended and get no mail." />
            <div class="buttons">{offered.into_iter().map(button).collect_view()}</div>
        </div>
    }
}

/// Asks before a decision that reaches beyond its cases.
#[component]
pub fn ConfirmDecision() -> impl IntoView {
    let action = FormAction::of::<Decide>();
    let decision =
        action.posted().and_then(|posted| posted.typed().find(|(name, _)| *name == "decision")?.1.parse().ok());
    decision.map(|decision| view! { <AskFirst action question=format!("{}?", label_and_key(decision).0) /> })
}

/// Each of `cases` is a revision, a space and a subject. `next` is the page to go on to, and `q` the queue's search.
#[server(prefix = "/fn", endpoint = "decide")]
pub async fn decide(
    #[server(default)] cases: Vec<String>,
    decision: Decision,
    #[server(default)] reason: String,
    #[server(default)] confirmed: bool,
    #[server(default)] next: String,
    #[server(default)] q: String,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let parse_case = |case: &String| {
        let (revision, subject) = case.split_once(' ').unwrap_or_default();
        Ok(SelectedCase { subject: subject.parse()?, revision: Some(revision.parse()?) })
    };
    let cases = cases.iter().map(parse_case).collect::<Result<Vec<SelectedCase>, Error>>()?;
    if !confirmed && let Some(impact) = services.moderation.impact(&actor, &cases, decision).await? {
        return Ok(FormOutcome::Reveal(impact));
    }
    let decided = services.moderation.decide(&actor, &cases, decision, &reason).await?;
    let mut to = (!next.is_empty()).then(|| local_path(&next).to_owned());
    if to.is_some() && matches!(decision, Decision::BlockDomain | Decision::Suspend) {
        // The case that was to be next may have left the queue with this one.
        let first =
            services.moderation.queue(&actor, &q, "", Some(1)).await.ok().and_then(|mut cases| cases.items.pop());
        to = Some(case_or_queue_path(first.as_ref().map(|case| case.subject.as_str()), &q));
    }
    Ok(undoable(to, decided))
}
