//! The panel in which a moderator stops all of a team's links, or lets them go again.

use leptos::prelude::*;
use linkwren_domain::workspaces::Workspace;

use crate::{
    ui::{Confirm, Field, Form, FormAction, Hidden, Panel},
    web::{FormOutcome, Problem, current_user},
};

#[component]
pub fn Suspension(team: Workspace) -> impl IntoView {
    let (action, name) = (FormAction::of::<SuspendWorkspace>(), team.name.clone());
    let lead = team.suspension.as_ref().map_or_else(
        || "All its links stop from the next click, and its members can only look.".to_owned(),
        |reason| format!("It is suspended: {reason}"),
    );
    let controls = move || {
        match team.suspension {
        Some(_) => view! { <button class="button" name="suspended" value="false">"Reinstate workspace"</button> }.into_any(),
        None => view! {
            // Enter in the field would press the button behind the question.
            <button hidden disabled></button>
            <Field action name="reason" label="Why the workspace is suspended" hint="Its members can read this." />
            <Confirm id="suspend-workspace" label="Suspend…" question=format!("Suspend {}?", team.name)
                consequence="Every link of it answers 410, also where it is printed, until the workspace is reinstated.">
                <button class="button destroy" name="suspended" value="true">"Suspend workspace"</button>
            </Confirm>
        }
        .into_any(),
    }
    };
    view! {
        <Panel title=format!("Suspension of {name}") lead>
            <Form action class="inline"><Hidden name="name" value=name />{controls()}</Form>
        </Panel>
    }
}

#[server(prefix = "/fn", endpoint = "suspend_workspace")]
pub async fn suspend_workspace(
    name: String,
    suspended: bool,
    #[server(default)] reason: String,
) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    let is_change = services.workspaces.set_suspended(&actor, &name, suspended.then_some(&reason)).await?;
    Ok(FormOutcome::notice(match (suspended, is_change) {
        (true, true) => format!("Suspended {name}. Its links answer 410."),
        (true, false) => format!("{name} was suspended already."),
        (false, true) => format!("Reinstated {name}."),
        (false, false) => format!("{name} was not suspended."),
    }))
}
