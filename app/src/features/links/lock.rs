//! The lock that keeps a printed link as it is.

use leptos::prelude::*;
use linkwren_domain::{
    accounts::Actor,
    links::{LinkInput, LinkView},
};
use linkwren_services::access::{Action, Resource, can};

use crate::{
    ui::{Form, FormAction, Hidden, Switch},
    web::{FormOutcome, Problem, current_user},
};

const GUARDS: &str =
    "Nobody can change where it leads, stop it or delete it, not even in bulk. Moderators still can stop it.";
const OFFER: &str = "A lock keeps anyone from changing where it leads, stopping it or deleting it by mistake. Only an owner unlocks it.";

#[component]
pub fn LockPanel(link: LinkView, actor: Actor) -> impl IntoView {
    let (is_on, may) = (link.state.locked, |action: Action| can(&actor, action, Resource::Link(&link)));
    if link.state.deleted || !may(Action::EditLink) {
        return None;
    }
    if is_on && !may(Action::UnlockLink) {
        let note = view! { <p class="banner"><strong>"This link is locked. "</strong>"An owner of the workspace can unlock it."</p> };
        return Some(note.into_any());
    }
    let (state, hint, label) =
        if is_on { ("This link is locked", GUARDS, "Unlock") } else { ("Going to print?", OFFER, "Lock link") };
    let code = link.exact_name();
    let form = view! {
        <Form action={FormAction::of::<SetLocked>()} class="card panel">
            <Hidden name="code" value=code />
            <Switch is_on state hint label />
        </Form>
    };
    Some(form.into_any())
}

#[server(prefix = "/fn", endpoint = "set_locked")]
pub async fn set_locked(code: String, on: bool) -> Result<FormOutcome, Problem> {
    let (services, actor) = current_user()?;
    services.links.update(&actor, &code, LinkInput { locked: Some(on), ..LinkInput::default() }).await?;
    Ok(FormOutcome::notice(if on { "The link is locked." } else { "The link is unlocked." }))
}
